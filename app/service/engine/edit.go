package engine

import (
	"slices"

	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// A retry uses the workflow's current version. These say how much of the work done under an old one still holds.

// formerID is the id that a step of the newer definition had in the old one.
func formerID(old, newer *workflow.Definition, id string) string {
	if old == newer || old.Step(id) != nil {
		return id
	}
	for from, to := range workflow.Renames(old, newer) {
		if to == id {
			return from
		}
	}
	return id
}

// standsFor reports whether a visit of the step as it was before stands for one of s. What may have
// acted on the world does, even if edited. What only computes is done again if an edit could change it.
func standsFor(old, current *workflow.Definition, before, s *workflow.Step) bool {
	if before == nil || before.Type != s.Type || (before.Foreach == nil) != (s.Foreach == nil) {
		return false
	}
	return !s.Type.Pure || !isEdited(old, s) && !editedAbove(old, current, s)
}

// sameArguments reports whether no edit could have changed the list of s, its child's inputs, or what its agent is asked.
func sameArguments(old, current *workflow.Definition, before, s *workflow.Step) bool {
	differs := func(name string) bool { return !value.Identical(before.Block.Get(name), s.Block.Get(name)) }
	return value.Identical(before.Spec.Get("foreach"), s.Spec.Get("foreach")) && !editedAbove(old, current, s) &&
		!slices.ContainsFunc([]string{"inputs", "with", "prompt", "system", "playbook", "name", "agent", "outputSchema"}, differs)
}

func isEdited(old *workflow.Definition, s *workflow.Step) bool {
	before := old.Step(s.ID)
	return before != s && (before == nil || !value.Identical(before.Spec.Without("name", "position"), s.Spec.Without("name", "position")))
}

func editedAbove(old, current *workflow.Definition, s *workflow.Step) bool {
	if old == current {
		return false
	}
	for earlier := range current.In(s.Upstream()) {
		if isEdited(old, earlier) {
			return true
		}
	}
	return !value.Identical(old.Variables, current.Variables)
}
