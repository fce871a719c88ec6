package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"millrace/app/core/access"
	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/app/service/audit"
	"millrace/app/service/live"
	"millrace/db"
)

// writes gathers a batch's effects by table, so that each table takes one statement.
type writes struct {
	now      time.Time
	children db.InsertRunsParams
	runs     db.UpdateRunsParams
	items    db.InsertItemsParams
	parts    db.InsertPartsParams
	visits   db.InsertVisitsParams
	attempts db.InsertAttemptsParams
	entries  db.InsertEntriesParams
	opened   db.InsertApprovalsParams
	closed   db.CloseApprovalsParams
	outcomes db.CountOutcomesParams
	jobs     db.InsertJobsParams
	// worked lists the jobs whose events these are.
	worked  []int64
	cleared db.DeleteTimersParams
	audit   []audit.Entry
	// begun lists the runs that have left the queue, and read their workflow's state.
	begun []uuid.UUID
	// secretsSpent lists the runs that need no copies of their secrets any more.
	secretsSpent []uuid.UUID

	queues []string
	topics []live.Topic
}

func push[T any](column *[]T, v T) { *column = append(*column, v) }

func (w *writes) addChanges(r *lockedRun, changes run.Changes) {
	push(&w.topics, live.RunChanged(r.id))
	if changes.State.Status != r.state.Status {
		push(&w.topics, live.RunsChanged(r.tenantID))
	}
	if r.state.Status == run.Queued && !changes.State.Status.Ended() && r.def.UsesState {
		push(&w.begun, r.id)
	}
	for _, effect := range changes.Effects {
		w.addEffect(r, effect)
	}
	if changes.State.Status.Ended() && r.lineage.Inline == nil && r.lineage.Test == nil {
		w.addOutcome(r, changes.State)
	}
	if changes.State.Status == run.Completed && r.id == r.rootID && (r.def.Secrets.Any() || r.lineage.Earlier != nil) {
		push(&w.secretsSpent, r.lineage.origin(r.id))
	}
	if alerts(changes.State.Status, r.def.ErrorWorkflow, r.lineage) {
		w.addJob(alertArgs{target{RunID: r.id}}, string(workflow.QuickQueue))
	}
}

func (w *writes) addEffect(r *lockedRun, effect run.Effect) {
	switch e := effect.(type) {
	case run.StartAttempt:
		w.addJob(attemptArgs{target{r.id, e.Ref}}, queueFor(e, r.def))
	case run.AbortAttempt:
		push(&w.topics, live.AttemptAborted(r.id))
	case run.SetTimer:
		if r.lineage.Case() != nil && e.Ref != run.Deadline {
			e.At = w.now // An evaluation skips every wait.
		}
		w.setTimer(timerArgs{target{r.id, e.Ref}}, timerQueue, e.At)
	case run.ClearTimer:
		w.clearTimer(timerArgs{target{r.id, e.Ref}}, timerQueue, e.At)
	case run.OpenApproval:
		w.openApproval(r, e)
	case run.CloseApproval:
		w.closeApproval(r, e)
	case run.RecordAttempt:
		w.addAttempt(r, e)
	case run.RecordVisit:
		w.addVisit(r, e)
	case run.StoreItems:
		w.addItems(r, e)
	case run.RecordPart:
		w.addPart(r, e)
	case run.RecordEntry:
		w.addEntry(r, e)
	case run.StartChild, run.CancelChild, run.ChargeParent: // The transaction relays these.
	case run.Finish:
		if push(&w.topics, live.RunEnded(r.id)); r.lineage.Case() != nil && r.id == r.rootID {
			w.addJob(Alarm{For: VerdictAlarm, Tenant: access.Tenant{ID: r.tenantID, OrganizationID: r.organizationID}, Run: r.id, At: w.now}, string(VerdictAlarm))
		}
	default:
		panic("engine: an effect has no way to be stored")
	}
}

