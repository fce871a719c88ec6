package run

import (
	"cmp"
	"fmt"
	"time"
)

const (
	// MaxRepeats is how often a task's job is made again after a crash, without counting as an attempt.
	// It keeps a step that crashes its server from doing so for ever.
	MaxRepeats = 5
	// MaxRetryAfter bounds the wait that the other side can ask for.
	MaxRetryAfter = time.Hour
)

// dispatch hands a task to a worker, as a new job.
func (a *advance) dispatch(v *Visit, t Task) {
	v.Tries++
	t.Try = v.Tries
	a.setPhase(v, t, Attempting, time.Time{})
	a.emit(StartAttempt{Ref: v.ref(t), Step: v.Step, Stage: t.Stage, Host: t.Host})
}

// attempt dispatches a new attempt at the step's own work, which the retry policy counts.
func (a *advance) attempt(v *Visit, t Task) {
	t.Stage = Work
	t.Used = 0
	t.Attempts++
	v.Attempts++
	a.dispatch(v, t)
}

// setPhase stores the task in its visit, in a phase that begins now.
func (a *advance) setPhase(v *Visit, t Task, phase Phase, until time.Time) {
	t.Phase = phase
	t.Since = a.now
	t.Until = until
	v.putTask(t)
}

func (e Reported) apply(a *advance) bool {
	v, t := a.findForUpdate(e.Ref, Attempting)
	if v == nil {
		return false
	}
	failure, failed := e.Outcome.(Failure)
	done, _ := e.Outcome.(Done)
	_, moved := e.Outcome.(Moved)
	switch {
	case moved: // The work has not begun, so there is nothing to record.
	case done.Kept:
		v.Attempts--
	case suspendsAttempt(e.Outcome):
		t.First = cmp.Or(t.First, e.Started)
		t.Used += e.timeUsed(a.now)
		a.emit(RecordAttempt{Ref: e.Ref, Part: t.Part, Stage: PartialAttempt, Trace: Trace{Started: e.Started}, Queued: t.Since})
	case t.Stage == Work || failed || len(e.Notes) > 0 || e.Input != "":
		a.recordAttempt(v, t, e)
	}
	t.Error = failure.Message
	t.Cause = failure.Cause
	e.Outcome.settle(a, v, t)
	return true
}

// suspendsAttempt reports whether an outcome ends only the job, and the same attempt may go on in a later one.
func suspendsAttempt(outcome Outcome) bool {
	switch o := outcome.(type) {
	case Pause, Throttled, Yielded:
		return true
	case Call:
		return o.Begun != nil
	default:
		return false
	}
}

func (a *advance) recordAttempt(v *Visit, t Task, e Reported) {
	failure, _ := e.Outcome.(Failure)
	record := RecordAttempt{
		Ref:      e.Ref,
		Part:     t.Part,
		Stage:    t.Stage,
		Trace:    e.Trace,
		Queued:   t.Since,
		Error:    failure.Message,
		Output:   failure.Output,
		Rejected: failure.Rejected,
	}
	if call, ok := e.Outcome.(Call); ok && !v.Halted { // A halted visit never starts the child.
		record.Child = call.Child.ID
	}
	a.emit(record)
}

func (o Moved) settle(a *advance, v *Visit, t Task) {
	t.Host = o.Host
	a.dispatchUnlessHalted(v, t)
}

func (Yielded) settle(a *advance, v *Visit, t Task) {
	a.dispatchUnlessHalted(v, t)
}

func (a *advance) dispatchUnlessHalted(v *Visit, t Task) {
	if v.Halted {
		a.abandon(v, t)
		return
	}
	a.dispatch(v, t)
}

func (o Failure) settle(a *advance, v *Visit, t Task) {
	retry := a.step(v).Retry
	mayRetry := o.Transient && (t.Stage == Work || t.Stage == Collect) && t.Attempts < retry.MaxAttempts
	if mayRetry && !v.Halted {
		a.wait(v, t, BackingOff, max(retry.Backoff(t.Attempts), min(o.RetryAfter, MaxRetryAfter)))
		return
	}
	if mayRetry {
		v.LeftUndone = true
	}
	a.failPart(v, t, o.Output)
}

func (e Interrupted) apply(a *advance) bool {
	v, t := a.findForUpdate(e.Ref, Attempting)
	if v == nil {
		return false
	}
	t.Error = "the server stopped during this attempt"
	a.abort(v, t)
	switch {
	case t.Stage == Work && !a.step(v).Retry.RetryAfterInterrupt:
		t.Error = "outcome unknown: " + t.Error + ", and the step must not run twice. " +
			"Check whether it took effect; retry.onInterrupt: retry allows a repeat"
		a.failPart(v, t, "")
	case v.MustWithdraw(t):
		a.abandon(v, t)
	case t.Repeats >= MaxRepeats:
		const message = "outcome unknown: the server stopped during %d attempts of this step. Its log may show why"
		t.Error = fmt.Sprintf(message, t.Repeats+1)
		a.failPart(v, t, "")
	default:
		t.Repeats++
		a.dispatch(v, t)
	}
	return true
}

// abort gives up on a job whose worker may still be alive.
func (a *advance) abort(v *Visit, t Task) {
	ref := v.ref(t)
	a.emit(AbortAttempt{Ref: ref})
	if t.Stage == Work {
		trace := Trace{Started: t.Since}
		a.emit(RecordAttempt{Ref: ref, Part: t.Part, Stage: Work, Trace: trace, Queued: t.Since, Error: t.Error})
	}
}

func (e Withdrawn) apply(a *advance) bool {
	v, t := a.findForUpdate(e.Ref, Attempting)
	if v == nil || !v.MustWithdraw(t) {
		return false
	}
	if t.Stage == Work && t.Repeats == 0 { // The attempt was counted when it was dispatched, but has never begun.
		v.Attempts--
		t.Attempts--
	}
	a.abandon(v, t)
	return true
}
