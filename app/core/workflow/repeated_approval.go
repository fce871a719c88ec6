package workflow

import (
	"slices"

	"millrace/app/core/template"
	"millrace/app/core/value"
)

// An approval with foreach or loop has many answers, and its branch is True only if all of them were granted.
// A next or a need that names no branch is normally followed only on True. The exception is a workflow that deals
// with the single answers itself, by reading them in a later step: there, such a link is followed on a refusal too.

// allGranted reports whether the output of an approval, or each output in a list, says that it was granted.
func allGranted(output any) bool {
	if list, isList := output.([]any); isList {
		return !slices.ContainsFunc(list, func(item any) bool { return !allGranted(item) })
	}
	approved, _ := value.Child(output, "approved")
	return approved == true
}

func (s *Step) isRepeatedApproval() bool { return s.Type.WaitsForDecision && s.Repeats() }

// noteAnswerReader records that a step reads the output of source, if source is a repeated approval.
func (c *compiler) noteAnswerReader(source, reader *Step) {
	if !source.isRepeatedApproval() || reader == source || reader == c.def.Result {
		return
	}
	if source.answerReaders == nil {
		source.answerReaders = c.def.NewSet()
	}
	source.answerReaders.Add(reader)
}

// linkRepeatedApprovals decides which links are followed after a refusal. The references must have been checked.
func (c *compiler) linkRepeatedApprovals() {
	for _, s := range c.def.Steps {
		if !s.isRepeatedApproval() {
			continue
		}
		if s.Loop != nil && s.Loop.Until != nil {
			s.Loop.AsksUntilAnswer = slices.ContainsFunc(s.Loop.Until.Refs, readsAnswer)
		}
		c.linkNextOfApproval(s)
		c.linkDependentsOfApproval(s)
	}
}

func (c *compiler) linkNextOfApproval(approval *Step) {
	if approval.Targets(IfTrue, "") != nil || approval.Targets(IfFalse, "") != nil {
		return
	}
	for _, id := range approval.Targets(Next, "") {
		next := c.def.byID[id]
		if next != nil && approval.isReadOnPathOf(next) {
			approval.afterRefusal = append(approval.afterRefusal, id)
			c.warnIfActsOnRefusal(approval, next)
		}
	}
}

func (c *compiler) linkDependentsOfApproval(approval *Step) {
	for _, dependent := range approval.Dependents {
		if !approval.isReadOnPathOf(dependent) {
			dependent.requireGrant(approval)
		} else if slices.Contains(dependent.Needs, Need{Step: approval.ID}) {
			c.warnIfActsOnRefusal(approval, dependent)
		}
	}
}

// warnIfActsOnRefusal warns of a step that runs after a refusal, and has side effects before any step reads the answers.
func (c *compiler) warnIfActsOnRefusal(approval, next *Step) {
	readers := approval.answerReaders
	if next.HasSideEffects() && !readers.Has(next) && !readers.Intersects(next.Upstream()) {
		c.Warnf(c.paths[next], "runs even if %q is refused, because a later step reads its answers; "+
			"to run it only when all are granted, lead to it by ifTrue, or need the branch true", approval.ID)
	}
}

func readsAnswer(ref template.Ref) bool {
	return slices.Equal(ref.Path, []string{"output", "approved"})
}

// isReadOnPathOf reports whether the approval's output is read by the later step, or by a step before or after that one.
// A reader on a parallel path doesn't count, because it can't keep the later step from running.
func (s *Step) isReadOnPathOf(later *Step) bool {
	readers := s.answerReaders
	if readers == nil {
		return false
	}
	return readers.Has(later) || readers.Intersects(later.Downstream()) || readers.Intersects(later.Upstream())
}

// requireGrant gives the step's need on an approval the branch True, unless one of its needs names a branch already.
func (s *Step) requireGrant(approval *Step) {
	if slices.ContainsFunc(s.Needs, func(n Need) bool { return n.Step == approval.ID && n.Branch != "" }) {
		return
	}
	if i := slices.Index(s.Needs, Need{Step: approval.ID}); i >= 0 {
		s.Needs[i].Branch = True
	}
}
