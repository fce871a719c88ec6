package run_test

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"pgregory.net/rapid"

	"millrace/app/core/journal"
	"millrace/app/core/run"
)

// success draws what a worker could answer when nothing goes wrong.
func success(t *rapid.T, s *simulator, ref run.Ref) run.Outcome {
	v, task := s.state.Find(ref, run.Attempting)
	step := s.def.Step(v.Step)
	child := run.Child{ID: uuid.UUID{1, byte(ref.Visit), byte(ref.Try)}}
	switch {
	case task.Stage == run.Plan && step.If != nil && oneIn(t, 3, "skips"):
		return run.Skip{}
	case task.Stage == run.Plan && step.Foreach != nil:
		return run.Planned{Items: make([]run.Item, rapid.IntRange(0, 4).Draw(t, "items"))}
	case task.Stage == run.Plan:
		return run.Planned{}
	case task.Stage == run.Check:
		return run.Done{Output: "1", Branch: run.Branch(!oneIn(t, 3, "goes on"))}
	case task.Stage != run.Work:
		return done
	case step.Type.Outward && oneIn(t, 6, "is throttled"):
		return run.Throttled{Worked: time.Millisecond}
	case step.Type.Outward && oneIn(t, 8, "waits in its work"):
		return rapid.SampledFrom([]run.Outcome{
			run.Pause{Questions: []run.Question{{}}, Timeout: time.Hour},
			run.Yielded{},
			run.Call{Child: child, Begun: &journal.Entry{}},
		}).Draw(t, "wait")
	case step.Type.WaitsForTimer:
		return run.Sleep{For: time.Second, Output: "1"}
	case step.Type.WaitsForDecision:
		return ask
	case step.Type.RunsWorkflow:
		return run.Call{Child: child}
	case step.Branches() != nil:
		return run.Done{Output: "1", Branch: rapid.SampledFrom(step.Branches()).Draw(t, "branch")}
	default:
		return done
	}
}

// nextEvent draws something that could really happen to the run now.
func nextEvent(t *rapid.T, s *simulator) run.Event {
	// The generator favours the ends of a range, and a mishap should be rare enough for long runs to happen.
	mishap := rapid.IntRange(0, 100).Draw(t, "mishap") - 40
	var events []run.Event
	for _, ref := range refs(s.attempts) {
		v, task := s.state.Find(ref, run.Attempting)
		switch {
		case v.MustWithdraw(task) && mishap%2 == 0:
			events = append(events, run.Withdrawn{Ref: ref})
		case mishap >= 0 && mishap < 20:
			events = append(events,
				run.Reported{Ref: ref, Outcome: transient},
				run.Reported{Ref: ref, Outcome: run.Failure{Message: "400"}},
				run.Interrupted{Ref: ref})
		default:
			events = append(events, run.Reported{Ref: ref, Outcome: success(t, s, ref)})
		}
	}
	for _, ref := range refs(s.timers) {
		if ref.Visit >= 0 && !s.approvals[ref] || mishap == 20 || s.approvals[ref] && mishap > 20 {
			events = append(events, run.TimerFired{Ref: ref})
		}
	}
	for _, ref := range refs(s.line) {
		events = append(events, run.TimerFired{Ref: ref})
	}
	for _, ref := range refs(s.approvals) {
		events = append(events, run.Decided{Ref: ref, Answer: run.Answer{Approved: true}}, run.Decided{Ref: ref})
	}
	for _, ref := range refs(s.children) {
		events = append(events,
			run.ChildEnded{Ref: ref, Status: run.Completed},
			run.ChildEnded{Ref: ref, Status: run.Cancelled})
	}
	if mishap == 21 && (s.state.Stop == nil || !s.state.Stop.Final) {
		return run.Cancel{Force: rapid.Bool().Draw(t, "force")}
	}
	return rapid.SampledFrom(events).Draw(t, "event")
}

