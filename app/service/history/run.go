package history

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/memory"
	"millrace/app/adapter/secret"
	"millrace/app/core/access"
	"millrace/app/core/journal"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/db"
)

// Summary is a run as lists show it.
type Summary struct {
	ID            uuid.UUID
	WorkflowID    uuid.UUID
	Workflow      string
	WorkflowTitle string
	Version       int
	Status        run.Status
	// Stop is why the run ended early, or is about to.
	Stop       *run.Stop
	Trigger    run.Trigger
	StartedBy  string
	StartedAt  time.Time
	FinishedAt *time.Time
	// Usage covers the run's children too.
	Usage journal.Usage
	run.Meta
}

// Run is a run with its visits, as it stood at one moment.
type Run struct {
	Summary
	Definition *workflow.Definition
	// Visits may be only some of all VisitCount, if the Detail asked for that.
	Visits     []Visit
	VisitCount int
	// Inputs and Result are there only if the Detail asked for them.
	Inputs, Result value.JSON
	// ResultNote says why a completed run has no Result.
	ResultNote string
	// Progress is by step id, and covers all of the visits. It is there only if the Detail asked for it.
	Progress map[string]Progress
}

// Detail says which of a run's data to read. Each value can be megabytes.
type Detail struct {
	InputsAndResult bool
	// Outputs asks for each step's latest output.
	Outputs bool
	// LeaveLarge leaves the large ones unread, for a caller that handles one at a time with History.Output.
	LeaveLarge bool
	// KeepRefs leaves the result and the outputs as they are stored, with their references to child runs.
	KeepRefs bool
	// Visits, if set, is how many to read: the latest, or those up to the number UpTo.
	Visits, UpTo int
	// Progress asks how far each step has got, and how each visit that is read spent its time.
	Progress bool
}

var (
	// WithData reads all of a run's values.
	WithData = Detail{InputsAndResult: true, Outputs: true}
	// Brief reads as little as there can be: no values, and only the latest visit.
	Brief = Detail{Visits: 1}
	// WithResult is Brief with the run's inputs and result.
	WithResult = Detail{InputsAndResult: true, Visits: 1}
)

var oversizedResultNote = fmt.Sprintf(
	"The result is left out, because the outputs of the last step's items together are larger than %d MiB. "+
		"Each item has its own. Give the workflow a result to choose what a run returns.", value.MaxBytes>>20)

// Run reads one run.
func (h *History) Run(ctx context.Context, tenant access.Tenant, id uuid.UUID, detail Detail) (*Run, error) {
	row, err := h.runRow(ctx, db.GetRunParams{TenantID: tenant.ID, ID: id, WithData: detail.InputsAndResult, Most: inlineData})
	if err != nil {
		return nil, err
	}
	summary, state, err := decodeRun(row)
	if err != nil {
		return nil, err
	}
	version, err := h.catalog.Version(ctx, tenant.ID, row.VersionID)
	if err != nil {
		return nil, err
	}
	r := &Run{
		Summary:    summary,
		Definition: summary.DefinitionIn(version.Workflow),
		VisitCount: state.Visits,
		Inputs:     value.JSON(row.Inputs),
		Result:     secret.Hide(value.JSON(row.Result)),
	}
	if row.ResultOversized {
		r.ResultNote = oversizedResultNote
	}
	r.Visits, err = h.visits(ctx, tenant, id, state, detail)
	if err != nil {
		return nil, err
	}
	if !detail.KeepRefs {
		if err := h.replaceRefs(ctx, tenant, r); err != nil {
			return nil, err
		}
	}
	if !detail.LeaveLarge {
		if err := h.ReadLargeOutputs(ctx, tenant, r, detail); err != nil {
			return nil, err
		}
	}
	if detail.Progress {
		if err := h.loadProgress(ctx, tenant, r, state); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// Summary reads one run without its definition or its visits.
func (h *History) Summary(ctx context.Context, tenant access.Tenant, id uuid.UUID) (Summary, error) {
	summary, _, err := h.summaryAndState(ctx, tenant, id)
	return summary, err
}

func (h *History) summaryAndState(ctx context.Context, tenant access.Tenant, id uuid.UUID) (Summary, run.State, error) {
	row, err := h.runRow(ctx, db.GetRunParams{TenantID: tenant.ID, ID: id})
	if err != nil {
		return Summary{}, run.State{}, err
	}
	return decodeRun(row)
}

// runRow reads the row a second time if its data is larger than params.Most, after it has taken memory for that.
func (h *History) runRow(ctx context.Context, params db.GetRunParams) (db.GetRunRow, error) {
	row, err := h.queries.GetRun(ctx, params)
	if db.IsNoRows(err) {
		return row, ErrNoRun
	}
	if err != nil {
		return row, fmt.Errorf("read run %s: %w", params.ID, err)
	}
	if row.DataBytes <= params.Most {
		return row, nil
	}
	if err := memory.TakeForText(ctx, row.DataBytes); err != nil {
		return row, err
	}
	params.Most = row.DataBytes
	return h.runRow(ctx, params)
}

func decodeRun(row db.GetRunRow) (Summary, run.State, error) {
	var state run.State
	if err := db.DecodeJSON(row.State, &state); err != nil {
		return Summary{}, state, fmt.Errorf("decode the state of run %s: %w", row.ID, err)
	}
	summary := Summary{
		ID:            row.ID,
		WorkflowID:    row.WorkflowID,
		Workflow:      row.Name,
		WorkflowTitle: cmp.Or(row.Title, row.Name),
		Version:       row.Number,
		Status:        state.Status,
		Stop:          state.Stop,
		Trigger:       run.Trigger(row.Trigger),
		StartedBy:     row.StartedBy,
		StartedAt:     row.StartedAt,
		FinishedAt:    row.FinishedAt,
		Usage:         state.Usage,
	}
	if err := db.DecodeJSON(row.Lineage, &summary.Meta); err != nil {
		return Summary{}, state, fmt.Errorf("decode run %s: %w", row.ID, err)
	}
	return summary, state, nil
}

// Outputs returns an object of each step's latest output, for a run that was read with them.
func (r *Run) Outputs() value.JSON {
	var members []string
	for _, v := range r.Visits {
		if v.Output != "" {
			members = append(members, string(value.Encode(v.Step)+":"+v.Output))
		}
	}
	return value.JSON("{" + strings.Join(members, ",") + "}")
}

// StartData is what a run was started with.
type StartData struct {
	Inputs *value.Object
	// Payload is what templates read as trigger.
	Payload any
	// Request is what templates read as request. It may be nil.
	Request *value.Object
}

// StartData reads a run's inputs and payload. The caller may change them.
func (h *History) StartData(ctx context.Context, tenant access.Tenant, id uuid.UUID) (StartData, error) {
	row, err := h.queries.RunData(ctx, db.RunDataParams{TenantID: tenant.ID, ID: id})
	if err != nil {
		return StartData{}, fmt.Errorf("read the inputs of run %s: %w", id, err)
	}
	inputs, err := value.JSON(row.Inputs).Object()
	if err != nil {
		return StartData{}, fmt.Errorf("decode the inputs of run %s: %w", id, err)
	}
	payload, err := value.JSON(row.Payload).Value()
	if err != nil {
		return StartData{}, fmt.Errorf("decode the payload of run %s: %w", id, err)
	}
	request, err := value.JSON(row.Request).Object()
	if err != nil {
		return StartData{}, fmt.Errorf("decode the request of run %s: %w", id, err)
	}
	return StartData{Inputs: inputs, Payload: payload, Request: request}, nil
}
