package run

import (
	"fmt"
	"maps"
	"slices"

	"millrace/app/core/workflow"
)

// Mark records how a step's latest visit ended, for the steps that need it or are its else.
type Mark struct {
	// Status is Completed also for a failure that continueOnError let pass.
	Status Status `json:"status"`
	Branch string `json:"branch,omitempty"`
	// ByIf is set for a step that its own if skipped.
	ByIf bool `json:"byIf,omitempty"`
	// Refusals lists the approvals whose refusal skipped the step.
	Refusals []string `json:"refusals,omitempty"`
}

// stepsWithPendingNeeds returns the steps with needs that an unfinished step can still reach.
// Between events, those are exactly the undecided steps, so the state needs no list of them.
func (a *advance) stepsWithPendingNeeds() workflow.StepSet {
	pending := a.def.NewSet()
	if a.def.WithNeeds.IsEmpty() {
		return pending
	}
	unfinished := a.openSteps()
	unfinished.AddAll(a.arrivedSteps())
	for s := range a.def.In(unfinished) {
		pending.AddAll(s.Downstream())
	}
	pending.Intersect(a.def.WithNeeds)
	return pending
}

// decideNeeds runs or skips each step none of whose needs can run any more, and reports whether there were any.
func (a *advance) decideNeeds() bool {
	decided := false
	due := slices.Clone(a.undecided)
	due.RemoveAll(a.stepsWithPendingNeeds())
	for s := a.firstInOrder(due); s != nil; s = a.firstInOrder(due) {
		decided = true
		if mark, reason := a.skipReason(s); reason != "" {
			a.skip(s, mark, reason)
		} else {
			if !a.begin(s) {
				return true // The run has begun to fail, so all the steps that are due must be looked at again.
			}
			due.RemoveAll(s.Downstream())
		}
		due.Remove(s)
		a.undecided.Remove(s)
	}
	return decided
}

// firstInOrder returns the first declared step of a set that follows no other step in the set, or nil.
func (a *advance) firstInOrder(set workflow.StepSet) *workflow.Step {
	for s := range a.def.In(set) {
		if !s.Upstream().Intersects(set) {
			return s
		}
	}
	return nil
}

// skipReason returns the mark and the reason with which a step with needs is skipped. The reason is "" if it runs.
func (a *advance) skipReason(s *workflow.Step) (Mark, string) {
	skipped := Mark{Status: Skipped}
	switch {
	case a.Stop != nil && (a.Stop.Final || s.RunWhen != workflow.Always):
		return skipped, a.Stop.reason()
	case s.ElseOf != "" && !a.Marks[s.ElseOf].ByIf:
		return a.skipReasonOfElse(s.ElseOf, a.Marks[s.ElseOf])
	case s.RunWhen == workflow.Always:
		return skipped, ""
	}
	for _, need := range s.Needs {
		skipped.Refusals = append(skipped.Refusals, a.refusalsBehind(need)...)
	}
	slices.Sort(skipped.Refusals)
	skipped.Refusals = slices.Compact(skipped.Refusals)
	for _, need := range s.Needs {
		mark := a.Marks[need.Step]
		required := s.RunWhen == workflow.All || need.Branch != "" || mark.Status == Failed
		met := mark.Status == Completed && (need.Branch == "" || mark.Branch == need.Branch)
		if required && !met {
			return skipped, a.unmetReason(need, mark)
		}
	}
	if s.RunWhen == workflow.All || len(s.Needs) == 0 {
		return skipped, ""
	}
	return skipped, a.skipReasonOfAny(s, skipped.Refusals)
}

// skipReasonOfAny is the reason to skip a step with runWhen: any, or "". After a refusal, only a need that comes
// after the refused approval counts. An unrelated need must not make the step run in spite of the refusal.
func (a *advance) skipReasonOfAny(s *workflow.Step, refusals []string) string {
	for _, need := range s.Needs {
		source := a.def.Step(need.Step)
		unrelated := func(approval string) bool {
			return approval != source.ID && !a.def.Step(approval).Downstream().Has(source)
		}
		if a.Marks[need.Step].Status == Completed && !slices.ContainsFunc(refusals, unrelated) {
			return ""
		}
	}
	if len(refusals) > 0 {
		return fmt.Sprintf("%q was not approved", refusals[0])
	}
	return "none of the steps that it needs completed"
}

