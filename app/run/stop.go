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
		for _, v := range slices.Clone(a.State.Open) {
			v.Error = "aborted by a forced cancel"
			a.abort(v)
			a.end(v, Cancelled, "")
		}
	}
	return true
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