// play drives a run to its end. After each event it calls watch, with a rival event that could have happened instead.
func play(t *rapid.T, s *simulator, watch func(event, rival run.Event)) {
	for count := 0; !s.state.Status.Ended(); count++ {
		event := nextEvent(t, s)
		rival := nextEvent(t, s)
		if !s.send(event) || count > 20_000 {
			t.Fatalf("%#v was refused, or came after too many others: %d", event, count)
		}
		watch(event, rival)
	}
}

func TestRunsFollowTheModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			g := randomGraph(t)
			t.Log(g)
			s := simulate(t, g.String())
			followModel(t, s, newModel(g))
			got, want := s.finishes[0].Visit, g.resultVisit(s.visits)
			if s.state.Status == run.Completed && g.result == nil && got != want {
				t.Fatalf("the result is that of visit %d, and the model's that of %d", got, want)
			}
		}
	})
}

// stopsForGood reports whether an event is a cancel or the run's timeout, after which no step may begin.
func stopsForGood(event run.Event) bool {
	_, cancels := event.(run.Cancel)
	return cancels || refOf(event) == run.Deadline
}

// followModel plays a run, and compares its running and skipped steps with the model's after each event.
func followModel(t *rapid.T, s *simulator, m *model) {
	var skipped []string
	begun := map[int]bool{}
	seen := 0
	compare := func(event, _ run.Event) {
		if s.state.Stop != nil && strings.Contains(s.state.Stop.Message, "maxSteps") {
			return // The rules leave open which of several steps the limit stops.
		}
		if stopsForGood(event) {
			m.stop(true)
		}
		for _, v := range s.visits[seen:] {
			if begun[v.Number] {
				m.ended(v)
				continue
			}
			if v.Status != run.Skipped || v.Reason == "" {
				t.Fatalf("%+v ended without having begun", v)
			}
			skipped = append(skipped, v.Step)
		}
		seen = len(s.visits)
		m.settle()
		running := map[string]bool{}
		for _, v := range s.state.Open {
			begun[v.Number] = true
			if !v.IsResult() {
				running[v.Step] = true
			}
		}
		slices.Sort(skipped)
		slices.Sort(m.skipped)
		if !maps.Equal(running, m.running) || !slices.Equal(skipped, m.skipped) {
			t.Fatalf("after %#v, running %v and skipped %v; the model has %v and %v", event, running, skipped, m.running, m.skipped)
		}
		if stopping := s.state.Stop != nil; stopping != m.failing && !strings.Contains(s.state.Stop.String(), "result") {
			t.Fatalf("after %#v the run's stop is %q", event, s.state.Stop)
		}
	}
	compare(run.Started{}, nil)
	play(t, s, compare)
}

func TestRepeatedStaleAndReorderedEventsChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec := randomGraph(t).String()
		clean := simulate(t, spec)
		noisy := simulate(t, spec)
		past := []run.Event{run.Started{}, run.TimerFired{Ref: run.Ref{Visit: 99, Try: 1}}}
		play(t, clean, func(event, rival run.Event) {
			noisy.send(event)
			past = append(past, event)
			// A rival was possible at the same moment. It has lost if it was about the same job.
			if ref := refOf(event); ref != (run.Ref{}) && ref == refOf(rival) {
				past = append(past, rival)
			}
			for _, old := range rapid.SliceOfN(rapid.SampledFrom(past), 0, 4).Draw(t, "noise") {
				if noisy.send(old) {
					t.Fatalf("%#v was taken after %#v", old, event)
				}
			}
		})
		if !reflect.DeepEqual(noisy.state, clean.state) || !reflect.DeepEqual(noisy.visits, clean.visits) {
			t.Fatalf("with noise %+v, without %+v", noisy.visits, clean.visits)
		}
	})
}

// refOf returns the job that an event is about, or the zero Ref.
func refOf(event run.Event) run.Ref {
	if field := reflect.ValueOf(event).FieldByName("Ref"); field.IsValid() {
		return field.Interface().(run.Ref)
	}
	return run.Ref{}
}
