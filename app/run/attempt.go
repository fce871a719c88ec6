package run

import (
	"fmt"
	"time"
)

const (
	// MaxRepeats is how often a visit's attempts run again after a crash without
	// counting. It keeps a step that crashes its server from doing so for ever.
	MaxRepeats    = 5
	maxRetryAfter = time.Hour
)

func (a *advance) attempt(v Visit) {
	v.Try++
	a.enter(v, Attempting, time.Time{})
	a.emit(StartAttempt{Ref: v.Ref(), Step: v.Step})
}

func (e Reported) apply(a *advance) bool {
	v, ok := a.State.Find(e.Ref, Attempting)
	if ok {
		failure, _ := e.Outcome.(Failure)
		a.emit(RecordAttempt{Ref: e.Ref, Trace: e.Trace, Queued: v.Since, Error: failure.Message, Output: failure.Output})
		e.Outcome.settle(a, v)
	}
	return ok
}

func (o Done) settle(a *advance, v Visit) { a.complete(v, o.Output, o.Port) }

func (o Failure) settle(a *advance, v Visit) {
	retry := a.def.Step(v.Step).Retry
	if !o.Transient || v.Attempts() >= retry.MaxAttempts || a.State.Stop != nil {
		a.fail(v, o.Message, o.Output)
		return
	}
	v.Error = o.Message
	a.wait(v, BackingOff, max(retry.Backoff(v.Attempts()), min(o.RetryAfter, maxRetryAfter)))
}

func (e Interrupted) apply(a *advance) bool {
	v, ok := a.State.Find(e.Ref, Attempting)
	if !ok {
		return false
	}
	v.Error = "the server stopped during this attempt"
	a.abort(v)
	switch {
	case !a.def.Step(v.Step).Retry.RetryAfterInterrupt:
		a.fail(v, "outcome unknown: "+v.Error+", and the step must not run twice. Check whether it took effect; retry.onInterrupt: retry allows a repeat", "")
	case a.State.Stop != nil:
		a.end(v, Cancelled, "")
	case v.Repeats >= MaxRepeats:
		a.fail(v, fmt.Sprintf("outcome unknown: the server stopped during %d attempts of this step. Its log may show why", v.Repeats+1), "")
	default:
		v.Repeats++
		a.attempt(v)
	}
	return true
}

// abort gives up on an attempt whose worker may still be alive.
func (a *advance) abort(v Visit) {
	a.emit(AbortAttempt{v.Ref()})
	a.emit(RecordAttempt{Ref: v.Ref(), Trace: Trace{Started: v.Since}, Queued: v.Since, Error: v.Error})
}
