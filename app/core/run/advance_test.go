package run_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/run"
)

var (
	done      = run.Done{Output: "1"}
	transient = run.Failure{Message: "503", Transient: true}
	ask       = run.Ask{Timeout: time.Hour}
)

// spec returns a workflow that starts at a step "a" with the given members. It also has two plain steps, "yes" and "no".
func spec(a string) string {
	return `{"start": "a", "steps": [
		{"id": "a", ` + a + `},
		{"id": "yes", "type": "transform", "transform": {"value": 1}},
		{"id": "no", "type": "transform", "transform": {"value": 0}}
	]}`
}

const (
	get  = `"type": "http", "http": {"url": "https://a.test"}`
	post = `"type": "http", "http": {"url": "https://a.test", "method": "POST"}`
)

func TestRetriesBackOffThenFollowOnError(t *testing.T) {
	s := simulate(t, spec(get+`, "retry": {"maximumAttempts": 5}, "next": "yes", "onError": "no"`))
	for _, c := range []struct{ retryAfter, want time.Duration }{
		{0, time.Second},
		{time.Second, 2 * time.Second},
		{time.Minute, time.Minute},
		{48 * time.Hour, time.Hour},
	} {
		s.report(run.Failure{Transient: true, RetryAfter: c.retryAfter})
		s.expect(run.Waiting)
		if waited := s.jump(); waited != c.want {
			t.Errorf("waited %s, want %s", waited, c.want)
		}
	}
	s.report(transient)
	s.report(done)
	s.expect(run.Completed, "a:failed", "no:completed")
	if first := s.visits[0]; first.Attempts != 5 || first.Error != "503" {
		t.Errorf("recorded %+v", first)
	}
}

func TestALastingFailureIsNotRetried(t *testing.T) {
	s := simulate(t, spec(get+`, "next": "yes"`))
	s.report(run.Failure{Message: "404", Output: `{"status":404}`})
	s.expect(run.Failed, "a:failed")
	if s.state.Stop.String() != `Step "a" failed: 404` || s.visits[0].Output != `{"status":404}` {
		t.Errorf("%s, output %s", s.state.Stop, s.visits[0].Output)
	}
}

func TestApprovalRoutes(t *testing.T) {
	for _, c := range []struct {
		step, answer string
		status       run.Status
		visits       []string
	}{
		{`"ifTrue": "yes", "next": "no"`, "approve", run.Completed, []string{"a:completed", "yes:completed"}},
		{`"next": "yes"`, "approve", run.Completed, []string{"a:completed", "yes:completed"}},
		{`"next": "yes"`, "refuse", run.Completed, []string{"a:completed"}},
		{`"next": "yes", "ifFalse": "no"`, "refuse", run.Completed, []string{"a:completed", "no:completed"}},
		{`"next": "yes", "ifFalse": "no"`, "", run.Failed, []string{"a:failed"}},
		{`"next": "yes", "onError": "no"`, "", run.Completed, []string{"a:failed", "no:completed"}},
		{`"next": "yes", "approval": {"onTimeout": "reject"}`, "", run.Completed, []string{"a:completed"}},
		{`"next": "yes", "approval": {"onTimeout": "approve"}`, "", run.Completed, []string{"a:completed", "yes:completed"}},
	} {
		t.Run(c.step+c.answer, func(t *testing.T) {
			s := simulate(t, spec(`"type": "approval", `+c.step))
			ref := s.attempt()
			s.report(ask)
			if c.answer == "" {
				s.jump()
			} else {
				s.send(run.Decided{Ref: ref, Answer: run.Answer{Approved: c.answer == "approve"}})
			}
			if s.send(run.Decided{Ref: ref, Answer: run.Answer{Approved: true}}) {
				t.Error("a second decision was taken")
			}
			if len(s.attempts) > 0 {
				s.report(done)
			}
			s.expect(c.status, c.visits...)
		})
	}
}

func TestADecisionAfterTheDeadlineIsTooLate(t *testing.T) {
	s := simulate(t, spec(`"type": "approval", "next": "yes"`))
	ref := s.attempt()
	s.report(ask)
	s.now = s.now.Add(ask.Timeout + time.Second)
	s.send(run.Decided{Ref: ref, Answer: run.Answer{Approved: true}})
	s.jump()
	s.expect(run.Failed, "a:failed")
}

