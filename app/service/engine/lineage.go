package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/google/uuid"

	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/app/service/catalog"
)

// Lineage is how a run relates to others. It never changes.
type Lineage struct {
	// Ancestors lists the runs above a child, from the root down. Parent is the task in the last that waits for it.
	Ancestors uuid.UUIDs `json:"ancestors,omitempty"`
	Parent    run.Ref    `json:"parent,omitzero"`
	// Inline leads from the version's own definition to the run's.
	Inline []string `json:"inline,omitempty"`
	// Earlier lists the runs that this one retries, newest first.
	Earlier []uuid.UUID `json:"earlier,omitempty"`
	Restart run.Restart `json:"restart,omitzero"`
	// KeySeed is what its Idempotency-Keys are made from. Without one, they are made from its id.
	KeySeed uuid.UUID `json:"keySeed,omitzero"`
	// Site is the workspace that a child shares with the runs above it.
	Site *Site `json:"site,omitempty"`
	// Handles is the failed run that started this one, or its root, as an error workflow.
	Handles uuid.UUID `json:"handles,omitzero"`
	// Allowances are the budgets of the runs above.
	Allowances []Allowance `json:"allowances,omitempty"`
	// Slot is set for a run under a concurrency limit.
	Slot *run.Slot `json:"slot,omitempty"`
	// Test is set for a test of a draft or a case of an evaluation, and for the runs below one.
	Test *Trial `json:"test,omitempty"`
	// Rehearses is set for a test or a run in dev or staging, and below those. Such a run saves no state.
	Rehearses bool `json:"rehearses,omitempty"`
	// Starters lists the people who started the run, or one that it retries or is a child of.
	Starters []string `json:"starters,omitempty"`
	// Environment is set if the run was asked for in one. Chat lists the runs of the earlier messages of a chat, oldest first.
	Environment string      `json:"environment,omitempty"`
	Chat        []uuid.UUID `json:"chat,omitempty"`
}

// Trial is what a test is of. With a Step, that alone is run, and the others' outcomes are those of the run Sample.
type Trial struct {
	Step   string    `json:"step,omitempty"`
	Sample uuid.UUID `json:"sample,omitzero"`
	// SampleIDs has the id that a step had in the sample, where that differs.
	SampleIDs map[string]string `json:"sampleIds,omitempty"`
	// Playbook is the version of a playbook's draft, if that is what is tried.
	Playbook int64 `json:"playbook,omitempty"`
	Case     *Case `json:"case,omitempty"`
}

// Case is nil for a run that is no part of an evaluation.
func (l Lineage) Case() *Case { return cmp.Or(l.Test, &Trial{}).Case }

// origin is the first of the runs that retry one another.
func (l Lineage) origin(own uuid.UUID) uuid.UUID {
	if len(l.Earlier) == 0 {
		return own
	}
	return l.Earlier[len(l.Earlier)-1]
}

func (l Lineage) root(own uuid.UUID) uuid.UUID { return append(slices.Clip(l.Ancestors), own)[0] }

// queued is the state of a run that has not begun.
func (l Lineage) queued() run.State {
	return run.State{Status: run.Queued, Resumed: len(l.Earlier) > 0}
}

// ParentID is uuid.Nil for a run that is no child.
func (l Lineage) ParentID() uuid.UUID {
	if len(l.Ancestors) == 0 {
		return uuid.Nil
	}
	return l.Ancestors[len(l.Ancestors)-1]
}

// RetryOf is uuid.Nil for a run that retries none.
func (l Lineage) RetryOf() uuid.UUID {
	if len(l.Earlier) == 0 {
		return uuid.Nil
	}
	return l.Earlier[0]
}

// definition finds the run's own in its version. If that is broken, there may be only an empty one.
func (l Lineage) definition(version *catalog.Version) *workflow.Definition {
	if def := version.Workflow.Inline(l.Inline); def != nil {
		return def
	}
	return &workflow.Definition{}
}

func (e *Engine) definition(ctx context.Context, tenantID, versionID int64, l Lineage) (*workflow.Definition, error) {
	version, err := e.Catalog.Version(ctx, tenantID, versionID)
	if err != nil {
		return nil, err
	}
	return l.definition(version), nil
}

func decodeRun(lineage, state string) (l Lineage, s run.State, err error) {
	err = errors.Join(decode(lineage, &l), decode(state, &s))
	return l, s, err
}

// decode reads what encode wrote. Empty text stands for the zero value.
func decode(text string, into any) error {
	if text == "" || text == "{}" {
		return nil
	}
	return json.Unmarshal([]byte(text), into)
}

// encode is for our own structs, which always can be.
func encode(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func encodeUnlessZero[T comparable](v T) string {
	if v == *new(T) {
		return ""
	}
	return encode(v)
}
