package run_test

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"
	"pgregory.net/rapid"

	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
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
	children  map[run.Ref]uuid.UUID
	// line has the part of each task that waits for a rate limit.
	line map[run.Ref]run.Part

	started  map[run.Ref]bool
	recorded map[run.Ref]bool
	worked   []run.RecordAttempt
	parts    []run.RecordPart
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
		t:         t,
		def:       def,
		state:     run.State{Status: run.Queued},
		now:       time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
		attempts:  map[run.Ref]string{},
		timers:    map[run.Ref]time.Time{},
		approvals: map[run.Ref]bool{},
		children:  map[run.Ref]uuid.UUID{},
		line:      map[run.Ref]run.Part{},
		started:   map[run.Ref]bool{},
		recorded:  map[run.Ref]bool{},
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
	earlier := s.state
	s.state = run.State{}
	if err := json.Unmarshal(after, &s.state); err != nil {
		s.t.Fatal(err)
	}
	if ok {
		s.consume(event)
	}
	for _, effect := range changes.Effects {
		if start, ok := effect.(run.StartAttempt); ok {
			s.checkStart(start, earlier)
		}
		s.perform(effect)
	}
	s.checkTurn(event, earlier)
	s.checkOutstanding()
	return ok
}

// consume removes the outstanding work that an event has answered.
func (s *simulator) consume(event run.Event) {
	switch e := event.(type) {
	case run.Reported:
		delete(s.attempts, e.Ref)
	case run.Withdrawn:
		delete(s.attempts, e.Ref)
	case run.TimerFired:
		delete(s.timers, e.Ref)
		delete(s.line, e.Ref)
	case run.ChildEnded:
		delete(s.children, e.Ref)
	}
}

// checkStart checks that a run or a foreach that is bound to fail starts no work, and that no task passes its limits.
func (s *simulator) checkStart(start run.StartAttempt, earlier run.State) {
	step := s.def.Step(start.Step)
	v, task := s.state.Find(start.Ref, run.Attempting)
	if start.Stage != run.Work || v == nil {
		return
	}
	stop := earlier.Stop
	if stop != nil && (stop.Final || step.RunWhen != workflow.Always) {
		s.t.Fatalf("%+v after the run has failed or been cancelled", start)
	}
	itemFailed := slices.ContainsFunc(s.parts, func(p run.RecordPart) bool {
		return p.Visit == v.Number && p.Status == run.Failed
	})
	resumes := slices.ContainsFunc(s.worked, func(a run.RecordAttempt) bool {
		return a.Visit == v.Number && a.Item == task.Item && a.Stage == run.PartialAttempt
	})
	isNewItem := task.Attempts == 1 && task.Round <= 1 && task.Repeats == 0 && !resumes
	if itemFailed && !step.ContinueOnError && (!step.HandlesFailure() || isNewItem) {
		s.t.Fatalf("%+v after an item has failed", start)
	}
	tooManyRounds := step.Loop != nil && task.Round > step.Loop.MaxRounds
	if task.Attempts > step.Retry.MaxAttempts || len(v.Tasks) > max(step.Concurrency, 1) || tooManyRounds {
		s.t.Fatalf("%+v passes a limit of %+v", v, step)
	}
}

// checkTurn checks that a task whose turn has come in a line goes on with the same attempt, and has lost no time.
func (s *simulator) checkTurn(event run.Event, earlier run.State) {
	fired, _ := event.(run.TimerFired)
	was, waited := earlier.Find(fired.Ref, run.InLine)
	if was == nil {
		return
	}
	v, task := s.state.Find(run.Ref{Visit: was.Number, Try: was.Tries + 1}, run.Attempting)
	if v == nil || v.Attempts != was.Attempts || task.Attempts != waited.Attempts || task.Used != waited.Used {
		s.t.Fatalf("%+v went on as %+v", waited, task)
	}
}

// checkPart checks that each item and round is checkpointed once, and a round only after the one before it.
func (s *simulator) checkPart(part run.RecordPart) {
	has := func(round int) bool {
		return slices.ContainsFunc(s.parts, func(p run.RecordPart) bool {
			return p.Visit == part.Visit && p.Item == part.Item && p.Round == round
		})
	}
	if has(part.Round) || part.Round > 1 && !has(part.Round-1) {
		s.t.Fatalf("%+v after %+v", part, s.parts)
	}
}