func TestInterruptions(t *testing.T) {
	for step, repeats := range map[string]int{
		post: run.MaxRepeats,
		get + `, "retry": {"maximumAttempts": 1}`:                          run.MaxRepeats,
		post + `, "retry": {"maximumAttempts": 1}`:                         0,
		post + `, "retry": {"maximumAttempts": 1, "onInterrupt": "retry"}`: run.MaxRepeats,
		get + `, "retry": {"onInterrupt": "fail"}`:                         0,
	} {
		s := simulate(t, spec(step))
		for range repeats + 1 {
			s.send(run.Interrupted{Ref: s.attempt()})
		}
		s.expect(run.Failed, "a:failed")
		if v := s.visits[0]; v.Attempts != 1 || !strings.Contains(v.Error, "outcome unknown") {
			t.Errorf("%s: %+v", step, v)
		}
	}
}

func TestCancel(t *testing.T) {
	job := run.Ref{Visit: 1, Try: 1}
	report := func(outcome run.Outcome) run.Event { return run.Reported{Ref: job, Outcome: outcome} }
	cancel := run.Cancel{}
	for name, c := range map[string]struct {
		events []run.Event
		visit  string
	}{
		"lets an attempt finish": {[]run.Event{cancel, report(done)}, "a:completed"},
		"allows no retry":        {[]run.Event{cancel, report(transient)}, "a:failed"},
		"opens no approval":      {[]run.Event{cancel, report(ask)}, "a:cancelled"},
		"withdraws what is due":  {[]run.Event{cancel, run.Withdrawn{Ref: job}}, "a:cancelled"},
		"ends a back-off":        {[]run.Event{report(transient), cancel}, "a:cancelled"},
		"closes an approval":     {[]run.Event{report(ask), cancel}, "a:cancelled"},
		"by force aborts":        {[]run.Event{cancel, run.Cancel{Force: true}}, "a:cancelled"},
	} {
		t.Run(name, func(t *testing.T) {
			s := simulate(t, spec(get+`, "next": "yes", "onError": "no"`))
			for _, event := range c.events {
				if !s.send(event) {
					t.Fatalf("%#v was refused", event)
				}
			}
			s.expect(run.Cancelled, c.visit)
		})
	}
}

func TestTheStepLimitCountsVisitsAndIgnoresOnError(t *testing.T) {
	s := simulate(t, spec(get+`, "next": "a", "onError": "no"`))
	for !s.state.Status.Ended() {
		s.report(transient)
		s.jump()
		s.report(done)
	}
	if s.state.Status != run.Failed || len(s.visits) != 500 || !strings.Contains(s.state.Stop.String(), "500") {
		t.Errorf("%s after %d visits: %s", s.state.Status, len(s.visits), s.state.Stop)
	}
}

func TestAResultIsRenderedLastAndIsNoStep(t *testing.T) {
	withResult := `{"result": "{{ steps.a.output }}", ` + spec(get)[1:]
	s := simulate(t, withResult)
	s.report(done)
	s.report(run.Done{Output: "null"})
	s.expect(run.Completed, "a:completed")
	if s.finishes[0].Result != "null" {
		t.Errorf("result %q", s.finishes[0].Result)
	}

	s = simulate(t, withResult)
	s.report(done)
	s.report(run.Failure{Message: "too large"})
	s.expect(run.Failed, "a:completed")
}

func TestAChildThatWasNeverStartedIsNotRecorded(t *testing.T) {
	s := simulate(t, spec(`"type": "subworkflow", "subworkflow": {"workflow": "child"}`))
	s.send(run.Cancel{})
	call := run.Call{Child: run.Child{ID: uuid.UUID{1}}}
	changes, _ := run.Advance(s.def, s.state, run.Reported{Ref: s.attempt(), Outcome: call}, s.now)
	if attempt := changes.Effects[0].(run.RecordAttempt); attempt.Child != uuid.Nil {
		t.Errorf("a retry would look for the child of %+v", attempt)
	}
}

func TestOnlyARoundThatWasWorkedIsFollowedByAPause(t *testing.T) {
	s := simulate(t, spec(get+`, "loop": {"until": "false", "delaySeconds": 3600}`))
	for _, round := range []run.Done{{Output: "1", Kept: true}, done} {
		s.report(round)
		s.report(run.Done{Output: "1", Branch: run.Branch(false)})
	}
	if waited := s.jump(); waited != time.Hour {
		t.Errorf("waited %s", waited)
	}
}
