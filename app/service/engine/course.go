package engine

import (
	"context"
	"slices"
	"time"

	"millrace/app/core/access"
	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/db"
)

// Progress sums up a step's visits in one run.
type Progress struct {
	// Status and Latest are the status and the number of the last.
	Status         run.Status
	Latest, Visits int
	// Endings lists each way in which one has ended.
	Endings []Ending
}

// Ending is a status, and the branch of a gate that completed.
type Ending struct {
	Status run.Status
	Branch string
	Cause  run.Cause
}

// Span is a stretch of a visit, from a time until the next span's, in which it was queued, running or waiting.
type Span struct {
	From   time.Time
	Status run.Status
}

func (e *Engine) course(ctx context.Context, tenant access.Tenant, r *Run, state run.State) error {
	endings, err := e.reads.VisitEndings(ctx, db.VisitEndingsParams{TenantID: tenant.ID, RunID: r.ID})
	if err != nil {
		return err
	}
	if err := e.readDecisions(ctx, tenant, r); err != nil {
		return err
	}
	r.Progress = map[string]Progress{}
	for _, row := range endings {
		p, status := r.Progress[row.StepID], run.Status(row.Status)
		r.Progress[row.StepID] = Progress{status, row.Latest, p.Visits + row.Visits, append(p.Endings, Ending{status, row.Branch, run.Cause(row.Cause)})}
	}
	for _, v := range state.Open {
		if p := r.Progress[v.Step]; p.Latest < v.Number {
			r.Progress[v.Step] = Progress{v.Status(), v.Number, p.Visits + 1, p.Endings}
		}
	}
	numbers := make([]int, len(r.Visits))
	for i, v := range r.Visits {
		numbers[i] = v.Number
	}
	rows, err := e.reads.AttemptTimes(ctx, db.AttemptTimesParams{TenantID: tenant.ID, RunID: r.ID, Visits: numbers})
	for _, row := range rows {
		v := &r.Visits[slices.Index(numbers, row.Visit)]
		v.Spans = append(v.Spans, Span{row.QueuedAt, run.Queued}, Span{row.StartedAt, run.Running}, Span{row.FinishedAt, run.Waiting})
	}
	for _, v := range state.Open {
		if i := slices.Index(numbers, v.Number); i >= 0 {
			r.Visits[i].Spans = append(r.Visits[i].Spans, Span{v.Tasks[0].Since, v.Status()})
		}
	}
	return err
}

// Took reports whether the run went along a link.
func (r *Run) Took(l workflow.Link) bool {
	to := r.Progress[l.To]
	return to.Visits > 0 && (l.Kind == workflow.ByRoute || to.Status != run.Skipped) && r.leads(l)
}

// leads reports whether a link's source has ended in the way that the link is for.
func (r *Run) leads(l workflow.Link) bool {
	from := r.Definition.Step(l.From)
	return from == nil || slices.ContainsFunc(r.Progress[l.From].Endings, func(e Ending) bool {
		passed := e.Status == run.Completed || e.Status == run.Failed && from.PassesFailure() && e.Cause.Forgivable()
		switch {
		case l.Exit == workflow.Failure:
			return e.Status == run.Failed
		case l.Exit == workflow.Skipped:
			return e.Status == run.Skipped
		case l.Kind == workflow.ByNeed && r.Definition.Step(l.To).RunWhen == workflow.Always:
			return true
		case l.Exit.Branch() != "":
			return passed && e.Branch == l.Exit.Branch()
		case l.Kind == workflow.ByRoute && from.IsGate():
			return e.Status == run.Completed && slices.Contains(from.After(e.Branch), l.To)
		default:
			return passed || l.Kind == workflow.ByRoute && e.Status == run.Skipped
		}
	})
}
