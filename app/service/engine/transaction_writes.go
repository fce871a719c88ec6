package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/app/service/audit"
	"millrace/app/service/history"
	"millrace/app/service/live"
	"millrace/app/service/queue"
	"millrace/db"
)

// writes gathers a transaction's effects by table, so that each table takes one statement.
type writes struct {
	now             time.Time
	children        db.InsertRunsParams
	runs            db.UpdateRunsParams
	items           db.InsertItemsParams
	parts           db.InsertPartsParams
	visits          db.InsertVisitsParams
	attempts        db.InsertAttemptsParams
	entries         db.InsertEntriesParams
	openedApprovals db.InsertApprovalsParams
	closedApprovals db.CloseApprovalsParams
	fileUses        db.UseFilesInRunsParams
	outcomes        db.CountOutcomesParams
	jobs            queue.Writes
	audit           []audit.Entry
	recent          history.Recent
	// copyStateFor lists the runs that get a copy of their workflow's saved state.
	copyStateFor []uuid.UUID
	// deleteSecretsOf lists the runs that need no copies of their secrets any more.
	deleteSecretsOf []uuid.UUID
	// notified has the topics that are signalled by the transaction itself, and so can't be lost.
	notified []live.Topic
	// topics has all others. If signalsAfterCommit is set, they are left to the hub.
	topics             []live.Topic
	signalsAfterCommit bool
}

// signal tells a topic's watchers, on any server, once the transaction has been committed.
func (w *writes) signal(topic live.Topic) { w.topics = append(w.topics, topic) }

func (w *writes) addEffect(r *lockedRun, effect run.Effect) {
	w.recent.Add(r.id, r.def, effect)
	w.useEffectFiles(r, effect)
	switch e := effect.(type) {
	case run.StartAttempt:
		w.addAttemptJob(r, e)
	case run.AbortAttempt:
		w.notified = append(w.notified, live.AttemptAborted(r.id))
	case run.SetTimer:
		if r.meta.SkipsWaits() && e.Ref != run.Deadline {
			e.At = w.now
		}
		w.jobs.Schedule(timerArgs{target{RunID: r.id, Ref: e.Ref}}, timerQueue, e.At)
	case run.ClearTimer:
		w.jobs.Unschedule(timerArgs{target{RunID: r.id, Ref: e.Ref}}, timerQueue, e.At)
	case run.OpenApproval:
		w.openApproval(r, e)
	case run.CloseApproval:
		w.closeApproval(r, e)
	case run.RecordAttempt:
		w.addAttempt(r, e)
	case run.RecordVisit:
		w.addVisit(r, e)
		if e.IsReply {
			w.signal(live.RunAnswered(r.id))
		}
	case run.StoreItems:
		w.addItems(r, e)
	case run.RecordPart:
		w.addPart(r, e)
	case run.RecordEntry:
		w.addEntry(r, e)
	case run.Finish:
		w.signal(live.RunEnded(r.id))
		if r.state.Reply.Visit == 0 && r.def.Responds() {
			w.signal(live.RunAnswered(r.id))
		}
	case run.StartChild, run.CancelChild, run.ChargeParent:
		// affectOtherRuns turns these into events, whose effects are then written.
	default:
		panic(fmt.Sprintf("engine: the effect %T has no way to be stored", effect))
	}
}

// addAttemptJob never hands off work that may run only once: a lost answer to the commit would fail it before it had begun.
func (w *writes) addAttemptJob(r *lockedRun, start run.StartAttempt) {
	args := newAttemptArgs(r, start.Ref)
	queueName := queueFor(start, r.def)
	if start.Stage == run.Work && !r.def.Step(start.Step).Retry.RetryAfterInterrupt {
		w.jobs.AddForFetch(args, queueName)
		return
	}
	w.jobs.Add(args, queueName)
}

func queueFor(start run.StartAttempt, def *workflow.Definition) string {
	switch {
	case start.Stage != run.Work:
		return quickQueue
	case start.Host != "":
		return hostQueuePrefix + start.Host
	default:
		return string(def.Step(start.Step).Type.Queue)
	}
}

// flush adds all the writes to the deferred statements.
// It inserts before it closes or deletes, since one transaction may do both to the same thing.
func (t *transaction) flush(ctx context.Context) error {
	w := &t.writes
	w.stamp(t.engine.queue.ServerID())
	q := db.New(&t.deferred)
	insertChildren := func() error {
		_, err := q.InsertRuns(ctx, w.children)
		return err
	}
	notifications := w.notifications()
	statements := []struct {
		needed bool
		add    func() error
	}{
		{len(w.children.Ids) > 0, insertChildren},
		{len(w.copyStateFor) > 0, func() error { return q.ReadStates(ctx, w.copyStateFor) }},
		{len(w.items.RunIds) > 0, func() error { return q.InsertItems(ctx, w.items) }},
		{len(w.parts.RunIds) > 0, func() error { return q.InsertParts(ctx, w.parts) }},
		{len(w.runs.Ids) > 0, func() error { return q.UpdateRuns(ctx, w.runs) }},
		{len(w.visits.RunIds) > 0, func() error { return q.InsertVisits(ctx, w.visits) }},
		{len(w.attempts.RunIds) > 0, func() error { return q.InsertAttempts(ctx, w.attempts) }},
		{len(w.entries.RunIds) > 0, func() error { return q.InsertEntries(ctx, w.entries) }},
		{len(w.openedApprovals.Ids) > 0, func() error { return q.InsertApprovals(ctx, w.openedApprovals) }},
		{len(w.closedApprovals.RunIds) > 0, func() error { return q.CloseApprovals(ctx, w.closedApprovals) }},
		{len(w.fileUses.RunIds) > 0, func() error { return q.UseFilesInRuns(ctx, w.fileUses) }},
		{len(w.deleteSecretsOf) > 0, func() error { return q.DeleteRunSecrets(ctx, w.deleteSecretsOf) }},
		{len(w.audit) > 0, func() error { return audit.Record(ctx, q, w.audit...) }},
		{len(w.outcomes.Hours) > 0, func() error { return q.CountOutcomes(ctx, w.outcomes) }},
		{len(notifications.Channels) > 0, func() error { return q.Notify(ctx, notifications) }},
	}
	w.jobs.Flush(&t.deferred)
	for _, statement := range statements {
		if !statement.needed {
			continue
		}
		if err := statement.add(); err != nil {
			return fmt.Errorf("prepare the writes: %w", err)
		}
	}
	return nil
}

// stamp sets the parameters that are the same for all rows of a statement.
func (w *writes) stamp(serverID string) {
	w.children.Now = w.now
	w.runs.Now = w.now
	w.parts.Now = w.now
	w.visits.Now = w.now
	w.attempts.Now = w.now
	w.entries.Now = w.now
	w.openedApprovals.Now = w.now
	w.closedApprovals.Now = w.now
	w.outcomes.Server = serverID
}

// notifications wake the workers and the watchers. PostgreSQL delivers them after the commit, and only then.
func (w *writes) notifications() db.NotifyParams {
	var n db.NotifyParams
	w.jobs.AddWakeUps(&n)
	topics := w.notified
	if !w.signalsAfterCommit {
		topics = append(topics, w.topics...)
	}
	for _, payload := range live.Payloads(sortedSet(topics)) {
		db.Push(&n.Channels, live.Channel)
		db.Push(&n.Payloads, payload)
	}
	return n
}