func (s *simulator) checkVisit(visit run.RecordVisit) {
	if slices.ContainsFunc(s.visits, func(v run.RecordVisit) bool { return v.Number == visit.Number }) {
		s.t.Fatalf("visit %d was recorded twice", visit.Number)
	}
	if slices.ContainsFunc(s.visits, func(v run.RecordVisit) bool {
		return v.Step == visit.Step && v.Lap == visit.Lap && v.Status != run.Skipped && visit.Status != run.Skipped
	}) {
		s.t.Fatalf("%+v shares its lap, by which a retry would find it", visit)
	}
	items := slices.DeleteFunc(slices.Clone(s.parts), func(p run.RecordPart) bool {
		return p.Visit != visit.Number || p.Round > 0 || p.Status != run.Completed && !s.def.Step(visit.Step).ContinueOnError
	})
	if visit.Status == run.Completed && len(items) != visit.Items {
		s.t.Fatalf("%+v completed with the items %+v", visit, items)
	}
	s.checkItems(visit)
}

// checkItems checks that each item which made an attempt is listed, and that the failed ones are counted.
func (s *simulator) checkItems(visit run.RecordVisit) {
	listed := map[int]bool{}
	failed := 0
	for _, p := range s.parts {
		if p.Visit != visit.Number || p.Round > 0 {
			continue
		}
		listed[p.Item] = true
		if p.Status == run.Failed {
			failed++
		}
	}
	if failed != visit.FailedItems {
		s.t.Fatalf("%+v, and %d items failed", visit, failed)
	}
	for _, a := range s.worked {
		if a.Visit == visit.Number && a.Item > 0 && !listed[a.Item] {
			s.t.Fatalf("%+v doesn't list item %d, which had begun", visit, a.Item)
		}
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
		s.worked = append(s.worked, e)
	case run.SetTimer:
		s.timers[e.Ref] = e.At
	case run.ClearTimer:
		if !s.timers[e.Ref].Equal(e.At) {
			s.t.Fatalf("cleared %v, which was never set", e)
		}
		delete(s.timers, e.Ref)
	case run.JoinLine:
		s.line[e.Ref] = e.Part
	case run.LeaveLine:
		if part, waits := s.line[e.Ref]; !waits || part != e.Part {
			s.t.Fatalf("%+v left a line that it never joined", e)
		}
		delete(s.line, e.Ref)
	case run.OpenApproval:
		s.approvals[e.Ref] = true
	case run.CloseApproval:
		delete(s.approvals, e.Ref)
	case run.StartChild:
		s.children[e.Ref] = e.Child.ID
	case run.CancelChild:
		maps.DeleteFunc(s.children, func(_ run.Ref, id uuid.UUID) bool { return e.Force && id == e.ID })
	case run.RecordPart:
		s.checkPart(e)
		s.parts = append(s.parts, e)
	case run.RecordVisit:
		s.checkVisit(e)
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

// checkOutstanding checks that a run is never lost: until it has ended, something will wake it.
func (s *simulator) checkOutstanding() {
	outstanding := len(s.attempts) + len(s.children) + len(s.timers) + len(s.line)
	if !s.state.Status.Ended() && !s.state.Deadline.IsZero() {
		outstanding-- // The run's own timeout doesn't count.
	}
	ended := s.state.Status.Ended()
	switch {
	case !ended && (outstanding == 0 || len(s.finishes) > 0):
		s.t.Fatalf("the run is %s with %d things outstanding and %d finishes", s.state.Status, outstanding, len(s.finishes))
	case ended && (outstanding+len(s.approvals) > 0 || len(s.finishes) != 1 || len(s.visits) != s.state.Visits):
		s.t.Fatalf("the run ended with %v, %v, %v, %d finishes and %d of %d visits",
			s.attempts, s.timers, s.approvals, len(s.finishes), len(s.visits), s.state.Visits)
	case s.state.Executions > s.def.MaxSteps && s.state.Stop == nil:
		s.t.Fatalf("%d executions", s.state.Executions)
	}
}

// refs returns the keys of a map in order, so that a seed always draws the same events.
func refs[T any](m map[run.Ref]T) []run.Ref {
	return slices.SortedFunc(maps.Keys(m), func(a, b run.Ref) int {
		return cmp.Or(cmp.Compare(a.Visit, b.Visit), cmp.Compare(a.Try, b.Try))
	})
}

// attempt returns the only attempt in progress.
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
