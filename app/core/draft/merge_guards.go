package draft

// A guard is an outcome of an approval, a condition, a switch or a step's own if, after which a certain step doesn't
// run. For example, a step on the approved branch of an approval is guarded by its rejection. A merge must not take
// a guard away from a step, even if each side's change is harmless by itself.

import (
	"math/big"
	"slices"

	"millrace/app/core/workflow"
)

// guardSet has one bit for each guard of a step. It is nil for a step that can't run, which counts as having them all.
type guardSet = *big.Int

// guardsByStep has the guards of each step that can run.
type guardsByStep map[string]guardSet

// isBranching reports whether a step is an approval, a condition or a switch in any of the three documents.
func (g *graphMerger) isBranching(id string) bool {
	return slices.ContainsFunc(g.graphs.all(), func(s stepGraph) bool {
		stepType := stepTypeOf(s.steps.Object(id))
		return stepType != nil && (&workflow.Step{Type: stepType}).IsBranching()
	})
}

// isSafe reports whether the merged graph can be written, starts no new step, and leaves each step its guards.
func (g *graphMerger) isSafe(choices regionChoices) bool {
	if len(g.regions) == 0 {
		return true
	}
	wanted := g.mergedGraph(choices)
	written := newStepGraph(g.write(wanted))
	if !sameLinks(written.links, wanted.links) || g.addsInvalidLinks(written) || g.addsStart(written) {
		return false
	}
	// A choice gives up the other side's changes in its regions, so those are no longer expected.
	expected := triple[stepGraph]{
		base:   g.graphs.base,
		mine:   g.withoutRejected(Mine, choices),
		theirs: g.withoutRejected(Theirs, choices),
	}
	finder := g.newGuardFinder()
	mergedGuards := finder.find(written)
	expectedGuards := mapTriple(expected, finder.find)
	originalGuards := mapTriple(g.graphs, finder.find)
	for _, id := range written.steps.Keys() {
		// A guard that the step had on both sides stays, whatever was chosen.
		if !includes(mergedGuards[id], intersect(originalGuards.mine[id], originalGuards.theirs[id])) {
			return false
		}
		had := mapTriple(expectedGuards, func(guards guardsByStep) guardSet { return guards[id] })
		exists := mapTriple(expected, func(s stepGraph) bool { return s.steps.Has(id) })
		if !keepsGuards(mergedGuards[id], had, exists) {
			return false
		}
	}
	return true
}

// withoutRejected returns a side's graph without its changes to the regions that were given to the other side.
func (g *graphMerger) withoutRejected(side Side, choices regionChoices) stepGraph {
	return g.assemble(func(r *region) subgraph {
		if choices[r] == side.other() {
			return r.subgraphs.base
		}
		return r.subgraphs.of(side)
	})
}

// addsInvalidLinks reports whether the merged graph has invalid links in a step where neither side had any.
func (g *graphMerger) addsInvalidLinks(merged stepGraph) bool {
	for id := range merged.hasInvalidLinks {
		if !g.graphs.mine.hasInvalidLinks[id] && !g.graphs.theirs.hasInvalidLinks[id] {
			return true
		}
	}
	return false
}

// addsStart reports whether the merged graph starts at a step that neither side starts at.
func (g *graphMerger) addsStart(merged stepGraph) bool {
	starts := linksFrom(slices.Concat(g.graphs.mine.links, g.graphs.theirs.links), workflow.StartID)
	wasStart := setOf(endsOf(starts))
	return slices.ContainsFunc(linksFrom(merged.links, workflow.StartID), func(l workflow.Link) bool {
		return !wasStart[l.To]
	})
}

// keepsGuards reports whether a merged step is as both sides want it: it has the guards that both kept or either
// added, and it can run unless a side cut it off. exists says which documents have the step.
func keepsGuards(merged guardSet, had triple[guardSet], exists triple[bool]) bool {
	canRun := merged != nil
	couldRun := mapTriple(had, func(guards guardSet) bool { return guards != nil })
	if !exists.mine {
		return canRun == couldRun.theirs && includes(merged, had.theirs)
	}
	if !exists.theirs {
		return canRun == couldRun.mine && includes(merged, had.mine)
	}
	if canRun != mergeFlag(couldRun) {
		return false
	}
	for _, side := range sides {
		added := had.of(side)
		if added == nil {
			continue
		}
		if had.base != nil {
			added = new(big.Int).AndNot(added, had.base)
		}
		if !includes(merged, added) {
			return false
		}
	}
	return includes(merged, intersect(had.mine, had.theirs))
}

