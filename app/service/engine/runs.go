package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/secret"
	"millrace/app/core/access"
	"millrace/app/core/journal"
	"millrace/app/core/paging"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/live"
	"millrace/db"
)

// Summary is a run as lists show it.
type Summary struct {
	ID                      uuid.UUID
	Workflow, WorkflowTitle string
	Version                 int
	Status                  run.Status
	// Stop is why the run ended early, or is about to.
	Stop       *run.Stop
	Trigger    Trigger
	StartedBy  string
	StartedAt  time.Time
	FinishedAt *time.Time
	// Usage covers the run's children too.
	Usage journal.Usage
	Lineage

	workflowID uuid.UUID
}

// Run is a run with its history, as it stood at one moment.
type Run struct {
	Summary
	Definition *workflow.Definition
	// Visits may be only some of all VisitCount, if the Detail asked for that.
	Visits     []Visit
	VisitCount int
	// Inputs, Result and the visits' outputs are there only if the Detail asked.
	Inputs, Result value.JSON
	// ResultNote says why a completed run has no Result.
	ResultNote string
	// Progress is by step id. It covers all of the visits.
	Progress map[string]Progress
}

// Detail says which of a run's data to read. Each value can be megabytes.
type Detail struct {
	// Ends is the run's inputs and result, and Outputs those of its steps.
	Ends, Outputs bool
	// Visits, if set, is how many to read: the latest, or those up to the number Upto.
	Visits, Upto int
	// Course is how far each step has got, and how each visit that is read spent its time.
	Course bool
}

// WithData reads all of it.
var WithData = Detail{Ends: true, Outputs: true}

func summarize(row db.GetRunRow) (Summary, run.State, error) {
	lineage, state, err := decodeRun(row.Lineage, row.State)
	return Summary{
		ID: row.ID, Workflow: row.Name, WorkflowTitle: cmp.Or(row.Title, row.Name), Version: row.Number, Status: state.Status, Stop: state.Stop,
		Trigger: Trigger(row.Trigger), StartedBy: row.StartedBy, StartedAt: row.StartedAt, FinishedAt: row.FinishedAt,
		Usage: state.Usage, Lineage: lineage, workflowID: row.WorkflowID,
	}, state, err
}

// Run reads one run.
func (e *Engine) Run(ctx context.Context, tenant access.Tenant, id uuid.UUID, detail Detail) (*Run, error) {
	row, err := e.reads.GetRun(ctx, db.GetRunParams{TenantID: tenant.ID, ID: id, WithData: detail.Ends})
	if err != nil {
		return nil, noRun(err)
	}
	summary, state, err := summarize(row)
	if err != nil {
		return nil, err
	}
	def, err := e.definition(ctx, tenant.ID, row.VersionID, summary.Lineage)
	if err != nil {
		return nil, err
	}
	r := &Run{Summary: summary, Definition: def, VisitCount: state.Visits, Inputs: value.JSON(row.Inputs), Result: secret.Hide(value.JSON(row.Result))}
	if row.ResultOversized {
		r.ResultNote = oversizedResultNote
	}
	if r.Visits, err = e.visits(ctx, tenant, id, state, detail); err == nil && detail.Course {
		err = e.course(ctx, tenant, r, state)
	}
	return r, err
}

// Outputs is an object of each step's latest output, for a run that was read with them.
func (r *Run) Outputs() value.JSON {
	var members []string
	for _, v := range r.Visits {
		if v.Output != "" {
			members = append(members, string(value.Encode(v.Step)+":"+v.Output))
		}
	}
	return value.JSON("{" + strings.Join(members, ",") + "}")
}

func noRun(err error) error {
	if db.IsNoRows(err) {
		return errNoRun
	}
	return err
}

func (e *Engine) status(ctx context.Context, tenant access.Tenant, id uuid.UUID) (run.Status, error) {
	status, err := e.reads.RunStatus(ctx, db.RunStatusParams{TenantID: tenant.ID, ID: id})
	return run.Status(status), noRun(err)
}

// AwaitStop is Await, but also returns once the run needs a person, or waits past the end of the wait.
func (e *Engine) AwaitStop(ctx context.Context, tenant access.Tenant, id uuid.UUID, wait time.Duration) error {
	end := time.Now().Add(wait)
	return e.Until(ctx, live.RunChanged(id), wait, func() (bool, error) {
		_, state, err := e.readState(ctx, id)
		if err != nil || state.Status != run.Waiting {
			return state.Status.Ended(), err
		}
		open, err := e.Approvals(ctx, tenant, &id, paging.Request{Limit: 1})
		return len(open.Items) > 0 || !slices.ContainsFunc(state.Open, func(v *run.Visit) bool { return v.Tasks[0].Until.Before(end) }), err
	})
}

// Await returns once the run has ended, the wait is over, or the server is stopping.
func (e *Engine) Await(ctx context.Context, tenant access.Tenant, id uuid.UUID, wait time.Duration) error {
	return e.Until(ctx, live.RunEnded(id), wait, func() (bool, error) {
		status, err := e.status(ctx, tenant, id)
		return status.Ended(), err
	})
}

// Until asks at once, and again at each signal, until the answer is yes, the wait is over or the server is stopping.
func (e *Engine) Until(ctx context.Context, topic live.Topic, wait time.Duration, holds func() (bool, error)) error {
	signalled, stop := e.Hub.Watch(topic)
	defer stop()
	for deadline := time.After(wait); ; {
		if done, err := holds(); err != nil || done {
			return err
		}
		select {
		case <-signalled:
		case <-deadline:
			return nil
		case <-e.draining:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
