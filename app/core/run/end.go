package run

import (
	"slices"
	"strings"

	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// end closes a visit and records it. It returns the visit's step, or nil for the visit that renders the run's
// result, which is not recorded and has no steps after it.
func (a *advance) end(v *Visit, record RecordVisit) *workflow.Step {
	a.Open = slices.DeleteFunc(a.Open, func(open *Visit) bool { return open == v })
	if v.IsResult() {
		return nil
	}
	record.Number = v.Number
	record.Step = v.Step
	record.Lap = v.Lap
	record.Began = v.Began
	record.Attempts = v.Attempts
	record.Items = v.Items
	record.FailedItems = v.Failures
	record.Usage = v.Usage
	record.Cleanup = v.Cleanup && record.Cause != CauseKept
	a.emit(record)
	return a.step(v)
}

// complete ends a visit that has succeeded, and follows its routes.
func (a *advance) complete(v *Visit, record RecordVisit) {
	record.Status = Completed
	record.Keep = true
	if a.step(v).Type.Responds && a.Reply.Visit == 0 {
		a.Reply = Reply{Visit: v.Number, Bytes: len(record.Output)}
		record.IsReply = true
	}
	s := a.end(v, record)
	if s == nil {
		a.result = record.Output
		a.resultRendered = true
		return
	}
	a.noteEnd(s, v.Number)
	a.mark(s, Mark{Status: Completed, Branch: record.Branch})
	a.arrive(s.After(record.Branch)...)
}

// noteEnd adds a completed visit to Ends. It keeps only the ends that may yet give the run's result, so that
// even a wide run has few.
func (a *advance) noteEnd(s *workflow.Step, visit int) {
	// The loser can never give the result: any step that follows the winner follows the loser too, and if
	// neither is followed, the step that was declared later wins.
	beats := func(winner, loser *workflow.Step) bool {
		return winner.Index > loser.Index && loser.Downstream().HasAll(winner.Downstream())
	}
	a.Ends = slices.DeleteFunc(a.Ends, func(e End) bool {
		other := a.def.Steps[e.Index]
		return other == s || s.Upstream().Has(other) || beats(s, other)
	})
	if !slices.ContainsFunc(a.Ends, func(e End) bool { return beats(a.def.Steps[e.Index], s) }) {
		a.Ends = append(a.Ends, End{Index: s.Index, Visit: visit})
	}
}

// fail ends a visit that has no attempt left. The run goes on if the step handles the failure, and fails otherwise.
func (a *advance) fail(v *Visit, record RecordVisit) {
	s := a.step(v)
	handlers := s.Targets(workflow.OnError, "")
	continues := s.ContinuesOnFailure() && record.Cause.Forgivable()
	if continues && record.Cause != CauseKept {
		record.Output = withError(record.Output, record.Error)
	}
	record.Status = Failed
	// A failure that was handled is part of the way that the run went, so a retry of the run keeps it.
	record.Keep = s.Handles(record.Cause.Forgivable()) && a.Stop == nil
	a.end(v, record)
	switch {
	case v.IsResult():
		a.stop(Stop{Status: Failed, Message: "The run's result could not be rendered: " + record.Error})
	case continues:
		a.mark(s, Mark{Status: Completed})
		a.goOnWithoutBranch(s)
	case handlers != nil:
		a.mark(s, Mark{Status: Failed})
		a.arrive(handlers...)
	default:
		a.stop(Stop{Status: Failed, Step: v.Step, Message: record.Error, Cause: record.Cause})
		a.mark(s, Mark{Status: Failed})
	}
}

// goOnWithoutBranch follows next after a step that was skipped, or that failed with continueOnError.
// If that step is a condition, a switch or an approval, it has decided nothing, so the steps after it don't run.
func (a *advance) goOnWithoutBranch(s *workflow.Step) {
	if !s.IsBranching() {
		a.arrive(s.Targets(workflow.Next, "")...)
	}
}

func (Skip) settle(a *advance, v *Visit, _ Task) {
	condition := strings.TrimSpace(value.Text(a.step(v).Spec.Get("if")))
	reason := "its condition was false: " + value.Shorten(value.Printable(condition), 200)
	s := a.end(v, RecordVisit{Status: Skipped, Cause: CauseFalseIf, Reason: reason})
	a.mark(s, Mark{Status: Skipped, ByIf: true})
	a.goOnWithoutBranch(s)
}

func (o Kept) settle(a *advance, v *Visit, _ Task) {
	v.Items = o.Items
	v.Failures = o.FailedItems
	record := RecordVisit{
		Output: o.Output,
		Stored: o.Stored,
		Branch: o.Branch,
		Error:  o.Error,
		Cause:  CauseKept,
		Reason: "kept from the earlier run",
	}
	if o.Mocked {
		record.Cause = CauseMocked
		record.Reason = "mocked"
	}
	if o.Error != "" {
		a.fail(v, record)
		return
	}
	a.complete(v, record)
}

// withError adds the member "error" to an output. It doesn't parse the output, which may be megabytes long.
// An output that is no object is replaced.
func withError(output value.JSON, message string) value.JSON {
	errorObject := value.Encode(value.NewObject("error", message))
	if !strings.HasPrefix(string(output), `{"`) {
		return errorObject
	}
	return output[:len(output)-1] + "," + errorObject[1:]
}
