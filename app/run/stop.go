package run

import "slices"

// stop binds the run to end early. Waits are closed, and attempts in progress
// are left to finish. The first reason stands.
func (a *advance) stop(reason Stop) {
	if a.State.Stop == nil {
		a.State.Stop = &reason
	}
	for _, v := range slices.Clone(a.State.Open) {
		if v.Phase != Attempting {
			a.stopWaiting(v)
			a.end(v, Cancelled, "")
		}
	}
}

func (e Cancel) apply(a *advance) bool {
	if a.State.Stop != nil && !e.Force {
		return false
	}
	a.stop(Stop{Status: Cancelled, Message: "Cancelled by " + e.Actor + "."})
	if e.Force {
		a.abortAll("aborted by a forced cancel")
	}
	return true
}

func (e Halt) apply(a *advance) bool {
	a.stop(Stop{Status: Failed, Message: e.Message})
	a.abortAll("aborted, because the run failed")
	return true
}

func (a *advance) abortAll(why string) {
	for _, v := range slices.Clone(a.State.Open) {
		v.Error = why
		a.abort(v)
		a.end(v, Cancelled, "")
	}
}

func (e Withdrawn) apply(a *advance) bool {
	v, ok := a.State.Find(e.Ref, Attempting)
	if !ok || a.State.Stop == nil {
		return false
	}
	v.Try--
	a.end(v, Cancelled, "")
	return true
}
