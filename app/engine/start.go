package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"slices"
	"time"

	"github.com/google/uuid"

	"millrace/app/access"
	"millrace/app/catalog"
	"millrace/app/problem"
	"millrace/app/run"
	"millrace/app/value"
	"millrace/db"
)

// Trigger is what started a run.
type Trigger string

// The triggers.
const (
	Manual      Trigger = "manual"
	Webhook     Trigger = "webhook"
	Subworkflow Trigger = "subworkflow"
	Error       Trigger = "error"
	Test        Trigger = "test"
)

// Triggers lists them all.
var Triggers = []Trigger{Manual, Webhook, Subworkflow, Error, Test}

// Launch asks for a run.
type Launch struct {
	Workflow catalog.Workflow
	// Inputs are as they were given. They are checked before a run exists.
	Inputs *value.Object
	// Payload is what templates read as trigger.
	Payload value.JSON
	Trigger Trigger
	By      string
	// Key, if set, makes a repeat of the request answer with the first run.
	Key string

	lineage Lineage
}

// Launch returns the id of a run that is on disk.
func (e *Engine) Launch(ctx context.Context, l Launch) (uuid.UUID, error) {
	w := l.Workflow
	inputs, err := w.Definition.Bind(l.Inputs)
	if err := cmp.Or(w.Runnable(), err); err != nil {
		return uuid.Nil, err
	}
	if err := e.admit(ctx, l, w.Definition, false); err != nil {
		return uuid.Nil, err
	}
	id, fresh := db.NewID(), &newRun{versionID: w.VersionID, trigger: l.Trigger, inputs: value.Encode(inputs), payload: l.Payload}
	if retried := l.lineage.RetryOf(); retried != uuid.Nil {
		fresh.key = retryKey(retried)
	} else if l.Key != "" {
		fresh.key = startKey(l.Trigger, l.Key)
	}
	root := &lockedRun{
		id: id, rootID: id, organizationID: w.Tenant.OrganizationID, tenantID: w.Tenant.ID, workflowID: w.ID, startedBy: l.By,
		lineage: l.lineage, def: w.Definition, state: run.State{Status: run.Queued}, fresh: fresh,
	}
	created, err := e.commit(ctx, request{
		runID: id, event: run.Started{Resumed: len(l.lineage.Earlier) > 0}, create: root, bytes: len(fresh.inputs) + len(fresh.payload),
	})
	if err != nil || created {
		return id, err
	}
	return e.reads.RunByStartKey(ctx, db.RunByStartKeyParams{TenantID: w.Tenant.ID, WorkflowID: w.ID, StartKey: fresh.key})
}

func startKey(trigger Trigger, key string) []byte {
	sum := sha256.Sum256([]byte(string(trigger) + " " + key))
	return sum[:]
}

// LaunchByHand is Launch for a person or a token.
func (e *Engine) LaunchByHand(ctx context.Context, caller access.Caller, w catalog.Workflow, inputs *value.Object, key string) (uuid.UUID, error) {
	if !w.Definition.Triggers.Manual {
		return uuid.Nil, problem.New(problem.Conflict, "The workflow %q can't be started by hand. Set triggers.manual.enabled to true to allow it.", w.Name)
	}
	return e.Launch(ctx, Launch{Workflow: w, Inputs: inputs, Trigger: Manual, By: caller.Name, Key: key})
}

// newRun is the part of a run's row that is written once.
type newRun struct {
	versionID       int64
	trigger         Trigger
	inputs, payload value.JSON
	key             []byte
}

func newChild(parent *lockedRun, start run.StartChild, now time.Time) *lockedRun {
	c := start.Child
	child := &lockedRun{
		workflowID: c.WorkflowID, startedAt: now,
		id: c.ID, rootID: parent.rootID, organizationID: parent.organizationID, tenantID: parent.tenantID, startedBy: parent.startedBy,
		lineage: Lineage{
			Ancestors: slices.Concat(parent.lineage.Ancestors, uuid.UUIDs{parent.id}), Parent: start.Ref,
			Inline: c.Inline, Earlier: c.Earlier, Restart: c.Restart, Site: parent.lineage.site(parent.id, parent.def, start.Step),
			Handles: parent.lineage.Handles, Allowances: parent.lineage.allowances(parent.id, parent.def),
		},
		def: c.Definition, state: run.State{Status: run.Queued},
		fresh: &newRun{versionID: c.VersionID, trigger: Subworkflow, inputs: c.Inputs},
	}
	if parent.lineage.Test != nil {
		child.lineage.Test, child.fresh.trigger = &Trial{}, Test
	}
	return child
}

func (n *newRun) appendTo(rows *db.InsertRunsParams, r *lockedRun, state run.State) {
	push(&rows.Ids, r.id)
	push(&rows.RootIds, r.rootID)
	push(&rows.OrganizationIds, r.organizationID)
	push(&rows.TenantIds, r.tenantID)
	push(&rows.WorkflowIds, r.workflowID)
	push(&rows.VersionIds, n.versionID)
	push(&rows.Triggers, string(n.trigger))
	push(&rows.StartedBy, r.startedBy)
	push(&rows.StartKeys, n.key)
	push(&rows.Lineages, encode(r.lineage))
	push(&rows.Listed, r.lineage.Inline == nil)
	push(&rows.Inputs, string(n.inputs))
	push(&rows.Payloads, string(n.payload))
	push(&rows.Statuses, string(state.Status))
	r.written = encode(state)
	push(&rows.States, r.written)
}

// Cancel stops a run and its children. A run that has ended, or is already being cancelled, is left as it is.
func (e *Engine) Cancel(ctx context.Context, caller access.Caller, id uuid.UUID, force bool) error {
	if _, err := e.status(ctx, caller.Tenant, id); err != nil {
		return err
	}
	_, err := e.commit(ctx, request{runID: id, event: run.Cancel{Actor: caller.Name, Force: force}})
	return err
}
