package workflow

import "slices"

// StepsThatMayRun finds the steps that could do their work in some run, if each step can end only in the ways that
// exits lists for it. It looks at the graph alone. Where that can't tell, it includes the step.
func (d *Definition) StepsThatMayRun(exits func(*Step) []Exit) StepSet {
	w := exitWalk{def: d, exits: make([][]Exit, len(d.Steps)), reached: d.NewSet()}
	for _, s := range d.Starts {
		w.reach(s)
	}
	for s := range d.In(d.WithNeeds) {
		if w.canStart(s) {
			w.reach(s)
		}
	}
	mayRun := d.NewSet()
	for len(w.queue) > 0 {
		s := w.queue[0]
		w.queue = w.queue[1:]
		w.exits[s.Index] = exits(s)
		for _, exit := range w.exits[s.Index] {
			if exit != Skipped {
				mayRun.Add(s)
			}
			for _, id := range s.targetsOfExit(exit) {
				w.reach(d.Step(id))
			}
		}
		for _, dependent := range s.Dependents {
			if w.canStart(dependent) {
				w.reach(dependent)
			}
		}
	}
	return mayRun
}

// exitWalk is a search through the graph that follows only some exits of each step.
type exitWalk struct {
	def *Definition
	// exits has the ways in which each step can end, by its index. A step that has not been reached has none.
	exits   [][]Exit
	reached StepSet
	queue   []*Step
}

func (w *exitWalk) reach(s *Step) {
	if s != nil && !w.reached.Has(s) {
		w.reached.Add(s)
		w.queue = append(w.queue, s)
	}
}

// targetsOfExit lists the steps that a run goes on to when this one ends in a certain way.
func (s *Step) targetsOfExit(exit Exit) []string {
	switch {
	case exit != Skipped && exit != Failure:
		return s.After(exit.Branch())
	case exit == Failure && !s.ContinuesOnFailure():
		return s.Targets(OnError, "")
	case s.IsBranching():
		return nil
	default:
		return s.Targets(Next, "")
	}
}

// canStart reports whether a step's needs and its else can be met.
func (w *exitWalk) canStart(s *Step) bool {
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

func (w *exitWalk) canMeet(need Need) bool {
	source := w.def.Step(need.Step)
	return source != nil && slices.ContainsFunc(w.exits[source.Index], func(exit Exit) bool {
		if need.Branch != "" {
			return exit.Branch() == need.Branch
		}
		return exit != Skipped && (exit != Failure || source.ContinuesOnFailure())
	})
}
