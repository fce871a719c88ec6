package workflow

import "slices"

// MayWork finds the steps that could do their work in some run, if each step can only end in the ways that
// exits lists for it. It goes by the graph alone. Where that can't tell, a step counts as one that could.
func (d *Definition) MayWork(exits func(*Step) []Exit) StepSet {
	w := walk{def: d, exits: make([][]Exit, len(d.Steps)), reached: d.NewSet()}
	for _, s := range d.Starts {
		w.reach(s)
	}
	for s := range d.In(d.WithNeeds) {
		if w.isDue(s) {
			w.reach(s)
		}
	}
	working := d.NewSet()
	for ; len(w.queue) > 0; w.queue = w.queue[1:] {
		s := w.queue[0]
		w.exits[s.Index] = exits(s)
		for _, exit := range w.exits[s.Index] {
			if exit != Skipped {
				working.Add(s)
			}
			for _, id := range s.routedBy(exit) {
				w.reach(d.Step(id))
			}
		}
		for _, dependent := range s.Dependents {
			if w.isDue(dependent) {
				w.reach(dependent)
			}
		}
	}
	return working
}

// walk is the state of MayWork.
type walk struct {
	def *Definition
	// exits has, by index, the ways in which a step can end; none until it has been reached.
	exits   [][]Exit
	reached StepSet
	queue   []*Step
}

func (w *walk) reach(s *Step) {
	if s != nil && !w.reached.Has(s) {
		w.reached.Add(s)
		w.queue = append(w.queue, s)
	}
}

// routedBy lists the steps that a run goes on to when this one ends in a certain way.
func (s *Step) routedBy(exit Exit) []string {
	switch {
	case exit != Skipped && exit != Failure:
		return s.After(exit.Branch())
	case exit == Failure && !s.PassesFailure():
		return s.Targets(OnError, "")
	case s.IsGate():
		return nil
	default:
		return s.Targets(Next, "")
	}
}

// isDue reports whether a step's needs and its else can be met.
func (w *walk) isDue(s *Step) bool {
	if source := w.def.Step(s.ElseOf); source != nil && !slices.Contains(w.exits[source.Index], Skipped) {
		return false
	}
	if s.RunWhen == Always || len(s.Needs) == 0 {
		return true
	}
	anyMet := false
	for _, need := range s.Needs {
		met := w.canMeet(need)
		if !met && (s.RunWhen == All || need.Branch != "") {
			return false
		}
		anyMet = anyMet || met
	}
	return anyMet
}

func (w *walk) canMeet(need Need) bool {
	source := w.def.Step(need.Step)
	return source != nil && slices.ContainsFunc(w.exits[source.Index], func(exit Exit) bool {
		if need.Branch != "" {
			return exit.Branch() == need.Branch
		}
		return exit != Skipped && (exit != Failure || source.PassesFailure())
	})
}
