package run

import (
	"slices"

	"millrace/app/core/workflow"
)

// stop makes the run end early. If it is already stopping, the first reason is kept. Attempts in progress are
// left to finish. So are the steps that always run, unless the stop is final.
func (a *advance) stop(reason Stop) {
	stop := reason
	if a.Stop != nil {
		stop = *a.Stop
		stop.Final = stop.Final || reason.Final
	}
	a.Stop = &stop
	a.Arrived = nil

	var halted []*Visit
	for _, v := range slices.Clone(a.Open) {
		if !v.Halted && (stop.Final || a.step(v).RunWhen != workflow.Always) {
			v = a.copyVisit(v)
			a.halt(v)
			halted = append(halted, v)
		}
	}
	for _, v := range halted {
		if len(v.Tasks) == 0 {
			a.cancel(v, "")
		}
	}
}

// halt lets a visit start no more work: its waits are closed, and its children cancelled.
func (a *advance) halt(v *Visit) {
	v.Halted = true
	for _, t := range slices.Clone(v.Tasks) {
		switch t.Phase {
		case Attempting: // The job is left to finish.
		case Calling:
			a.emit(CancelChild{ID: t.Child})
		default:
			a.stopWaiting(v, t)
			a.dropUndone(v, t)
		}
	}
}

// cancel ends a visit that the run's stop has cut short.
func (a *advance) cancel(v *Visit, lastError string) {
	s := a.end(v, RecordVisit{Status: Cancelled, Error: lastError, Reason: a.Stop.reason()})
	if s != nil {
		a.mark(s, Mark{Status: Cancelled})
	}
}

func (e Cancel) apply(a *advance) bool {
	if a.Stop != nil && a.Stop.Final && !e.Force {
		return false
	}
	a.stop(Stop{Status: Cancelled, Message: "Cancelled by " + e.Actor + ".", Final: true})
	if e.Force {
		a.abortAll("aborted by a forced cancel")
	}
	return true
}

func (e Halt) apply(a *advance) bool {
	a.stop(Stop{Status: Failed, Message: e.Message, Final: true})
	a.abortAll("aborted, because the run failed")
	return true
}

// abortAll ends every open visit at once, without waiting for its jobs or its children.
func (a *advance) abortAll(why string) {
	for _, v := range slices.Clone(a.Open) {
		for _, t := range v.Tasks {
			t.Error = why
			if t.Phase == Calling {
				a.emit(CancelChild{ID: t.Child, Force: true})
			} else {
				a.abort(v, t)
			}
			a.recordCancelled(v, t)
		}
		a.cancel(v, why)
	}
}
