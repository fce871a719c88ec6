package run

import (
	"fmt"
	"slices"
	"time"
)

// wait puts a task on a timer, and reports whether it did. In a halted visit, it abandons the task instead.
func (a *advance) wait(v *Visit, t Task, phase Phase, d time.Duration) bool {
	if v.Halted {
		a.abandon(v, t)
		return false
	}
	until := a.now.Add(d).Round(time.Microsecond)
	a.setPhase(v, t, phase, until)
	a.emit(SetTimer{Ref: v.ref(t), At: until})
	return true
}

func (o Sleep) settle(a *advance, v *Visit, t Task) {
	t.Output = o.Output
	a.wait(v, t, Sleeping, o.For)
}

func (o Ask) settle(a *advance, v *Visit, t Task) {
	t.Output = o.Values
	a.ask(v, t, o.Timeout, o.Question)
}

func (o Pause) settle(a *advance, v *Visit, t Task) {
	t.Paused = true
	if t.TimeoutError != "" { // The job that looked once more for a callback has found none.
		t.Error = t.TimeoutError
		a.failPart(v, t, "")
		return
	}
	a.ask(v, t, o.Timeout, o.Questions...)
}

// ask makes a task wait for the answers to some questions, and opens an approval for each that a person answers.
func (a *advance) ask(v *Visit, t Task, timeout time.Duration, questions ...Question) {
	t.Unanswered = nil
	for _, q := range questions {
		t.Unanswered = append(t.Unanswered, q.Key)
	}
	if !a.wait(v, t, Asking, timeout) {
		return
	}
	for _, q := range questions {
		if q.Key != CallbackKey {
			a.emit(OpenApproval{Ref: v.ref(t), Part: t.Part, Question: q, Step: v.Step, Expires: a.now.Add(timeout)})
		}
	}
}

// stopWaiting takes a task out of its line, or else clears its timer and closes its open approvals.
func (a *advance) stopWaiting(v *Visit, t Task) {
	if t.Phase == InLine {
		a.emit(LeaveLine{Ref: v.ref(t), Part: t.Part})
		return
	}
	a.emit(ClearTimer{Ref: v.ref(t), At: t.Until})
	a.closeApprovals(v, t)
}

func (a *advance) closeApprovals(v *Visit, t Task) {
	for _, key := range t.Unanswered {
		a.emit(CloseApproval{Ref: v.ref(t), Key: key})
	}
}

func (e TimerFired) apply(a *advance) bool {
	if e.Ref == Deadline && !a.Deadline.IsZero() {
		a.Deadline = time.Time{}
		const message = "The run reached its timeout of %s. Raise it in the workflow's settings if runs need longer."
		return Halt{Message: fmt.Sprintf(message, a.def.Timeout)}.apply(a)
	}
	v, t := a.findForUpdate(e.Ref, BackingOff, Pausing, Sleeping, Asking, InLine)
	if v == nil {
		return false
	}
	switch {
	case t.Phase == InLine:
		t.Throttle = Throttle{}
		a.dispatch(v, t)
	case t.Phase == Sleeping:
		Done{Output: t.Output}.settle(a, v, t)
	case t.Phase == Asking && t.AwaitsCallback():
		a.expireCallback(v, t)
	case t.Phase == Asking:
		a.expireApprovals(v, t)
	default:
		a.attempt(v, t)
	}
	return true
}

// expireCallback dispatches the task once more before it fails. A callback may have been stored in time, just
// before an outage, without the run having been told.
func (a *advance) expireCallback(v *Visit, t Task) {
	a.closeApprovals(v, t)
	t.Unanswered = nil
	t.TimeoutError = fmt.Sprintf("no callback came before the wait's timeout of %s", t.Until.Sub(t.Since))
	a.dispatch(v, t)
}

// expireApprovals ends a task whose questions nobody has answered in time. An approval step follows its onTimeout.
func (a *advance) expireApprovals(v *Visit, t Task) {
	a.closeApprovals(v, t)
	answer := Answer{Values: t.Output}
	t.Unanswered = nil
	t.Output = ""
	t.Error = fmt.Sprintf("nobody decided before the approval's timeout of %s", t.Until.Sub(t.Since))
	if t.Paused {
		a.failPart(v, t, "")
		return
	}
	onTimeout := a.step(v).Block.Text("onTimeout")
	answer.Approved = onTimeout == "approve"
	done := answer.Done("reason", "timeout")
	if onTimeout == "fail" {
		a.failPart(v, t, done.Output)
		return
	}
	t.Error = ""
	done.settle(a, v, t)
}

func (e Decided) apply(a *advance) bool {
	v, t := a.findForUpdate(e.Ref, Asking)
	if v == nil || !slices.Contains(t.Unanswered, e.Key) {
		return false
	}
	if a.now.After(t.Until) { // It is too late, even if an outage has kept the timer from firing.
		return false
	}
	a.emit(CloseApproval{Ref: v.ref(t), Key: e.Key, Answer: &e.Answer})
	t.Unanswered = slices.DeleteFunc(slices.Clone(t.Unanswered), func(key string) bool { return key == e.Key })
	if len(t.Unanswered) > 0 {
		v.putTask(t)
		return true
	}
	t.Unanswered = nil
	t.Output = ""
	a.stopWaiting(v, t)
	if t.Paused {
		a.dispatch(v, t)
	} else {
		e.Done().settle(a, v, t)
	}
	return true
}

func (o Call) settle(a *advance, v *Visit, t Task) {
	if v.Halted {
		a.abandon(v, t)
		return
	}
	t.Child = o.Child.ID
	t.Resumes = o.Begun != nil
	if t.Resumes {
		t = a.recordEntries(v, t, *o.Begun)
	}
	a.setPhase(v, t, Calling, time.Time{})
	a.emit(StartChild{Ref: v.ref(t), Step: v.Step, Child: o.Child})
}

func (e ChildEnded) apply(a *advance) bool {
	v, t := a.findForUpdate(e.Ref, Calling)
	if v == nil {
		return false
	}
	switch {
	case t.Resumes:
		a.dispatchUnlessHalted(v, t)
	case v.Halted && e.Status == Cancelled:
		a.abandon(v, t)
	default:
		// Even a halted visit collects a child that has ended by itself, so that a retry of the run can keep it.
		t.Stage = Collect
		t.Repeats = 0
		a.dispatch(v, t)
	}
	return true
}
