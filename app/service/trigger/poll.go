package trigger

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/workflow"
	"millrace/app/service/audit"
	"millrace/app/service/catalog"
	"millrace/app/service/engine"
	"millrace/db"
)

// followPoll has any change poll at once, since it may be what mends a poll that has backed off.
func followPoll(ctx context.Context, tx *engine.Tx, w catalog.Workflow) error {
	old, err := tx.LockPoll(ctx, db.LockPollParams{TenantID: w.Tenant.ID, WorkflowID: w.ID})
	wanted := w.Definition.Triggers.Poll != nil
	switch absent := db.IsNoRows(err); {
	case absent && !wanted:
		return nil
	case !absent && err != nil:
		return err
	}
	row := old
	if row.WorkflowID, row.TenantID, row.VersionID, row.NextAt = w.ID, w.Tenant.ID, w.VersionID, nil; wanted && w.TriggersOn() {
		row.NextAt = &tx.Now
	}
	moveAlarm(tx, pollAlarm, w, old.VersionID, old.NextAt, row.NextAt)
	return tx.SavePoll(ctx, db.SavePollParams(row))
}

func pollOf(w catalog.Workflow) (*workflow.Poll, error) {
	if p := w.Definition.Triggers.Poll; p != nil {
		return p, nil
	}
	return nil, problem.New(problem.NotFound, "The workflow %q has no poll. Set triggers.poll.enabled to true, and give it a request.", w.Name)
}

// Poll is a workflow's, as it stands.
type Poll struct {
	*workflow.Poll
	// PolledAt is nil before the first poll, and NextAt while the workflow is disabled.
	PolledAt, NextAt *time.Time
	// Items is the length of the last list that was read.
	Items int
	// Passed counts the new items that were only recorded, because an edit had changed the list.
	Passed int
	// Error says what was wrong in the last poll. Failures counts those in a row that read no list.
	Error    string
	Failures int
}

// Poll reads a workflow's.
func (t *Triggers) Poll(ctx context.Context, w catalog.Workflow) (Poll, error) {
	p, err := pollOf(w)
	if err != nil {
		return Poll{}, err
	}
	row, err := t.queries.GetPoll(ctx, db.GetPollParams{TenantID: w.Tenant.ID, WorkflowID: w.ID})
	return Poll{p, row.PolledAt, row.NextAt, row.Items, row.Passed, row.Error, row.Failures}, err
}

// FailingPolls lists the workflows whose last poll had an error.
func (t *Triggers) FailingPolls(ctx context.Context, tenant access.Tenant) ([]uuid.UUID, error) {
	return t.queries.FailingPolls(ctx, tenant.ID)
}

// Verdict is what becomes of the items that were passed over. The zero value leaves that open.
type Verdict string

// The verdicts.
const (
	StartPassed Verdict = "start"
	DropPassed  Verdict = "drop"
)

// PollNow brings the next poll forward.
func (t *Triggers) PollNow(ctx context.Context, caller access.Caller, ref string, passed Verdict) (catalog.Workflow, error) {
	return t.inTurn(ctx, caller, ref, func(tx *engine.Tx, w catalog.Workflow) error {
		if _, err := pollOf(w); err != nil {
			return err
		}
		if !w.Enabled {
			return problem.New(problem.Conflict, "The workflow %q is disabled. Enable it to poll.", w.Name)
		}
		tx.Record(audit.NewEntry(caller, "workflow.poll", w.Name, "%s", map[Verdict]string{StartPassed: "Starting the items that were passed over"}[passed]))
		if err := cmp.Or(w.CheckRunnable(), followPoll(ctx, tx, w)); err != nil || passed == "" {
			return err
		}
		return tx.SettlePassedKeys(ctx, db.SettlePassedKeysParams{WorkflowID: w.ID, Forget: passed == StartPassed})
	})
}
