package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"slices"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/step"
	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/service/audit"
	"millrace/app/service/catalog"
	"millrace/db"
)

// Trigger is what started a run.
type Trigger string

// The triggers.
const (
	Manual      Trigger = "manual"
	Webhook     Trigger = "webhook"
	Schedule    Trigger = "schedule"
	Poll        Trigger = "poll"
	Subworkflow Trigger = "subworkflow"
	Error       Trigger = "error"
	Test        Trigger = "test"
	Chat        Trigger = "chat"
	MCP         Trigger = "mcp"
)

// Triggers lists them all.
var Triggers = []Trigger{Manual, Webhook, Schedule, Poll, Chat, MCP, Subworkflow, Error, Test}

// Launch asks for a run.
type Launch struct {
	Workflow catalog.Workflow
	// Inputs are as they were given. They are checked before a run exists.
	Inputs *value.Object
	// Payload is what templates read as trigger.
	Payload any
	Trigger Trigger
	// By is nil unless a person or a token asks.
	By *access.Caller
	// Key, if set, makes a repeat of the request answer with the first run.
	Key string

	lineage Lineage
}

// Prepared is a run that has passed every check, and only has to be written.
type Prepared struct {
	root  lockedRun
	entry *audit.Entry
}

// ID is the one that the run will have.
func (p *Prepared) ID() uuid.UUID { return p.root.id }

// Bytes is about how much there is to write.
func (p *Prepared) Bytes() int { return len(p.root.fresh.inputs) + len(p.root.fresh.payload) }

// Prepare refuses a launch, or readies its run for a Tx to start.
func (e *Engine) Prepare(ctx context.Context, l Launch) (*Prepared, error) {
	w := l.Workflow
	l.lineage.Environment, l.lineage.Rehearses = w.Environment, w.Environment != "" && w.Environment != catalog.Prod || l.lineage.Test != nil
	inputs, err := w.Definition.Bind(l.Inputs)
	if err := cmp.Or(w.Runnable(), err); err != nil {
		return nil, err
	}
	if l.lineage.Slot, err = e.slotFor(w.Definition, step.Data{Now: time.Now(), Inputs: inputs, Trigger: l.Payload}, l.lineage.Test); err != nil {
		return nil, err
	}
	id, fresh := db.NewID(), &newRun{trigger: l.Trigger, inputs: value.Encode(inputs), key: l.startKey()}
	l.lineage.KeySeed = keySeed(l.lineage.origin(id).String(), l.lineage.Earlier)
	if l.Payload != nil {
		fresh.payload = value.Encode(l.Payload)
	}
	p := &Prepared{root: lockedRun{
		id: id, rootID: id, organizationID: w.Tenant.OrganizationID, tenantID: w.Tenant.ID, name: w.Name, workflowID: w.ID, versionID: w.VersionID, startedBy: string(l.Trigger),
		lineage: l.lineage, def: w.Definition, state: l.lineage.queued(), fresh: fresh,
	}}
	if l.By != nil {
		action := "run.start"
		if l.lineage.Earlier != nil {
			action = "run.retry"
		}
		p.root.lineage.Starters = distinct(append(slices.Clone(l.lineage.Starters), l.By.Person()))
		p.root.startedBy, p.entry = l.By.Name, new(audit.Did(*l.By, action, w.Name, "Run %s, trigger %s", id, l.Trigger))
	}
	if l.lineage.Case() != nil { // Its turns may all be mocked.
		return p, nil
	}
	return p, e.admit(ctx, l, w.Definition, false)
}

// Launch returns the id of a run that is on disk.
func (e *Engine) Launch(ctx context.Context, l Launch) (uuid.UUID, error) {
	id, _, err := e.LaunchOnce(ctx, l)
	return id, err
}

// LaunchOnce is Launch, and says whether the request was a repeat. A repeat is answered even if it would now be refused.
func (e *Engine) LaunchOnce(ctx context.Context, l Launch) (id uuid.UUID, repeat bool, _ error) {
	p, refusal := e.Prepare(ctx, l)
	if refusal == nil {
		created, err := e.commit(ctx, request{runID: p.ID(), create: p, bytes: p.Bytes()})
		if err != nil || created {
			return p.ID(), false, err
		}
	} else if l.startKey() == nil {
		return uuid.Nil, false, refusal
	}
	id, err := e.reads.RunByStartKey(ctx, db.RunByStartKeyParams{TenantID: l.Workflow.Tenant.ID, WorkflowID: l.Workflow.ID, StartKey: l.startKey()})
	if err != nil {
		return uuid.Nil, false, cmp.Or(refusal, err)
	}
	return id, true, nil
}

func (l Launch) startKey() []byte {
	if retried := l.lineage.RetryOf(); retried != uuid.Nil {
		return retryKey(retried)
	} else if l.Key == "" {
		return nil
	}
	return startKey(l.Trigger, l.Key)
}

func startKey(trigger Trigger, key string) []byte {
	sum := sha256.Sum256([]byte(string(trigger) + " " + key))
	return sum[:]
}

// LaunchByHand is Launch for a person or a token.
func (e *Engine) LaunchByHand(ctx context.Context, caller access.Caller, w catalog.Workflow, inputs *value.Object, key string) (uuid.UUID, error) {
	if err := MayStartByHand(w); err != nil {
		return uuid.Nil, err
	}
	return e.Launch(ctx, Launch{Workflow: w, Inputs: inputs, Trigger: Manual, By: &caller, Key: key})
}

// MayStartByHand refuses a workflow that only its other triggers may start.
func MayStartByHand(w catalog.Workflow) error {
	if !w.Definition.Triggers.Manual {
		return problem.New(problem.Conflict, "The workflow %q can't be started by hand. Set triggers.manual.enabled to true to allow it.", w.Name)
	}
	return nil
}

// newRun is the part of a run's row that is written once.
type newRun struct {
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
			Inline: c.Inline, Earlier: c.Earlier, Restart: c.Restart, KeySeed: c.KeySeed, Site: parent.lineage.site(parent.id, parent.def, start.Step),
			Handles: parent.lineage.Handles, Allowances: parent.lineage.allowances(parent.id, parent.def), Slot: c.Slot,
			Starters: parent.lineage.Starters, Rehearses: parent.lineage.Rehearses,
		},
		def:       c.Definition,
		versionID: c.VersionID, fresh: &newRun{trigger: Subworkflow, inputs: c.Inputs},
	}
	if child.state = child.lineage.queued(); parent.lineage.Test != nil {
		child.lineage.Test, child.fresh.trigger = &Trial{Case: parent.caseOfChild(start)}, Test
	}
	return child
}

func (n *newRun) appendTo(rows *db.InsertRunsParams, r *lockedRun, state run.State) {
	push(&rows.Ids, r.id)
	push(&rows.RootIds, r.rootID)
	push(&rows.OriginIds, r.lineage.origin(r.id))
	push(&rows.OrganizationIds, r.organizationID)
	push(&rows.TenantIds, r.tenantID)
	push(&rows.WorkflowIds, r.workflowID)
	push(&rows.VersionIds, r.versionID)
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