// intersect returns the guards that are in both sets.
func intersect(a, b guardSet) guardSet {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	default:
		return new(big.Int).And(a, b)
	}
}

// includes reports whether a set has every guard of another.
func includes(set, subset guardSet) bool {
	if set == nil {
		return true
	}
	return subset != nil && new(big.Int).AndNot(subset, set).Sign() == 0
}

// guardFinder finds the guards of steps. It gives a guard the same bit in all the graphs of one merge.
type guardFinder struct {
	// bits has, for each branching step and each step with an if, the bit of each of its outcomes.
	bits        map[string]map[workflow.Exit]int
	bitCount    int
	isBranching map[string]bool
}

// unlinkedExit stands for the outcomes of a branching step that no link leaves by.
const unlinkedExit workflow.Exit = ""

func (g *graphMerger) newGuardFinder() *guardFinder {
	f := &guardFinder{bits: map[string]map[workflow.Exit]int{}, isBranching: map[string]bool{}}
	for _, l := range g.allLinks() {
		switch {
		case g.isBranching(l.From):
			f.isBranching[l.From] = true
			f.assignBits(l.From, unlinkedExit, l.Exit)
		case g.steps.Object(l.From).Has("if"):
			f.assignBits(l.From, workflow.Success, workflow.Skipped)
		}
	}
	return f
}

// assignBits gives a bit to each of a step's exits that has none yet.
func (f *guardFinder) assignBits(id string, exits ...workflow.Exit) {
	if f.bits[id] == nil {
		f.bits[id] = map[workflow.Exit]int{}
	}
	for _, exit := range exits {
		if _, ok := f.bits[id][exit]; !ok {
			f.bits[id][exit] = f.bitCount
			f.bitCount++
		}
	}
}

// find returns the guards of each step. It visits steps until nothing changes, which on a cycle takes several rounds.
func (f *guardFinder) find(s stepGraph) guardsByStep {
	into := map[string][]workflow.Link{}
	for _, l := range s.links {
		into[l.To] = append(into[l.To], l)
	}
	next := successors(s.links)
	found := guardsByStep{workflow.StartID: new(big.Int)}
	for queue := slices.Clone(next[workflow.StartID]); len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		guards := f.guardsOfStep(found, into[id], workflow.RunWhen(s.runWhen[id]))
		if guards != nil && (found[id] == nil || found[id].Cmp(guards) != 0) {
			found[id] = guards
			queue = append(queue, next[id]...)
		}
	}
	return found
}

// guardsOfStep returns the guards of each link that a step can't run without, and those that all its links share.
func (f *guardFinder) guardsOfStep(found guardsByStep, into []workflow.Link, runWhen workflow.RunWhen) guardSet {
	var shared guardSet
	required := new(big.Int)
	for _, l := range into {
		guards := f.guardsOfLink(found[l.From], l)
		if guards != nil && l.Kind == workflow.ByNeed && runWhen == workflow.Always {
			guards = new(big.Int)
		}
		shared = intersect(shared, guards)
		if !isRequired(l, runWhen) {
			continue
		}
		if guards == nil {
			return nil
		}
		required.Or(required, guards)
	}
	if shared == nil {
		return nil
	}
	return required.Or(required, shared)
}

// isRequired reports whether the step at a link's end can run only if that link is taken.
func isRequired(l workflow.Link, runWhen workflow.RunWhen) bool {
	if l.Kind != workflow.ByNeed {
		return l.Kind == workflow.ByElse
	}
	return runWhen != workflow.Always && (runWhen != workflow.Any || l.Exit.Branch() != "")
}

// guardsOfLink returns the guards of the step at a link's start, and that step's outcomes which don't take the link.
func (f *guardFinder) guardsOfLink(ofStart guardSet, l workflow.Link) guardSet {
	if ofStart == nil {
		return nil
	}
	guards := new(big.Int).Set(ofStart)
	if !f.isBranching[l.From] && l.Kind == workflow.ByRoute { // A route is followed even if its step was skipped.
		return guards
	}
	for outcome, bit := range f.bits[l.From] {
		if !isTakenOn(l.Exit, outcome) {
			guards.SetBit(guards, bit, 1)
		}
	}
	return guards
}

// isTakenOn reports whether a link that leaves by an exit is taken when its step has the given outcome.
func isTakenOn(exit, outcome workflow.Exit) bool {
	switch exit {
	case outcome:
		return true
	case workflow.AnyBranch:
		return outcome.Branch() != ""
	case workflow.Success: // A repeated approval's plain exit is taken whatever the answers were.
		return outcome == workflow.Yes || outcome == workflow.No
	default:
		return false
	}
}
