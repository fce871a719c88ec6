package run_test

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"pgregory.net/rapid"

	"millrace/app/run"
	"millrace/app/value"
	"millrace/app/workflow"
)

// simulator stands in for the engine: it holds a run's outstanding work in
// maps, jumps its clock, and checks the rules that must hold after any event.
type simulator struct {
	t     rapid.TB
	def   *workflow.Definition
	state run.State
	now   time.Time

	attempts  map[run.Ref]string
	timers    map[run.Ref]time.Time
	approvals map[run.Ref]bool

	started  map[run.Ref]bool
	recorded map[run.Ref]bool
	visits   []run.RecordVisit
	finishes []run.Finish
}

func simulate(t rapid.TB, spec string) *simulator {
	t.Helper()
	object, err := value.JSON(spec).Object()
	if err != nil {
		t.Fatal(err)
	}
	def, err := workflow.Load(object)
	if err != nil {
		t.Fatal(err)
	}
	s := &simulator{
		t: t, def: def, state: run.State{Status: run.Queued}, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
		attempts: map[run.Ref]string{}, timers: map[run.Ref]time.Time{}, approvals: map[run.Ref]bool{},
		started: map[run.Ref]bool{}, recorded: map[run.Ref]bool{},
	}
	s.send(run.Started{})
	return s
}

// send applies an event, and passes the new state through JSON as the database does.
func (s *simulator) send(event run.Event) bool {
	s.t.Helper()
	before, _ := json.Marshal(s.state)
	changes, ok := run.Advance(s.def, s.state, event, s.now)
	if untouched, _ := json.Marshal(s.state); string(untouched) != string(before) {
		s.t.Fatalf("%#v changed its argument", event)
	}
	after, _ := json.Marshal(changes.State)
	if !ok && (string(after) != string(before) || len(changes.Effects) > 0) {
		s.t.Fatalf("%#v was refused, yet changed %s to %s", event, before, after)
	}
	wasStopping := s.state.Stop != nil
	s.state = run.State{}
	if err := json.Unmarshal(after, &s.state); err != nil {
		s.t.Fatal(err)
	}
	if ok {
		s.consume(event)
	}
	for _, effect := range changes.Effects {
		if _, starts := effect.(run.StartAttempt); starts && wasStopping {
			s.t.Fatalf("%#v after the run began to stop", effect)
		}
		s.perform(effect)
	}
	s.checkOutstanding()
	return ok
}

func (s *simulator) consume(event run.Event) {
	switch e := event.(type) {
	case run.Reported:
		delete(s.attempts, e.Ref)
	case run.Withdrawn:
		delete(s.attempts, e.Ref)
	case run.TimerFired:
		delete(s.timers, e.Ref)
	}
}

func (s *simulator) perform(effect run.Effect) {
	switch e := effect.(type) {
	case run.StartAttempt:
		s.once(s.started, e.Ref, "started")
		s.attempts[e.Ref] = e.Step
	case run.AbortAttempt:
		delete(s.attempts, e.Ref)
	case run.RecordAttempt:
		s.once(s.recorded, e.Ref, "recorded")
	case run.SetTimer:
		s.timers[e.Ref] = e.At
	case run.ClearTimer:
		if !s.timers[e.Ref].Equal(e.At) {
			s.t.Fatalf("cleared %v, which was never set", e)
		}
		delete(s.timers, e.Ref)
	case run.OpenApproval:
		s.approvals[e.Ref] = true
	case run.CloseApproval:
		delete(s.approvals, e.Ref)
	case run.RecordVisit:
		if slices.ContainsFunc(s.visits, func(v run.RecordVisit) bool { return v.Number == e.Number }) {
			s.t.Fatalf("visit %d was recorded twice", e.Number)
		}
		s.visits = append(s.visits, e)
	case run.Finish:
		s.finishes = append(s.finishes, e)
	}
}

func (s *simulator) once(seen map[run.Ref]bool, ref run.Ref, what string) {
	if seen[ref] {
		s.t.Fatalf("attempt %v was %s twice", ref, what)
	}
	seen[ref] = true
}

// checkOutstanding holds that a run is never lost: until it has ended, something will wake it.
func (s *simulator) checkOutstanding() {
	outstanding := len(s.attempts) + len(s.timers)
	switch {
	case !s.state.Status.Ended() && (outstanding == 0 || len(s.finishes) > 0):
		s.t.Fatalf("the run is %s with %d things outstanding and %d finishes", s.state.Status, outstanding, len(s.finishes))
	case s.state.Status.Ended() && (outstanding+len(s.approvals) > 0 || len(s.finishes) != 1 || len(s.visits) != s.state.Visits):
		s.t.Fatalf("the run ended with %v, %v, %v, %d finishes and %d of %d visits", s.attempts, s.timers, s.approvals, len(s.finishes), len(s.visits), s.state.Visits)
	case s.state.Visits > s.def.MaxSteps:
		s.t.Fatalf("%d visits", s.state.Visits)
	}
}

func refs[T any](m map[run.Ref]T) []run.Ref {
	return slices.SortedFunc(maps.Keys(m), func(a, b run.Ref) int { return (a.Visit-b.Visit)*1e4 + a.Try - b.Try })
}

// attempt is the only attempt in progress.
func (s *simulator) attempt() run.Ref {
	s.t.Helper()
	if len(s.attempts) != 1 {
		s.t.Fatalf("attempts in progress: %v", s.attempts)
	}
	return refs(s.attempts)[0]
}

func (s *simulator) report(outcome run.Outcome) {
	s.t.Helper()
	s.send(run.Reported{Ref: s.attempt(), Outcome: outcome})
}

// jump moves the clock to the earliest timer, fires it, and returns how far it moved.
func (s *simulator) jump() time.Duration {
	ref := slices.MinFunc(refs(s.timers), func(a, b run.Ref) int { return s.timers[a].Compare(s.timers[b]) })
	waited := max(s.timers[ref].Sub(s.now), 0)
	s.now = s.now.Add(waited)
	s.send(run.TimerFired{Ref: ref})
	return waited
}

// expect checks the run's status and its visits, each as "step:status".
func (s *simulator) expect(status run.Status, visits ...string) {
	s.t.Helper()
	var got []string
	for _, v := range s.visits {
		got = append(got, v.Step+":"+string(v.Status))
	}
	if s.state.Status != status || !slices.Equal(got, visits) {
		s.t.Fatalf("the run is %s after %v, want %s after %v", s.state.Status, got, status, visits)
	}
}
