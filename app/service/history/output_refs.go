package history

import (
	"context"
	"fmt"
	"strings"

	"github.com/google/uuid"

	"millrace/app/adapter/memory"
	"millrace/app/adapter/secret"
	"millrace/app/core/access"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/db"
)

// Expand turns a stored output into JSON, by replacing each run.OutputRef in it. It takes memory for the outcome.
func (h *History) Expand(ctx context.Context, tenant access.Tenant, stored value.JSON) (value.JSON, error) {
	if !run.HasRefs(stored) {
		return stored, nil
	}
	if err := memory.TakeForText(ctx, run.OutputBytes(stored)); err != nil {
		return "", err
	}
	return h.expand(ctx, tenant, stored)
}

// expand is Expand for a caller that sees to the memory itself. It reads one level of the tree of runs at a time.
func (h *History) expand(ctx context.Context, tenant access.Tenant, stored value.JSON) (value.JSON, error) {
	if !run.HasRefs(stored) {
		return stored, nil
	}
	values := childValues{}
	for level := []value.JSON{stored}; len(level) > 0; {
		results, outputs := values.unread(level)
		if err := h.readChildResults(ctx, tenant, results, values); err != nil {
			return "", fmt.Errorf("read the results of child runs: %w", err)
		}
		if err := h.readChildOutputs(ctx, tenant, outputs, values); err != nil {
			return "", fmt.Errorf("read the outputs of child runs: %w", err)
		}
		level = append(values.list(run.ResultRef, results), values.list(run.OutputsRef, outputs)...)
	}
	var expanded strings.Builder
	expanded.Grow(run.OutputBytes(stored))
	if err := values.write(&expanded, stored); err != nil {
		return "", err
	}
	return value.JSON(expanded.String()), nil
}

// shownOutput returns a stored output as people see it.
func (h *History) shownOutput(ctx context.Context, tenant access.Tenant, stored string) (value.JSON, error) {
	return h.Expand(ctx, tenant, secret.Hide(value.JSON(stored)))
}

// childValues holds what references stand for, as it is stored but with its sensitive parts hidden: a parent never sees those.
type childValues map[childValueKey]value.JSON

type childValueKey struct {
	kind run.RefKind
	run  uuid.UUID
}

// unread lists the runs whose results, and those whose outputs, are referred to in the texts and have not been asked for.
func (values childValues) unread(texts []value.JSON) (results, outputs []uuid.UUID) {
	for _, text := range texts {
		for _, ref := range run.SplitRefs(text) {
			key := childValueKey{kind: ref.Kind, run: ref.Run}
			if _, asked := values[key]; asked {
				continue
			}
			values[key] = ""
			switch ref.Kind {
			case run.ResultRef:
				results = append(results, ref.Run)
			case run.OutputsRef:
				outputs = append(outputs, ref.Run)
			}
		}
	}
	return results, outputs
}

func (values childValues) list(kind run.RefKind, ids []uuid.UUID) []value.JSON {
	texts := make([]value.JSON, len(ids))
	for i, id := range ids {
		texts[i] = values[childValueKey{kind: kind, run: id}]
	}
	return texts
}

func (values childValues) write(to *strings.Builder, stored value.JSON) error {
	for text, ref := range run.SplitRefs(stored) {
		to.WriteString(text)
		if ref == (run.OutputRef{}) {
			continue
		}
		inner := values[childValueKey{kind: ref.Kind, run: ref.Run}]
		if inner == "" {
			return fmt.Errorf("the child run %s, which holds a part of this output, is gone", ref.Run)
		}
		if err := values.write(to, inner); err != nil {
			return err
		}
	}
	return nil
}

func (h *History) readChildResults(ctx context.Context, tenant access.Tenant, ids []uuid.UUID, into childValues) error {
	if len(ids) == 0 {
		return nil
	}
	rows, err := h.queries.ChildResults(ctx, db.ChildResultsParams{TenantID: tenant.ID, Ids: ids})
	if err != nil {
		return err
	}
	for _, row := range rows {
		into[childValueKey{kind: run.ResultRef, run: row.ID}] = secret.Hide(value.JSON(row.Result))
	}
	return nil
}

func (h *History) readChildOutputs(ctx context.Context, tenant access.Tenant, ids []uuid.UUID, into childValues) error {
	if len(ids) == 0 {
		return nil
	}
	rows, err := h.queries.ChildOutputs(ctx, db.ChildOutputsParams{TenantID: tenant.ID, Ids: ids})
	if err != nil {
		return err
	}
	visits := map[uuid.UUID][]Visit{}
	for _, row := range rows {
		visits[row.RunID] = append(visits[row.RunID], Visit{Step: row.StepID, Output: secret.Hide(value.JSON(row.Output))})
	}
	for id, ofRun := range visits {
		child := Run{Visits: ofRun}
		into[childValueKey{kind: run.OutputsRef, run: id}] = child.Outputs()
	}
	return nil
}

// replaceRefs expands a run's result. It marks the outputs that hold references as unread, since they may be large.
func (h *History) replaceRefs(ctx context.Context, tenant access.Tenant, r *Run) (err error) {
	for i, v := range r.Visits {
		if run.HasRefs(v.Output) {
			r.Visits[i].UnreadBytes = run.OutputBytes(v.Output)
			r.Visits[i].Output = ""
		}
	}
	r.Result, err = h.Expand(ctx, tenant, r.Result)
	return err
}

// outputWithRefs is visitOutput for a step that runs a child, whose stored output says little of its real size.
func (h *History) outputWithRefs(ctx context.Context, tenant access.Tenant, id uuid.UUID, row db.LatestVisitsRow) (any, error) {
	readStored := func(ctx context.Context) (value.JSON, error) {
		if row.Bytes <= SmallValue {
			return value.JSON(row.Output), nil
		}
		stored, err := h.queries.VisitOutput(ctx, db.VisitOutputParams{TenantID: tenant.ID, RunID: id, Number: row.Number})
		return value.JSON(stored), err
	}
	measure := func(ctx context.Context) (int, error) {
		stored, err := readStored(ctx)
		return run.OutputBytes(stored), err
	}
	key := valueKey{run: id, kind: "output", visit: row.Number}
	return h.values.measureAndGet(ctx, key, measure, func(ctx context.Context) (string, error) {
		stored, err := readStored(ctx)
		if err != nil {
			return "", err
		}
		expanded, err := h.expand(ctx, tenant, stored)
		return string(expanded), err
	})
}

// mayHoldRefs reports whether a step's output can come from a child run.
func mayHoldRefs(s *workflow.Step) bool { return s.Type.RunsWorkflow || s.CalledAsTool() != "" }