// refusalsBehind lists the approvals whose refusal kept a need from being met.
func (a *advance) refusalsBehind(need workflow.Need) []string {
	mark, visited := a.Marks[need.Step]
	if visited {
		if need.Branch == workflow.True && a.isRefusal(need.Step, mark) {
			return []string{need.Step}
		}
		return mark.Refusals
	}
	var approvals []string
	for id, mark := range a.Marks {
		if a.isRefusal(id, mark) && a.def.Step(id).Downstream().Has(a.def.Step(need.Step)) {
			approvals = append(approvals, id)
		}
	}
	return approvals
}

// isRefusal reports whether a mark is that of an approval which was refused. One that failed counts too,
// since nobody granted it either.
func (a *advance) isRefusal(id string, mark Mark) bool {
	s := a.def.Step(id)
	return s != nil && s.Type.WaitsForDecision && mark.Status != Skipped && mark.Branch != workflow.True
}

func (a *advance) unmetReason(need workflow.Need, mark Mark) string {
	switch {
	case mark.Status == "":
		return fmt.Sprintf("it needs %q, which was never reached", need.Step)
	case mark.Status == Skipped:
		return fmt.Sprintf("it needs %q, which was skipped", need.Step)
	case mark.Status != Completed || mark.Branch == "":
		return fmt.Sprintf("it needs %q, which failed", need.Step)
	default:
		label := a.def.Step(need.Step).Type.BranchLabel
		return fmt.Sprintf("it needs %q to be %s, and it was %s", need.Step, label(need.Branch), label(mark.Branch))
	}
}

// skipReasonOfElse is skipReason for the else of a step that its own if did not skip.
func (a *advance) skipReasonOfElse(source string, mark Mark) (Mark, string) {
	skipped := Mark{Status: Skipped, Refusals: mark.Refusals}
	if mark.Status == Skipped || mark.Status == "" {
		return skipped, fmt.Sprintf("it is the else of %q, whose condition was never tested", source)
	}
	return skipped, fmt.Sprintf("it is the else of %q, which was not skipped", source)
}

// skip records a visit in which nothing was done, not even the test of an if. It follows no route.
func (a *advance) skip(s *workflow.Step, mark Mark, reason string) {
	a.Visits++
	a.emit(RecordVisit{
		Number: a.Visits,
		Step:   s.ID,
		Lap:    max(a.Laps[s.ID]-1, 0),
		Status: Skipped,
		Began:  a.now,
		Reason: reason,
	})
	a.mark(s, mark)
}

// mark records how a step ended. It also starts or skips each else of the step that has no needs.
func (a *advance) mark(s *workflow.Step, mark Mark) {
	a.Marks = withEntry(a.Marks, s.ID, mark)
	for _, dependent := range s.Dependents {
		switch {
		case dependent.Needs != nil: // decideNeeds deals with it.
		case slices.Contains(a.Arrived, dependent.ID): // An earlier pass of a cycle has started it already.
		case mark.ByIf && a.Stop != nil:
			a.skip(dependent, Mark{Status: Skipped}, a.Stop.reason())
		case mark.ByIf:
			a.arrive(dependent.ID)
		default:
			skipped, reason := a.skipReasonOfElse(s.ID, mark)
			a.skip(dependent, skipped, reason)
		}
	}
}

// forgetMarks deletes the marks that no undecided step will ask for, which keeps the state small.
func (a *advance) forgetMarks() {
	maps.DeleteFunc(a.Marks, func(id string, mark Mark) bool {
		s := a.def.Step(id)
		if a.isRefusal(id, mark) {
			return !s.Downstream().Intersects(a.undecided)
		}
		return s == nil || !slices.ContainsFunc(s.Dependents, a.undecided.Has)
	})
}