func queueFor(start run.StartAttempt, def *workflow.Definition) string {
	switch {
	case start.Stage != run.Work:
		return string(workflow.QuickQueue)
	case start.Host != "":
		return hostQueue + start.Host
	default:
		return string(def.Step(start.Step).Type.Queue)
	}
}

func (w *writes) addJob(args river.JobArgs, queue string) {
	w.insertJob(args, queue, rivertype.JobStateAvailable, w.now)
	push(&w.queues, queue)
}

// insertJob takes the database's time. If this machine's ran ahead, a fetch would pass the job over as not yet due.
func (w *writes) insertJob(args river.JobArgs, queue string, state rivertype.JobState, at time.Time) {
	push(&w.jobs.Kinds, args.Kind())
	push(&w.jobs.Args, encode(args))
	push(&w.jobs.Queues, queue)
	push(&w.jobs.States, string(state))
	push(&w.jobs.At, at)
}

func (w *writes) setTimer(args river.JobArgs, queue string, at time.Time) {
	w.insertJob(args, queue, rivertype.JobStateScheduled, at)
	if at.Sub(w.now) <= 2*timerHorizon { // The commit itself takes time.
		push(&w.topics, live.TimerSet)
	}
}

func (w *writes) clearTimer(args river.JobArgs, queue string, at time.Time) {
	push(&w.cleared.Queues, queue)
	push(&w.cleared.At, at)
	push(&w.cleared.Args, encode(args))
}

// flush readies the last statements. It inserts before it closes or deletes, since one batch may do both to the same thing.
func (t *transaction) flush(ctx context.Context) error {
	w, q := &t.writes, db.New(&t.last)
	w.runs.Now, w.visits.Now, w.attempts.Now, w.opened.Now, w.closed.Now = t.now, t.now, t.now, t.now, t.now
	w.children.Now, w.parts.Now, w.entries.Now, w.outcomes.Server = t.now, t.now, t.now, t.id
	for _, statement := range []struct {
		rows int
		exec func() error
	}{
		{len(w.children.Ids), func() error { _, err := t.queries.InsertRuns(ctx, w.children); return err }},
		{len(w.begun), func() error { return q.ReadStates(ctx, w.begun) }},
		{len(w.items.RunIds), func() error { return q.InsertItems(ctx, w.items) }},
		{len(w.parts.RunIds), func() error { return q.InsertParts(ctx, w.parts) }},
		{len(w.runs.Ids), func() error { return q.UpdateRuns(ctx, w.runs) }},
		{len(w.visits.RunIds), func() error { return q.InsertVisits(ctx, w.visits) }},
		{len(w.attempts.RunIds), func() error { return q.InsertAttempts(ctx, w.attempts) }},
		{len(w.entries.RunIds), func() error { return q.InsertEntries(ctx, w.entries) }},
		{len(w.opened.Ids), func() error { return q.InsertApprovals(ctx, w.opened) }},
		{len(w.closed.RunIds), func() error { return q.CloseApprovals(ctx, w.closed) }},
		{len(w.jobs.Kinds), func() error { return q.InsertJobs(ctx, w.jobs) }},
		{len(w.worked), func() error { return q.DeleteJobs(ctx, w.worked) }},
		{len(w.cleared.At), func() error { return q.DeleteTimers(ctx, w.cleared) }},
		{len(w.secretsSpent), func() error { return q.DeleteRunSecrets(ctx, w.secretsSpent) }},
		{len(w.audit), func() error { return audit.Record(ctx, q, w.audit...) }},
		{len(w.outcomes.Hours), func() error { return q.CountOutcomes(ctx, w.outcomes) }},
		{len(w.topics) + len(w.queues), func() error { return q.Notify(ctx, t.notifications()) }},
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

func distinct[T cmp.Ordered](items []T) []T {
	slices.Sort(items)
	return slices.Compact(items)
}
