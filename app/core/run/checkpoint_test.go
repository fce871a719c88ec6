package run_test

import (
	"testing"
	"time"

	"millrace/app/core/journal"
	"millrace/app/core/run"
)

const turn = `"type": "prompt", "prompt": {"prompt": "Hi"}, "next": "yes"`

var paid = journal.Entry{Usage: journal.Usage{Input: 5}}

func TestATurnThatGetsFurtherOutlivesAnyNumberOfCrashes(t *testing.T) {
	s := simulate(t, spec(turn))
	for i := range 3 * run.MaxRepeats {
		checkpoint := run.Checkpointed{Ref: s.attempt(), After: i, Entries: []journal.Entry{paid}}
		if !s.send(checkpoint) || s.send(checkpoint) {
			t.Fatalf("checkpoint %d must be taken exactly once", i)
		}
		s.send(run.Interrupted{Ref: checkpoint.Ref})
		checkpoint.After++
		if s.send(checkpoint) {
			t.Fatal("a worker that was given up on wrote to the journal")
		}
	}
	s.report(done)
	v := s.visits[0]
	if v.Status != run.Completed || v.Attempts != 1 || v.Usage.Input != 15*run.MaxRepeats || s.state.Usage != v.Usage {
		t.Errorf("recorded %+v", v)
	}
}

func TestTheTimeoutStandsStillWhileWorkWaits(t *testing.T) {
	s := simulate(t, spec(turn))
	// work has a job take one second and end with the outcome. Then a day passes.
	work := func(outcome run.Outcome) run.Ref {
		ref := s.attempt()
		s.now = s.now.Add(time.Second)
		s.send(run.Reported{Ref: ref, Trace: run.Trace{Started: s.now.Add(-time.Second)}, Outcome: outcome})
		s.now = s.now.Add(24 * time.Hour)
		return ref
	}
	asked := work(run.Pause{Questions: []run.Question{{Key: "a"}, {Key: "b"}}, Timeout: 48 * time.Hour})
	s.send(run.Decided{Ref: asked, Key: "b"})
	s.expect(run.Waiting)
	s.send(run.Decided{Ref: asked, Key: "a"})
	s.send(run.ChildEnded{Ref: work(run.Call{Begun: &journal.Entry{}}), Status: run.Failed})
	_, task := s.state.Find(s.attempt(), run.Attempting)
	if task.Used != 2*time.Second || task.Stage != run.Work || task.Attempts != 1 || task.Entries != 1 {
		t.Errorf("goes on as %+v", task)
	}
	s.report(transient)
	s.jump()
	_, task = s.state.Find(s.attempt(), run.Attempting)
	if task.Used != 0 || task.Entries != 1 {
		t.Errorf("tries again as %+v", task)
	}
}

func TestAQuestionThatNobodyAnswersFailsTheWork(t *testing.T) {
	s := simulate(t, spec(turn))
	s.report(run.Pause{Questions: []run.Question{{Key: "a"}}, Timeout: time.Hour})
	s.jump()
	s.expect(run.Failed, "a:failed")
}
