package run_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"millrace/app/run"
	"millrace/app/workflow"
)

func randomSpec(t *rapid.T) string {
	count := rapid.IntRange(1, 7).Draw(t, "steps")
	var steps []string
	for i := range count {
		step := rapid.SampledFrom([]string{
			get, post, `"type": "delay", "delay": {"seconds": 1}`, `"type": "condition", "condition": {"left": 1, "right": 1}`,
			`"type": "approval"`, `"type": "approval", "approval": {"onTimeout": "approve"}`, `"type": "approval", "approval": {"onTimeout": "reject"}`,
		}).Draw(t, "type")
		for _, port := range workflow.Ports {
			branches := strings.Contains(step, "condition") || strings.Contains(step, "approval")
			if to := rapid.IntRange(0, count).Draw(t, string(port)); to < count && (branches || port == workflow.Next || port == workflow.OnError) {
				step += fmt.Sprintf(`, %q: "s%d"`, port, to)
			}
		}
		steps = append(steps, fmt.Sprintf(`{"id": "s%d", "retry": {"maximumAttempts": %d}, %s}`, i, rapid.IntRange(1, 3).Draw(t, "attempts"), step))
	}
	return fmt.Sprintf(`{"start": "s0", "result": %s, "settings": {"maxSteps": %d}, "steps": [%s]}`,
		rapid.SampledFrom([]string{"null", "1"}).Draw(t, "result"), rapid.IntRange(1, 30).Draw(t, "maxSteps"), strings.Join(steps, ","))
}

// nextEvent draws something that could really happen to the run now.
func nextEvent(t *rapid.T, s *simulator) run.Event {
	var events []run.Event
	for _, ref := range refs(s.attempts) {
		success := run.Outcome(done)
		switch s.def.Step(s.attempts[ref]).Type {
		case workflow.Delay:
			success = run.Sleep{For: time.Second, Output: "1"}
		case workflow.Approval:
			success = ask
		case workflow.Condition:
			success = run.Done{Output: "1", Port: run.Branch(rapid.Bool().Draw(t, "holds"))}
		}
		for _, outcome := range []run.Outcome{success, success, success, transient, run.Failure{Message: "400"}} {
			events = append(events, run.Reported{Ref: ref, Outcome: outcome})
		}
		events = append(events, run.Interrupted{Ref: ref})
		if s.state.Stop != nil {
			events = append(events, run.Withdrawn{Ref: ref})
		}
	}
	for _, ref := range refs(s.timers) {
		events = append(events, run.TimerFired{Ref: ref})
	}
	for _, ref := range refs(s.approvals) {
		events = append(events, run.Decided{Ref: ref, Approved: true}, run.Decided{Ref: ref})
	}
	if s.state.Stop == nil && rapid.IntRange(0, 30).Draw(t, "cancel") == 30 {
		return run.Cancel{Force: rapid.Bool().Draw(t, "force")}
	}
	return rapid.SampledFrom(events).Draw(t, "event")
}

// play drives a run to its end. It returns what happened, and for each event
// its rivals: those that were possible at the same moment and lost.
func play(t *rapid.T, s *simulator) (history, rivals []run.Event) {
	// A visit makes at most 3 attempts and 5 repeats, each with a report and a timer.
	limit := (s.def.MaxSteps+1)*2*(3+run.MaxRepeats) + 1
	for !s.state.Status.Ended() {
		event, rival := nextEvent(t, s), nextEvent(t, s)
		if !s.send(event) {
			t.Fatalf("%#v was refused", event)
		}
		if history, rivals = append(history, event), append(rivals, rival); len(history) > limit {
			t.Fatalf("the run has not ended after %d events", limit)
		}
	}
	return history, rivals
}

func TestEveryRunEndsAndFollowsItsRoutes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := simulate(t, randomSpec(t))
		play(t, s)
		for i, v := range s.visits {
			step := s.def.Step(v.Step)
			if v.Number != i+1 || v.Attempts > step.Retry.MaxAttempts {
				t.Fatalf("visit %d is %+v", i+1, v)
			}
			if i+1 == len(s.visits) {
				break
			}
			next := s.visits[i+1].Step
			byError := next == step.Routes[workflow.OnError]
			bySuccess := next == step.Routes[workflow.Next] || next == step.Routes[workflow.IfTrue] || next == step.Routes[workflow.IfFalse]
			if routed := v.Status == run.Failed && byError || v.Status == run.Completed && bySuccess; !routed {
				t.Fatalf("%+v was followed by %s", v, next)
			}
		}
	})
}

func TestRepeatedStaleAndReorderedEventsChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec := randomSpec(t)
		clean := simulate(t, spec)
		history, rivals := play(t, clean)

		noisy := simulate(t, spec)
		past := []run.Event{run.Started{}, run.TimerFired{Ref: run.Ref{Visit: 99, Try: 1}}}
		for i, event := range history {
			noisy.send(event)
			past = append(past, event)
			// A cancel is never stale, nor does it make anything else so.
			_, cancels := event.(run.Cancel)
			if _, rivalCancels := rivals[i].(run.Cancel); !cancels && !rivalCancels {
				past = append(past, rivals[i])
			}
			for _, old := range rapid.SliceOfN(rapid.SampledFrom(past), 0, 4).Draw(t, "noise") {
				if noisy.send(old) {
					t.Fatalf("%#v was taken after %#v", old, event)
				}
			}
		}
		if !reflect.DeepEqual(noisy.state, clean.state) || !reflect.DeepEqual(noisy.visits, clean.visits) {
			t.Fatalf("with noise %+v, without %+v", noisy.visits, clean.visits)
		}
	})
}
