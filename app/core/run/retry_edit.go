package run

import (
	"slices"

	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// Edit is the difference between the definition that an earlier run followed and the one that its retry follows.
// Its methods say how much of the earlier work still holds.
type Edit struct {
	Old, New *workflow.Definition
}

// OldID returns the id that a step of the new definition had in the old one.
func (e Edit) OldID(id string) string {
	if e.Old == e.New || e.Old.Step(id) != nil {
		return id
	}
	for from, to := range workflow.Renames(e.Old, e.New) {
		if to == id {
			return from
		}
	}
	return id
}

// KeepsVisits reports whether a visit of the step as it was before counts as a visit of s. Work that may have
// acted on the outside counts even if it was edited. Work that only computes is done again if an edit could change it.
func (e Edit) KeepsVisits(before, s *workflow.Step) bool {
	if before == nil || before.Type != s.Type {
		return false
	}
	if (before.Foreach == nil) != (s.Foreach == nil) {
		return false
	}
	if !s.Type.Pure {
		return true
	}
	return !e.changes(s) && !e.changesUpstream(s)
}

// KeepsArguments reports whether the edit can't have changed the list of s, its child's inputs, or what its agent is asked.
func (e Edit) KeepsArguments(before, s *workflow.Step) bool {
	if !value.Identical(before.Spec.Get("foreach"), s.Spec.Get("foreach")) || e.changesUpstream(s) {
		return false
	}
	return !slices.ContainsFunc(s.Type.ArgumentFields, func(name string) bool {
		return !value.Identical(before.Block.Get(name), s.Block.Get(name))
	})
}

func (e Edit) changes(s *workflow.Step) bool {
	before := e.Old.Step(s.ID)
	if before == s {
		return false
	}
	if before == nil {
		return true
	}
	return !value.Identical(before.Spec.Without("name", "position"), s.Spec.Without("name", "position"))
}

// changesUpstream reports whether the edit touches the variables, or any step that comes before s.
func (e Edit) changesUpstream(s *workflow.Step) bool {
	if e.Old == e.New {
		return false
	}
	for earlier := range e.New.In(s.Upstream()) {
		if e.changes(earlier) {
			return true
		}
	}
	return !value.Identical(e.Old.Variables, e.New.Variables)
}
