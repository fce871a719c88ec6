package run

import (
	"slices"

	"github.com/google/uuid"

	"millrace/app/core/workflow"
)

// Meta holds the facts about a run that are fixed when it is created: how it relates to other runs, and what
// it inherits from them. It is stored as JSON in the column runs.lineage.
type Meta struct {
	// Ancestors lists the runs above a child run, from the root down.
	Ancestors uuid.UUIDs `json:"ancestors,omitempty"`
	// Parent is the task of the last ancestor that waits for this run.
	Parent Ref `json:"parent,omitzero"`
	// Callers lists the step of each ancestor that has led to this run. Runs of storage format 1 have none.
	Callers []Caller `json:"callers,omitempty"`
	// Inline lists the ids of the steps that lead from the version's own definition to the inline one that is run.
	Inline []string `json:"inline,omitempty"`
	// Earlier lists the runs that this one retries, newest first.
	Earlier []uuid.UUID `json:"earlier,omitempty"`
	// Restart says which completed steps a retry does again.
	Restart Restart `json:"restart,omitzero"`
	// KeySeed is what the run's Idempotency-Keys are made from. Without one, they are made from its id.
	KeySeed uuid.UUID `json:"keySeed,omitzero"`
	// SharedWorkspace is the workspace that a child run shares with the runs above it.
	SharedWorkspace *WorkspaceRef `json:"site,omitempty"`
	// FailedRun is set in an error workflow's run and its children. It is the run whose failure started them.
	FailedRun uuid.UUID `json:"handles,omitzero"`
	// InheritedBudgets are the budgets of the runs above.
	InheritedBudgets []Budget `json:"allowances,omitempty"`
	// Slot is set for a run under a concurrency limit.
	Slot *Slot `json:"slot,omitempty"`
	// Test is set for a test of a draft or a case of an evaluation, and for their children.
	Test *TestRun `json:"test,omitempty"`
	// SkipsStateSave is set for tests, for runs in dev or staging, and for their children.
	SkipsStateSave bool `json:"rehearses,omitempty"`
	// Starters lists the people who started the run, a run that it retries, or its root.
	Starters []string `json:"starters,omitempty"`
	// Environment is set if the run was started in one.
	Environment string `json:"environment,omitempty"`
	// Chat lists the runs of a chat's earlier messages, oldest first.
	Chat []uuid.UUID `json:"chat,omitempty"`
}

// Budget is one run's limit on spending, which covers all the runs below it too.
type Budget struct {
	Run uuid.UUID `json:"run"`
	workflow.Budget
}

// WorkspaceRef names the workspace that a run works in: that of the topmost run which declares one.
type WorkspaceRef struct {
	// Run is the run that declares the workspace.
	Run uuid.UUID `json:"run"`
	workflow.Workspace
	// Step is the step of that run which has led to the work that is done here.
	Step string `json:"step,omitempty"`
	// ChildRunner is the strictest runner that a run below that one names.
	ChildRunner string `json:"asked,omitempty"`
	// Discarded is set in a retry that has kept the steps which filled the workspace, but not their files.
	Discarded bool `json:"forfeit,omitempty"`
}

// ParentID returns uuid.Nil for a run that is no child.
func (m Meta) ParentID() uuid.UUID {
	if len(m.Ancestors) == 0 {
		return uuid.Nil
	}
	return m.Ancestors[len(m.Ancestors)-1]
}

// RootID returns the topmost run above the run with the given id, or else that id.
func (m Meta) RootID(id uuid.UUID) uuid.UUID {
	if len(m.Ancestors) == 0 {
		return id
	}
	return m.Ancestors[0]
}

// RetryOf returns the run that this one retries, or uuid.Nil.
func (m Meta) RetryOf() uuid.UUID {
	if len(m.Earlier) == 0 {
		return uuid.Nil
	}
	return m.Earlier[0]
}

// OriginID returns the first run in a chain of retries. For a run that is no retry, that is the given id.
func (m Meta) OriginID(id uuid.UUID) uuid.UUID {
	if len(m.Earlier) == 0 {
		return id
	}
	return m.Earlier[len(m.Earlier)-1]
}

// InitialState returns the state of the run before it has begun.
func (m Meta) InitialState() State {
	return State{Status: Queued, Resumed: len(m.Earlier) > 0}
}

// DefinitionIn finds the run's definition in that of its version. For a broken version it may be empty.
func (m Meta) DefinitionIn(version *workflow.Definition) *workflow.Definition {
	if def := version.Inline(m.Inline); def != nil {
		return def
	}
	return &workflow.Definition{}
}

// Budgets returns every budget that binds the run, its own included.
func (m Meta) Budgets(id uuid.UUID, def *workflow.Definition) []Budget {
	if def.Budget == (workflow.Budget{}) {
		return m.InheritedBudgets
	}
	return slices.Concat(m.InheritedBudgets, []Budget{{Run: id, Budget: def.Budget}})
}

// WorkspaceFor returns the workspace that a step of the run works in, or nil if there is none.
func (m Meta) WorkspaceFor(id uuid.UUID, def *workflow.Definition, stepID string) *WorkspaceRef {
	if def.Workspace == nil {
		return m.SharedWorkspace
	}
	if m.SharedWorkspace == nil {
		return &WorkspaceRef{Run: id, Workspace: *def.Workspace, Step: stepID, Discarded: m.Restart.Kept != nil}
	}
	shared := *m.SharedWorkspace
	shared.ChildRunner = workflow.StricterRunner(shared.ChildRunner, def.Workspace.Runner)
	return &shared
}

// ForChild returns the Meta of a child that the run starts. The state is the run's, with the task that starts the child.
func (m Meta) ForChild(id uuid.UUID, def *workflow.Definition, state State, start StartChild) Meta {
	return Meta{
		Ancestors:        slices.Concat(m.Ancestors, uuid.UUIDs{id}),
		Parent:           start.Ref,
		Inline:           start.Child.Inline,
		Earlier:          start.Child.Earlier,
		Restart:          start.Child.Restart,
		KeySeed:          start.Child.KeySeed,
		Slot:             start.Child.Slot,
		SharedWorkspace:  m.WorkspaceFor(id, def, start.Step),
		InheritedBudgets: m.Budgets(id, def),
		Test:             m.Test.forChild(state, start),
		FailedRun:        m.FailedRun,
		Starters:         m.Starters,
		SkipsStateSave:   m.SkipsStateSave,
	}
}
