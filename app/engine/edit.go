package engine

import (
	"slices"

	"millrace/app/value"
	"millrace/app/workflow"
)

// A retry uses the workflow's current version. These say how much of the work done under an old one still holds.

// standsFor reports whether a visit under the old definition stands for one of s. What may have
// acted on the world does, even if edited. What only computes is done again if an edit could change it.
func standsFor(old, current *workflow.Definition, s *workflow.Step) bool {
	before := old.Step(s.ID)
	if before == nil || before.Type != s.Type || (before.Foreach == nil) != (s.Foreach == nil) || (before.Loop == nil) != (s.Loop == nil) {
		return false
	}
	return !s.Type.Pure || !isEdited(old, s) && !editedAbove(old, current, s)
}

// sameArguments reports whether no edit could have changed the list of s, its child's inputs, or what its agent is asked.
func sameArguments(old, current *workflow.Definition, s *workflow.Step) bool {
	before := old.Step(s.ID)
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
