package run

import (
	"fmt"
	"time"

	"millrace/app/value"
	"millrace/app/workflow"
)

// wait parks a visit on a timer, and reports whether it did: a run that is stopping waits for nothing.
func (a *advance) wait(v Visit, phase Phase, d time.Duration) bool {
	if a.State.Stop != nil {
		a.end(v, Cancelled, "")
		return false
	}
	until := a.now.Add(d).Round(time.Microsecond)
	a.enter(v, phase, until)
	a.emit(SetTimer{Ref: v.Ref(), At: until})
	return true
}

func (o Sleep) settle(a *advance, v Visit) {
	v.Output, v.Error = o.Output, ""
	a.wait(v, Sleeping, o.For)
}

func (o Ask) settle(a *advance, v Visit) {
	v.Error = ""
	if a.wait(v, Asking, o.Timeout) {
		a.emit(OpenApproval{Ref: v.Ref(), Step: v.Step, Message: o.Message, Expires: a.now.Add(o.Timeout)})
	}
}

// stopWaiting takes back whatever a waiting visit has outstanding.
func (a *advance) stopWaiting(v Visit) {
	a.emit(ClearTimer{Ref: v.Ref(), At: v.Until})
	if v.Phase == Asking {
		a.emit(CloseApproval{v.Ref()})
	}
}

func (e TimerFired) apply(a *advance) bool {
	v, ok := a.State.Find(e.Ref, BackingOff, Sleeping, Asking)
	switch {
	case !ok:
	case v.Phase == BackingOff:
		a.attempt(v)
	case v.Phase == Sleeping:
		a.complete(v, v.Output, workflow.Next)
	default:
		a.expire(v)
	}
	return ok
}

func (a *advance) expire(v Visit) {
	a.emit(CloseApproval{v.Ref()})
	policy := a.def.Step(v.Step).Block.Text("onTimeout")
	approved := policy == "approve"
	output := value.Encode(value.NewObject("approved", approved, "note", "", "actor", "", "reason", "timeout"))
	if policy == "fail" {
		a.fail(v, fmt.Sprintf("nobody decided before the approval's timeout of %s", v.Until.Sub(v.Since)), output)
		return
	}
	a.complete(v, output, Branch(approved))
}

// A decision after the deadline is too late even if the timer, delayed by an outage, has yet to fire.
func (e Decided) apply(a *advance) bool {
	v, ok := a.State.Find(e.Ref, Asking)
	if !ok || a.now.After(v.Until) {
		return false
	}
	a.stopWaiting(v)
	a.complete(v, value.Encode(value.NewObject("approved", e.Approved, "note", e.Note, "actor", e.Actor)), Branch(e.Approved))
	return true
}

// Branch is the port that a condition or an approval leaves by.
func Branch(holds bool) workflow.Port {
	if holds {
		return workflow.IfTrue
	}
	return workflow.IfFalse
}
