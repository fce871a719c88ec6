package run

import (
	"cmp"
	"fmt"
	"time"
)

const (
	// MaxRepeats is how often a task's job runs again after a crash without
	// counting. It keeps a step that crashes its server from doing so for ever.
	MaxRepeats    = 5
	maxRetryAfter = time.Hour
)

// dispatch hands a task to a worker.
func (a *advance) dispatch(v *Visit, t Task) {
	v.Tries++
	t.Try = v.Tries
	a.enter(v, t, Attempting, time.Time{})
	a.emit(StartAttempt{Ref: v.ref(t), Step: v.Step, Stage: t.Stage, Host: t.Host})
}

// attempt dispatches the step's own work, which the retry policy counts.
func (a *advance) attempt(v *Visit, t Task) {
	t.Stage, t.Used, t.Attempts, v.Attempts = Work, 0, t.Attempts+1, v.Attempts+1
	a.dispatch(v, t)
}

func (a *advance) enter(v *Visit, t Task, phase Phase, until time.Time) {
	t.Phase, t.Since, t.Until = phase, a.now, until
	v.put(t)
}

func (e Reported) apply(a *advance) bool {
	v, t := a.take(e.Ref, Attempting)
	if v == nil {
		return false
	}
	failure, failed := e.Outcome.(Failure)
	call, _ := e.Outcome.(Call)
	if v.Halted {
		call.Child = Child{} // It will never be started.
	}
	done, _ := e.Outcome.(Done)
	_, moved := e.Outcome.(Moved)
	switch _, pauses := e.Outcome.(Pause); {
	case moved:
	case done.Kept:
		v.Attempts--
	case pauses || call.Begun != nil || e.Outcome == (Yielded{}):
		t.First, t.Used = cmp.Or(t.First, e.Started), t.Used+a.now.Sub(e.Started)
		a.emit(RecordAttempt{Ref: e.Ref, Part: t.Part, Stage: PartialAttempt, Trace: Trace{Started: e.Started}, Queued: t.Since})
	case t.Stage == Work || failed || len(e.Notes) > 0 || e.Input != "":
		a.emit(RecordAttempt{
			Ref: e.Ref, Part: t.Part, Stage: t.Stage, Trace: e.Trace, Queued: t.Since,
			Error: failure.Message, Output: failure.Output, Rejected: failure.Rejected, Child: call.Child.ID,
		})
	}
	t.Error, t.Cause = failure.Message, failure.Cause
	e.Outcome.settle(a, v, t)
	return true
}

func (o Moved) settle(a *advance, v *Visit, t Task) {
	t.Host = o.Host
	Yielded{}.settle(a, v, t)
}

func (o Failure) settle(a *advance, v *Visit, t Task) {
	retry := a.step(v).Retry
	again := o.Transient && (t.Stage == Work || t.Stage == Collect) && t.Attempts < retry.MaxAttempts
	if again && !v.Halted {
		a.wait(v, t, BackingOff, max(retry.Backoff(t.Attempts), min(o.RetryAfter, maxRetryAfter)))
		return
	}
	v.Cut = v.Cut || again
	a.failPart(v, t, o.Output)
}

func (e Interrupted) apply(a *advance) bool {
	v, t := a.take(e.Ref, Attempting)
	if v == nil {
		return false
	}
	t.Error = "the server stopped during this attempt"
	a.abort(v, t)
	switch {
	case t.Stage == Work && !a.step(v).Retry.RetryAfterInterrupt:
		t.Error = "outcome unknown: " + t.Error + ", and the step must not run twice. Check whether it took effect; retry.onInterrupt: retry allows a repeat"
		a.failPart(v, t, "")
	case v.Withholds(t):
		a.abandon(v, t)
	case t.Repeats >= MaxRepeats:
		t.Error = fmt.Sprintf("outcome unknown: the server stopped during %d attempts of this step. Its log may show why", t.Repeats+1)
		a.failPart(v, t, "")
	default:
		t.Repeats++
		a.dispatch(v, t)
	}
	return true
}

// abort gives up on a job whose worker may still be alive.
func (a *advance) abort(v *Visit, t Task) {
	a.emit(AbortAttempt{v.ref(t)})
	if t.Stage == Work {
		a.emit(RecordAttempt{Ref: v.ref(t), Part: t.Part, Stage: t.Stage, Trace: Trace{Started: t.Since}, Queued: t.Since, Error: t.Error})
	}
}

func (e Withdrawn) apply(a *advance) bool {
	v, t := a.take(e.Ref, Attempting)
	if v == nil || !v.Withholds(t) {
		return false
	}
	if t.Stage == Work && t.Repeats == 0 {
		v.Attempts--
		t.Attempts--
	}
	a.abandon(v, t)
	return true
}
