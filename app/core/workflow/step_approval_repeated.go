package workflow

import (
	"slices"

	"millrace/app/core/template"
	"millrace/app/core/value"
)

// A repeated approval is true if all of its answers were granted. A plain next or need means true too, unless the
// workflow deals with the single answers itself, by reading them in a later step.

// allGranted takes the output of one approval, or a list of them.
func allGranted(output any) bool {
	if list, isList := output.([]any); isList {
		return !slices.ContainsFunc(list, func(item any) bool { return !allGranted(item) })
	}
	approved, _ := value.Child(output, "approved")
	return approved == true
}

func (s *Step) isRepeatedApproval() bool { return s.Type == Approval && s.Repeats() }

// noteReader records that a step reads the output of source.
func (c *compiler) noteReader(source, reader *Step) {
	if !source.isRepeatedApproval() || reader == source || reader == c.def.Result {
		return
	}
	if source.readers == nil {
		source.readers = c.def.NewSet()
	}
	source.readers.Add(reader)
}

// linkRepeatedApprovals decides which plain links a refusal passes. The readers must be known by then.
func (c *compiler) linkRepeatedApprovals() {
	for _, s := range c.def.Steps {
		if !s.isRepeatedApproval() {
			continue
		}
		if s.Loop != nil && s.Loop.Until != nil {
			s.Loop.AsksUntilAnswer = slices.ContainsFunc(s.Loop.Until.Refs, readsAnswer)
		}
		if s.Targets(IfTrue, "") == nil && s.Targets(IfFalse, "") == nil {
			for _, id := range s.Targets(Next, "") {
				if next := c.def.byID[id]; next != nil && s.isReadOnPathOf(next) {
					s.afterRefusal = append(s.afterRefusal, id)
					c.warnIfUnguarded(s, next)
				}
			}
		}
		for _, dependent := range s.Dependents {
			if !s.isReadOnPathOf(dependent) {
				dependent.needGranted(s)
			} else if slices.Contains(dependent.Needs, Need{Step: s.ID}) {
				c.warnIfUnguarded(s, dependent)
			}
		}
	}
}

// warnIfUnguarded points out a step that a refusal reaches, and that acts before any step has read the answers.
func (c *compiler) warnIfUnguarded(approval, next *Step) {
	if next.HasSideEffects() && !approval.readers.Has(next) && !approval.readers.Meets(next.Upstream()) {
		c.Warnf(c.paths[next], "runs even if %q is refused, because a later step reads its answers; "+
			"to run it only when all are granted, lead to it by ifTrue, or need the branch true", approval.ID)
	}
}

func readsAnswer(ref template.Ref) bool {
	return slices.Equal(ref.Path, []string{"output", "approved"})
}

// isReadOnPathOf reports whether the approval's output is read by a step, before it or after it.
// A reader on a parallel path doesn't count: it can't hold that step back.
func (s *Step) isReadOnPathOf(later *Step) bool {
	if s.readers == nil {
		return false
	}
	return s.readers.Has(later) || s.readers.Meets(later.Downstream()) || s.readers.Meets(later.Upstream())
}

// needGranted turns a plain need on an approval into a need for its being granted, unless another names its branch.
func (s *Step) needGranted(approval *Step) {
	if slices.ContainsFunc(s.Needs, func(n Need) bool { return n.Step == approval.ID && n.Branch != "" }) {
		return
	}
	if i := slices.Index(s.Needs, Need{Step: approval.ID}); i >= 0 {
		s.Needs[i].Branch = True
	}
}
