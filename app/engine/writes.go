package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/riverqueue/river"

	"millrace/app/live"
	"millrace/app/run"
	"millrace/db"
)

// writes gathers a batch's effects by table, so that each table takes one statement.
type writes struct {
	now      time.Time
	runs     db.UpdateRunsParams
	visits   db.InsertVisitsParams
	attempts db.InsertAttemptsParams
	opened   db.InsertApprovalsParams
	closed   db.CloseApprovalsParams
	jobs     []river.InsertManyParams
	cleared  db.DeleteTimersParams

	queues        []string
	topics        []live.Topic
	hasEarlyTimer bool
}

func push[T any](column *[]T, v T) { *column = append(*column, v) }

func (w *writes) addChanges(r *lockedRun, changes run.Changes) {
	push(&w.topics, live.RunChanged(r.id))
	if changes.State.Status != r.state.Status {
		push(&w.topics, live.RunsChanged(r.tenantID))
	}
	for _, effect := range changes.Effects {
		w.addEffect(r, effect)
	}
}

func (w *writes) addEffect(r *lockedRun, effect run.Effect) {
	switch e := effect.(type) {
	case run.StartAttempt:
		queue := string(r.def.Step(e.Step).Type.Pace)
		push(&w.jobs, river.InsertManyParams{Args: attemptArgs{target{r.id, e.Ref}}, InsertOpts: &river.InsertOpts{Queue: queue}})
		push(&w.queues, queue)
	case run.AbortAttempt:
		push(&w.topics, live.AttemptAborted(r.id))
	case run.SetTimer:
		push(&w.jobs, river.InsertManyParams{Args: timerArgs{target{r.id, e.Ref}}, InsertOpts: &river.InsertOpts{Queue: timerQueue, ScheduledAt: e.At}})
		w.hasEarlyTimer = w.hasEarlyTimer || e.At.Sub(w.now) <= timerHorizon
	case run.ClearTimer:
		push(&w.cleared.At, e.At)
		push(&w.cleared.Args, encode(timerArgs{target{r.id, e.Ref}}))
	case run.OpenApproval:
		w.openApproval(r, e)
	case run.CloseApproval:
		w.closeApproval(r, e)
	case run.RecordAttempt:
		w.addAttempt(r, e)
	case run.RecordVisit:
		w.addVisit(r, e)
	case run.Finish:
		r.result = e.Result
		push(&w.topics, live.RunEnded(r.id))
	default:
		panic("engine: an effect has no way to be stored")
	}
}

func (w *writes) addRun(r *lockedRun) {
	if !r.changed {
		return
	}
	resultVisit := 0
	if r.state.Status == run.Completed && r.result == "" {
		resultVisit = r.state.Last
	}
	push(&w.runs.Ids, r.id)
	push(&w.runs.Statuses, string(r.state.Status))
	push(&w.runs.States, encode(r.state))
	push(&w.runs.Results, string(r.result))
	push(&w.runs.ResultVisits, resultVisit)
	push(&w.runs.Ended, r.state.Status.Ended())
}

func (w *writes) addVisit(r *lockedRun, v run.RecordVisit) {
	push(&w.visits.RunIds, r.id)
	push(&w.visits.Numbers, v.Number)
	push(&w.visits.OrganizationIds, r.organizationID)
	push(&w.visits.TenantIds, r.tenantID)
	push(&w.visits.StepIds, v.Step)
	push(&w.visits.Statuses, string(v.Status))
	push(&w.visits.Attempts, v.Attempts)
	push(&w.visits.Outputs, string(v.Output))
	push(&w.visits.Errors, v.Error)
	push(&w.visits.Branches, v.Branch)
	push(&w.visits.Reasons, v.Reason)
	push(&w.visits.StartedAt, v.Began)
}

func (w *writes) addAttempt(r *lockedRun, a run.RecordAttempt) {
	push(&w.attempts.RunIds, r.id)
	push(&w.attempts.Visits, a.Visit)
	push(&w.attempts.Numbers, a.Try)
	push(&w.attempts.OrganizationIds, r.organizationID)
	push(&w.attempts.TenantIds, r.tenantID)
	push(&w.attempts.Inputs, string(a.Input))
	push(&w.attempts.Notes, strings.Join(a.Notes, "\n"))
	push(&w.attempts.Outputs, string(a.Output))
	push(&w.attempts.Errors, a.Error)
	push(&w.attempts.QueuedAt, a.Queued)
	push(&w.attempts.StartedAt, a.Started)
}

func (w *writes) openApproval(r *lockedRun, a run.OpenApproval) {
	push(&w.opened.Ids, db.NewID())
	push(&w.opened.OrganizationIds, r.organizationID)
	push(&w.opened.TenantIds, r.tenantID)
	push(&w.opened.RootIds, r.rootID)
	push(&w.opened.RunIds, r.id)
	push(&w.opened.Visits, a.Visit)
	push(&w.opened.Tries, a.Try)
	push(&w.opened.StepIds, a.Step)
	push(&w.opened.Messages, a.Message)
	push(&w.opened.ExpiresAt, a.Expires)
	push(&w.topics, live.RunsChanged(r.tenantID))
}

func (w *writes) closeApproval(r *lockedRun, a run.CloseApproval) {
	push(&w.closed.RunIds, r.id)
	push(&w.closed.Visits, a.Visit)
	push(&w.closed.Tries, a.Try)
	push(&w.topics, live.RunsChanged(r.tenantID))
}

// flush inserts before it closes or deletes, since one batch may do both to the same thing.
func (t *transaction) flush(ctx context.Context) error {
	w, q := &t.writes, t.queries
	w.runs.Now, w.visits.Now, w.attempts.Now, w.opened.Now, w.closed.Now, w.cleared.Queue = t.now, t.now, t.now, t.now, t.now, timerQueue
	for _, statement := range []struct {
		rows int
		exec func() error
	}{
		{len(w.runs.Ids), func() error { return q.UpdateRuns(ctx, w.runs) }},
		{len(w.visits.RunIds), func() error { return q.InsertVisits(ctx, w.visits) }},
		{len(w.attempts.RunIds), func() error { return q.InsertAttempts(ctx, w.attempts) }},
		{len(w.opened.Ids), func() error { return q.InsertApprovals(ctx, w.opened) }},
		{len(w.closed.RunIds), func() error { return q.CloseApprovals(ctx, w.closed) }},
		{len(w.jobs), func() error {
			_, err := t.river.InsertManyFastTx(context.WithValue(ctx, nowKey{}, t.now), t.tx, w.jobs)
			return err
		}},
		{len(w.cleared.At), func() error { return q.DeleteTimers(ctx, w.cleared) }},
		{len(w.topics), func() error { return q.Notify(ctx, t.notifications()) }},
	} {
		if statement.rows > 0 {
			if err := statement.exec(); err != nil {
				return err
			}
		}
	}
	return nil
}

// notifications are delivered by PostgreSQL after the commit, and only then.
func (t *transaction) notifications() (n db.NotifyParams) {
	for _, queue := range distinct(t.writes.queues) {
		push(&n.Channels, t.wakeChannel)
		push(&n.Payloads, wakeUp(queue))
	}
	for _, payload := range live.Payloads(distinct(t.writes.topics)) {
		push(&n.Channels, live.Channel)
		push(&n.Payloads, payload)
	}
	return n
}

func distinct[T ~string](items []T) []T {
	slices.Sort(items)
	return slices.Compact(items)
}
