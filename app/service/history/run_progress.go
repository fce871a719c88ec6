package history

import (
	"context"
	"fmt"
	"slices"
	"time"

	"millrace/app/core/access"
	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/db"
)

// Progress sums up a step's visits in one run.
type Progress struct {
	// Status and Latest are the status and the number of the last visit.
	Status run.Status
	Latest int
	Visits int
	// Endings lists each way in which a visit has ended.
	Endings []Ending
}

// Ending is one way in which a visit ended. Branch is set for a step that branches, and Cause for some failures and skips.
type Ending struct {
	Status run.Status
	Branch string
	Cause  run.Cause
}

// Span is a stretch of a visit in which it was queued, running or waiting. It lasts until the next span begins.
type Span struct {
	From   time.Time
	Status run.Status
}

// loadProgress fills in the run's Progress, and its visits' Decision and Spans.
func (h *History) loadProgress(ctx context.Context, tenant access.Tenant, r *Run, state run.State) error {
	endings, err := h.queries.VisitEndings(ctx, db.VisitEndingsParams{TenantID: tenant.ID, RunID: r.ID})
	if err != nil {
		return fmt.Errorf("read how the run's visits ended: %w", err)
	}
	r.Progress = map[string]Progress{}
	for _, row := range endings {
		p := r.Progress[row.StepID]
		p.Status = run.Status(row.Status)
		p.Latest = row.Latest
		p.Visits += row.Visits
		p.Endings = append(p.Endings, Ending{Status: p.Status, Branch: row.Branch, Cause: run.Cause(row.Cause)})
		r.Progress[row.StepID] = p
	}
	for _, v := range state.Open {
		if p := r.Progress[v.Step]; p.Latest < v.Number {
			r.Progress[v.Step] = Progress{Status: v.Status(), Latest: v.Number, Visits: p.Visits + 1, Endings: p.Endings}
		}
	}
	if err := h.loadDecisions(ctx, tenant, r); err != nil {
		return err
	}
	return h.loadSpans(ctx, tenant, r, state)
}

func (h *History) loadSpans(ctx context.Context, tenant access.Tenant, r *Run, state run.State) error {
	visits := map[int]*Visit{}
	numbers := make([]int, len(r.Visits))
	for i, v := range r.Visits {
		visits[v.Number] = &r.Visits[i]
		numbers[i] = v.Number
	}
	rows, err := h.queries.AttemptTimes(ctx, db.AttemptTimesParams{TenantID: tenant.ID, RunID: r.ID, Visits: numbers})
	if err != nil {
		return fmt.Errorf("read the times of the run's attempts: %w", err)
	}
	for _, row := range rows {
		v := visits[row.Visit]
		v.Spans = append(v.Spans,
			Span{From: row.QueuedAt, Status: run.Queued},
			Span{From: row.StartedAt, Status: run.Running},
			Span{From: row.FinishedAt, Status: run.Waiting},
		)
	}
	for _, open := range state.Open {
		if v := visits[open.Number]; v != nil {
			v.Spans = append(v.Spans, Span{From: open.Tasks[0].Since, Status: open.Status()})
		}
	}
	return nil
}

// FollowedLink reports whether the run went along a link. The run must have been read with its Progress.
func (r *Run) FollowedLink(link workflow.Link) bool {
	target := r.Progress[link.To]
	reached := target.Visits > 0 && (link.Kind == workflow.ByRoute || target.Status != run.Skipped)
	return reached && r.opened(link)
}

// opened reports whether a link's source has ended in the way that the link is for.
func (r *Run) opened(link workflow.Link) bool {
	if r.Definition.Step(link.From) == nil { // The link leads from the start.
		return true
	}
	return slices.ContainsFunc(r.Progress[link.From].Endings, func(e Ending) bool { return e.opens(r.Definition, link) })
}

func (e Ending) opens(def *workflow.Definition, link workflow.Link) bool {
	source := def.Step(link.From)
	forgiven := e.Status == run.Failed && source.ContinuesOnFailure() && e.Cause.Forgivable()
	passed := e.Status == run.Completed || forgiven
	switch {
	case link.Exit == workflow.Failure:
		return e.Status == run.Failed
	case link.Exit == workflow.Skipped:
		return e.Status == run.Skipped
	case link.Kind == workflow.ByNeed && def.Step(link.To).RunWhen == workflow.Always:
		return true
	case link.Exit.Branch() != "":
		return passed && e.Branch == link.Exit.Branch()
	case link.Kind == workflow.ByRoute && source.IsBranching():
		return e.Status == run.Completed && slices.Contains(source.After(e.Branch), link.To)
	default:
		return passed || link.Kind == workflow.ByRoute && e.Status == run.Skipped
	}
}
