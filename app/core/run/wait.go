package run

import (
	"fmt"
	"slices"
	"time"
)

// wait parks a task on a timer, and reports whether it did: a halted visit waits for nothing.
func (a *advance) wait(v *Visit, t Task, phase Phase, d time.Duration) bool {
	if v.Halted {
		a.abandon(v, t)
		return false
	}
	until := a.now.Add(d).Round(time.Microsecond)
	a.enter(v, t, phase, until)
	a.emit(SetTimer{v.ref(t), until})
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
	if t.Paused = true; t.Lapse != "" {
		t.Error = t.Lapse
		a.failPart(v, t, "")
		return
	}
	a.ask(v, t, o.Timeout, o.Questions...)
}

func (a *advance) ask(v *Visit, t Task, timeout time.Duration, questions ...Question) {
	t.Unanswered = nil
	for _, q := range questions {
		t.Unanswered = append(t.Unanswered, q.Key)
	}
	if a.wait(v, t, Asking, timeout) {
		for _, q := range questions {
			if q.Key != CallbackKey {
				a.emit(OpenApproval{Ref: v.ref(t), Part: t.Part, Question: q, Step: v.Step, Expires: a.now.Add(timeout)})
			}
		}
	}
}

// stopWaiting takes back the timer and the approvals that a task has outstanding.
func (a *advance) stopWaiting(v *Visit, t Task) {
	a.emit(ClearTimer{v.ref(t), t.Until})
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
		return Halt{fmt.Sprintf("The run reached its timeout of %s. Raise it in the workflow's settings if runs need longer.", a.def.Timeout)}.apply(a)
	}
	v, t := a.take(e.Ref, BackingOff, Pausing, Sleeping, Asking)
	switch {
	case v == nil:
	case t.Phase == Sleeping:
		Done{Output: t.Output}.settle(a, v, t)
	case t.Phase == Asking:
		a.expire(v, t)
	default:
		a.attempt(v, t)
	}
	return v != nil
}

func (a *advance) expire(v *Visit, t Task) {
	a.closeApprovals(v, t)
	if t.AwaitsCallback() { // One may have been stored in time, just before an outage.
		t.Lapse, t.Unanswered = fmt.Sprintf("no callback came before the wait's timeout of %s", t.Until.Sub(t.Since)), nil
		a.dispatch(v, t)
		return
	}
	lapse := Answer{Values: t.Output}
	t.Error, t.Unanswered, t.Output = fmt.Sprintf("nobody decided before the approval's timeout of %s", t.Until.Sub(t.Since)), nil, ""
	switch policy := a.step(v).Block.Text("onTimeout"); {
	case t.Paused:
		a.failPart(v, t, "")
	case policy == "fail":
		a.failPart(v, t, lapse.Done("reason", "timeout").Output)
	default:
		t.Error, lapse.Approved = "", policy == "approve"
		lapse.Done("reason", "timeout").settle(a, v, t)
	}
}

// AwaitsCallback reports whether that is the task's question.
func (t Task) AwaitsCallback() bool { return slices.Contains(t.Unanswered, CallbackKey) }

// A decision after the deadline is too late even if the timer, delayed by an outage, has yet to fire.
func (e Decided) apply(a *advance) bool {
	v, t := a.take(e.Ref, Asking)
	if v == nil || a.now.After(t.Until) || !slices.Contains(t.Unanswered, e.Key) {
		return false
	}
	a.emit(CloseApproval{v.ref(t), e.Key, &e.Answer})
	if t.Unanswered = slices.DeleteFunc(slices.Clone(t.Unanswered), func(key string) bool { return key == e.Key }); len(t.Unanswered) > 0 {
		v.put(t)
		return true
	}
	t.Unanswered, t.Output = nil, ""
	if a.stopWaiting(v, t); t.Paused {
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
	if t.Child, t.Resumes = o.Child.ID, o.Begun != nil; t.Resumes {
		t = a.record(v, t, *o.Begun)
	}
	a.enter(v, t, Calling, time.Time{})
	a.emit(StartChild{v.ref(t), v.Step, o.Child})
}

// A child that completed is collected even by a halted visit, so that a retry can keep it.
func (e ChildEnded) apply(a *advance) bool {
	v, t := a.take(e.Ref, Calling)
	switch {
	case v == nil:
	case v.Halted && (e.Status == Cancelled || t.Resumes):
		a.abandon(v, t)
	case t.Resumes:
		a.dispatch(v, t)
	default:
		t.Stage, t.Repeats = Collect, 0
		a.dispatch(v, t)
	}
	return v != nil
}
