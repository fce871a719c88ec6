package run_test

import (
	"testing"
	"time"

	"millrace/app/core/run"
)

func TestWaitingInLineUsesNoAttemptAndNoTime(t *testing.T) {
	s := simulate(t, spec(post+`, "retry": {"maximumAttempts": 1}`))
	for range 3 {
		started := s.now
		s.now = s.now.Add(time.Minute) // The commit is slow.
		s.send(run.Reported{Ref: s.attempt(), Trace: run.Trace{Started: started}, Outcome: run.Throttled{Worked: time.Millisecond}})
		s.expect(run.Waiting)
		s.now = s.now.Add(time.Hour)
		s.send(run.TimerFired{Ref: refs(s.line)[0]})
	}
	if _, task := s.state.Find(s.attempt(), run.Attempting); task.Used != 3*time.Millisecond {
		t.Errorf("the attempt has used %s", task.Used)
	}
	s.report(done)
	s.expect(run.Completed, "a:completed")
	if s.visits[0].Attempts != 1 {
		t.Errorf("it took %d attempts", s.visits[0].Attempts)
	}
}

func TestAWaitInsideAJobIsLeftOutOfTheTimeUsed(t *testing.T) {
	s := simulate(t, spec(get))
	trace := run.Trace{Started: s.now, Waited: time.Minute}
	s.now = s.now.Add(time.Minute + time.Second)
	s.send(run.Reported{Ref: s.attempt(), Trace: trace, Outcome: run.Yielded{}})
	if _, task := s.state.Find(s.attempt(), run.Attempting); task.Used != time.Second {
		t.Errorf("the attempt has used %s", task.Used)
	}
}
