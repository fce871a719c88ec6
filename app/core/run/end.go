package run

import (
	"slices"
	"strings"

	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// end closes a visit and records it. It returns the step, or nil if nothing can follow from it.
func (a *advance) end(v *Visit, record RecordVisit) *workflow.Step {
	a.Open = slices.DeleteFunc(a.Open, func(open *Visit) bool { return open == v })
	if v.IsResult() {
		return nil
	}
	record.Number, record.Step, record.Lap, record.Began = v.Number, v.Step, v.Lap, v.Began
	record.Attempts, record.Items, record.FailedItems, record.Usage = v.Attempts, v.Items, v.Failures, v.Usage
	record.Cleanup = v.Cleanup && record.Cause != CauseKept
	a.emit(record)
	return a.step(v)
}

func (a *advance) complete(v *Visit, record RecordVisit) {
	record.Status, record.Keep = Completed, true
	s := a.end(v, record)
	if s == nil {
		a.result, a.rendered = record.Output, true
		return
	}
	a.noteEnd(s, v.Number)
	a.mark(s, Mark{Status: Completed, Branch: record.Branch})
	a.arrive(s.After(record.Branch)...)
}

// noteEnd keeps only the ends that may yet give the run's result, so that a wide run has few.
func (a *advance) noteEnd(s *workflow.Step, visit int) {
	// Whatever follows the winner follows the loser too, and where neither is followed, the later declared wins.
	beats := func(winner, loser *workflow.Step) bool {
		return winner.Index > loser.Index && loser.Downstream().HasAll(winner.Downstream())
	}
	a.Ends = slices.DeleteFunc(a.Ends, func(e End) bool {
		other := a.def.Steps[e.Index]
		return other == s || s.Upstream().Has(other) || beats(s, other)
	})
	if !slices.ContainsFunc(a.Ends, func(e End) bool { return beats(a.def.Steps[e.Index], s) }) {
		a.Ends = append(a.Ends, End{s.Index, visit})
	}
}

// fail ends a visit that has no attempt left.
func (a *advance) fail(v *Visit, record RecordVisit) {
	s := a.step(v)
	handlers := s.Targets(workflow.OnError, "")
	continues := s.PassesFailure() && record.Cause.Forgivable()
	if continues && record.Cause != CauseKept {
		record.Output = withError(record.Output, record.Error)
	}
	// A failure that was dealt with is part of the way the run went, so a retry goes the same way.
	record.Status, record.Keep = Failed, s.Handles(record.Cause.Forgivable()) && a.Stop == nil
	a.end(v, record)
	switch {
	case v.IsResult():
		a.stop(Stop{Status: Failed, Message: "The run's result could not be rendered: " + record.Error})
	case continues:
		a.mark(s, Mark{Status: Completed})
		a.passBy(s)
	case handlers != nil:
		a.mark(s, Mark{Status: Failed})
		a.arrive(handlers...)
	default:
		a.stop(Stop{Status: Failed, Step: v.Step, Message: record.Error, Cause: record.Cause})
		a.mark(s, Mark{Status: Failed})
	}
}

// passBy goes on past a step that decided nothing. A gate that decided nothing stays shut.
func (a *advance) passBy(s *workflow.Step) {
	if !s.IsGate() {
		a.arrive(s.Targets(workflow.Next, "")...)
	}
}

func (Skip) settle(a *advance, v *Visit, _ Task) {
	condition := strings.TrimSpace(value.Text(a.step(v).Spec.Get("if")))
	reason := "its condition was false: " + value.Shorten(value.Printable(condition), 200)
	s := a.end(v, RecordVisit{Status: Skipped, Cause: CauseFalseIf, Reason: reason})
	a.mark(s, Mark{Status: Skipped, ByIf: true})
	a.passBy(s)
}

func (o Kept) settle(a *advance, v *Visit, _ Task) {
	v.Items, v.Failures = o.Items, o.FailedItems
	record := RecordVisit{Output: o.Output, Stored: o.Stored, Branch: o.Branch, Error: o.Error}
	record.Cause, record.Reason = CauseKept, "kept from the earlier run"
	if o.Mocked {
		record.Cause, record.Reason = CauseMocked, "mocked"
	}
	if o.Error != "" {
		a.fail(v, record)
	} else {
		a.complete(v, record)
	}
}

// withError adds a member to an object without parsing it, since that may be megabytes.
func withError(output value.JSON, message string) value.JSON {
	member := value.Encode(value.NewObject("error", message))
	if !strings.HasPrefix(string(output), `{"`) {
		return member
	}
	return output[:len(output)-1] + "," + member[1:]
}
