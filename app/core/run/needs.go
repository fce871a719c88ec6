package run

import (
	"fmt"
	"maps"
	"slices"

	"millrace/app/core/workflow"
)

// Mark is how a step's latest visit ended, as the steps that need it see it.
type Mark struct {
	// Status is Completed also for a failure that continueOnError let pass.
	Status Status `json:"status"`
	Branch string `json:"branch,omitempty"`
	// ByIf is set for a step that its own if skipped.
	ByIf bool `json:"byIf,omitempty"`
	// Refusals lists the approvals whose refusal skipped the step.
	Refusals []string `json:"refusals,omitempty"`
}

// stillNeeding is the steps with needs that an unfinished step can reach.
// Between events, those are exactly the undecided ones, so no list of them is stored.
func (a *advance) stillNeeding() workflow.StepSet {
	alive := a.def.NewSet()
	if a.def.WithNeeds.IsEmpty() {
		return alive
	}
	unfinished := a.openSteps()
	unfinished.AddAll(a.arrivedSteps())
	for s := range a.def.In(unfinished) {
		alive.AddAll(s.Downstream())
	}
	alive.Keep(a.def.WithNeeds)
	return alive
}

// decideNeeds runs or skips each step none of whose needs can run any more, and reports whether there were any.
func (a *advance) decideNeeds() (decided bool) {
	due := slices.Clone(a.undecided)
	due.RemoveAll(a.stillNeeding())
	for s := a.firstOf(due); s != nil; s = a.firstOf(due) {
		decided = true
		if mark, reason := a.verdict(s); reason != "" {
			a.skip(s, mark, reason)
		} else if a.begin(s) {
			due.RemoveAll(s.Downstream())
		} else {
			return true // The run has begun to fail, which changes every verdict.
		}
		due.Remove(s)
		a.undecided.Remove(s)
	}
	return decided
}

// firstOf is the first declared step of a set that follows no other in it.
func (a *advance) firstOf(set workflow.StepSet) *workflow.Step {
	for s := range a.def.In(set) {
		if !s.Upstream().Meets(set) {
			return s
		}
	}
	return nil
}

// verdict gives the reason to skip a step, or "" if it runs.
func (a *advance) verdict(s *workflow.Step) (Mark, string) {
	skipped := Mark{Status: Skipped}
	switch {
	case a.Stop != nil && (a.Stop.Final || s.RunWhen != workflow.Always):
		return skipped, a.Stop.reason()
	case s.ElseOf != "" && !a.Marks[s.ElseOf].ByIf:
		return a.notElse(s.ElseOf, a.Marks[s.ElseOf])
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
		if required && (mark.Status != Completed || need.Branch != "" && mark.Branch != need.Branch) {
			return skipped, a.unmet(need, mark)
		}
	}
	if s.RunWhen == workflow.All || len(s.Needs) == 0 {
		return skipped, ""
	}
	return skipped, a.noneCounts(s, skipped.Refusals)
}

// noneCounts applies runWhen: any. After a refusal, a need that has nothing to do
// with the approval must not let the step through in its place.
func (a *advance) noneCounts(s *workflow.Step, refusals []string) string {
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
func (a *advance) refusalsBehind(need workflow.Need) (approvals []string) {
	mark, visited := a.Marks[need.Step]
	if visited {
		if need.Branch == workflow.True && a.isRefusal(need.Step, mark) {
			return []string{need.Step}
		}
		return mark.Refusals
	}
	for id, mark := range a.Marks {
		if a.isRefusal(id, mark) && a.def.Step(id).Downstream().Has(a.def.Step(need.Step)) {
			approvals = append(approvals, id)
		}
	}
	return approvals
}

// isRefusal is also true of an approval that failed, since nobody granted that either.
func (a *advance) isRefusal(id string, mark Mark) bool {
	s := a.def.Step(id)
	return s != nil && s.Type == workflow.Approval && mark.Status != Skipped && mark.Branch != workflow.True
}

func (a *advance) unmet(need workflow.Need, mark Mark) string {
	source := a.def.Step(need.Step)
	switch {
	case mark.Status == "":
		return fmt.Sprintf("it needs %q, which was never reached", need.Step)
	case mark.Status == Skipped:
		return fmt.Sprintf("it needs %q, which was skipped", need.Step)
	case mark.Status != Completed || mark.Branch == "":
		return fmt.Sprintf("it needs %q, which failed", need.Step)
	default:
		return fmt.Sprintf("it needs %q to be %s, and it was %s", need.Step, source.Type.BranchLabel(need.Branch), source.Type.BranchLabel(mark.Branch))
	}
}

func (a *advance) notElse(source string, mark Mark) (Mark, string) {
	skipped := Mark{Status: Skipped, Refusals: mark.Refusals}
	if mark.Status == Skipped || mark.Status == "" {
		return skipped, fmt.Sprintf("it is the else of %q, whose condition was never tested", source)
	}
	return skipped, fmt.Sprintf("it is the else of %q, which was not skipped", source)
}

// skip records a visit in which nothing was done, not even the test of an if. It follows no route.
func (a *advance) skip(s *workflow.Step, mark Mark, reason string) {
	a.Visits++
	a.emit(RecordVisit{Number: a.Visits, Step: s.ID, Lap: max(a.Laps[s.ID]-1, 0), Status: Skipped, Began: a.now, Reason: reason})
	a.mark(s, mark)
}

// mark lets the steps that depend on s know how it ended.
func (a *advance) mark(s *workflow.Step, mark Mark) {
	a.Marks = with(a.Marks, s.ID, mark)
	for _, dependent := range s.Dependents {
		switch {
		case dependent.Needs != nil:
		case slices.Contains(a.Arrived, dependent.ID): // An earlier turn of a cycle has let it through.
		case mark.ByIf && a.Stop != nil:
			a.skip(dependent, Mark{Status: Skipped}, a.Stop.reason())
		case mark.ByIf:
			a.arrive(dependent.ID)
		default:
			skipped, reason := a.notElse(s.ID, mark)
			a.skip(dependent, skipped, reason)
		}
	}
}

func (a *advance) forgetMarks() {
	maps.DeleteFunc(a.Marks, func(id string, mark Mark) bool {
		s := a.def.Step(id)
		if a.isRefusal(id, mark) {
			return !s.Downstream().Meets(a.undecided)
		}
		return s == nil || !slices.ContainsFunc(s.Dependents, a.undecided.Has)
	})
}
