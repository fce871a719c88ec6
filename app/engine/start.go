package engine

import (
	"cmp"
	"context"
	"crypto/sha256"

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
	Manual  Trigger = "manual"
	Webhook Trigger = "webhook"
)

// Launch asks for a run.
type Launch struct {
	Workflow catalog.Workflow
	// Inputs are as they were given. They are checked before a run exists.
	Inputs  *value.Object
	Trigger Trigger
	By      string
	// Key, if set, makes a repeat of the request answer with the first run.
	Key string
}

// Launch returns the id of a run that is on disk.
func (e *Engine) Launch(ctx context.Context, l Launch) (uuid.UUID, error) {
	inputs, err := l.Workflow.Definition.Bind(l.Inputs)
	if err := cmp.Or(l.Workflow.Broken, err); err != nil {
		return uuid.Nil, err
	}
	id, create := db.NewID(), &newRun{Launch: l, inputs: value.Encode(inputs)}
	if l.Key != "" {
		sum := sha256.Sum256([]byte(string(l.Trigger) + " " + l.Key))
		create.key = sum[:]
	}
	created, err := e.commit(ctx, request{runID: id, event: run.Started{}, create: create, bytes: len(create.inputs)})
	if err != nil || created {
		return id, err
	}
	return e.reads.RunByStartKey(ctx, db.RunByStartKeyParams{TenantID: l.Workflow.Tenant.ID, WorkflowID: l.Workflow.ID, StartKey: create.key})
}

// LaunchByHand is Launch for a person or a token.
func (e *Engine) LaunchByHand(ctx context.Context, caller access.Caller, w catalog.Workflow, inputs *value.Object, key string) (uuid.UUID, error) {
	if !w.Definition.Triggers.Manual {
		return uuid.Nil, problem.New(problem.Conflict, "The workflow %q can't be started by hand. Set triggers.manual.enabled to true to allow it.", w.Name)
	}
	return e.Launch(ctx, Launch{Workflow: w, Inputs: inputs, Trigger: Manual, By: caller.Name, Key: key})
}

type newRun struct {
	Launch
	inputs value.JSON
	key    []byte
}

func (n *newRun) appendTo(rows *db.InsertRunsParams, id uuid.UUID, state run.State) {
	push(&rows.Ids, id)
	push(&rows.OrganizationIds, n.Workflow.Tenant.OrganizationID)
	push(&rows.TenantIds, n.Workflow.Tenant.ID)
	push(&rows.WorkflowIds, n.Workflow.ID)
	push(&rows.VersionIds, n.Workflow.VersionID)
	push(&rows.Triggers, string(n.Trigger))
	push(&rows.StartedBy, n.By)
	push(&rows.StartKeys, n.key)
	push(&rows.Inputs, string(n.inputs))
	push(&rows.Statuses, string(state.Status))
	push(&rows.States, encode(state))
}

// Cancel stops a run. A run that has ended, or is already stopping, is left as it is.
func (e *Engine) Cancel(ctx context.Context, caller access.Caller, id uuid.UUID, force bool) error {
	if _, err := e.status(ctx, caller.Tenant, id); err != nil {
		return err
	}
	_, err := e.commit(ctx, request{runID: id, event: run.Cancel{Actor: caller.Name, Force: force}})
	return err
}
