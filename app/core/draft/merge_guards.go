package draft

import (
	"math/big"
	"slices"

	"millrace/app/core/workflow"
)

// A guard is a way that an approval, a condition, a switch or a step's own if can go, and after which a certain
// step doesn't run. A merge must not free a step of one.

// guards has the guards of each step that can run, as bits. A step that nothing leads to has no entry.
type guards map[string]*big.Int

// isGate is true of approvals, conditions and switches.
func (g *graphMerge) isGate(id string) bool {
	return slices.ContainsFunc(g.shapes.all(), func(s shape) bool {
		stepType := typeOf(s.steps.Object(id))
		return stepType != nil && (&workflow.Step{Type: stepType}).IsGate()
	})
}

// isSound reports whether the merged graph can be written, starts nothing new, and keeps each step behind its guards.
func (g *graphMerge) isSound(choices map[*region]Side) bool {
	if len(g.regions) == 0 {
		return true
	}
	wanted := g.outcome(choices)
	merged := shapeOf(g.write(wanted))
	if !sameLinks(merged.links, wanted.links) || g.breaksWiring(merged) || g.addsStart(merged) {
		return false
	}
	// A choice gives up the other side's changes in its regions, so those are no longer expected.
	expected := three[shape]{base: g.shapes.base, mine: g.remainder(Mine, choices), theirs: g.remainder(Theirs, choices)}
	find := g.newGuardFinder().find
	got, before, original := find(merged), mapThree(expected, find), mapThree(g.shapes, find)
	for _, id := range merged.steps.Keys() {
		has := mapThree(expected, func(s shape) bool { return s.steps.Has(id) })
		// What the step was behind on every side that had it stands, whatever was chosen.
		if !covers(got[id], common(original.mine[id], original.theirs[id])) || !keepsGuards(got[id], guardsOf(before, id), has) {
			return false
		}
	}
	return true
}

// remainder is a side's graph without its changes to the regions that were given to the other side.
func (g *graphMerge) remainder(side Side, choices map[*region]Side) shape {
	return g.assemble(func(r *region) part {
		if choices[r] == side.other() {
			return r.parts.base
		}
		return r.parts.of(side)
	})
}

func (g *graphMerge) breaksWiring(merged shape) bool {
	for id := range merged.miswired {
		if !g.shapes.mine.miswired[id] && !g.shapes.theirs.miswired[id] {
			return true
		}
	}
	return false
}

func (g *graphMerge) addsStart(merged shape) bool {
	starts := map[string]bool{}
	for _, l := range slices.Concat(g.shapes.mine.links, g.shapes.theirs.links) {
		starts[l.To] = starts[l.To] || l.From == workflow.StartID
	}
	return slices.ContainsFunc(merged.links, func(l workflow.Link) bool { return l.From == workflow.StartID && !starts[l.To] })
}

func guardsOf(all three[guards], id string) three[*big.Int] {
	return mapThree(all, func(g guards) *big.Int { return g[id] })
}

// keepsGuards holds one step to both sides' wishes: it has the guards that both kept or either added, and it can
// run unless a side cut it off. A nil set is that of a step that can't run.
func keepsGuards(got *big.Int, was three[*big.Int], has three[bool]) bool {
	if !has.mine {
		return (got == nil) == (was.theirs == nil) && covers(got, was.theirs)
	}
	if !has.theirs {
		return (got == nil) == (was.mine == nil) && covers(got, was.mine)
	}
	runs := mapThree(was, func(set *big.Int) map[bool]bool { return map[bool]bool{true: set != nil} })
	if survives(runs, true) != (got != nil) {
		return false
	}
	for _, side := range sides {
		added := was.of(side)
		if added == nil {
			continue
		}
		if was.base != nil {
			added = new(big.Int).AndNot(added, was.base)
		}
		if !covers(got, added) {
			return false
		}
	}
	return covers(got, common(was.mine, was.theirs))
}

// common is the guards that are in both sets. A step that can't run has them all.
func common(a, b *big.Int) *big.Int {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	default:
		return new(big.Int).And(a, b)
	}
}

func covers(got, wanted *big.Int) bool {
	return got == nil || wanted != nil && new(big.Int).AndNot(wanted, got).Sign() == 0
}

// guardFinder numbers guards alike for all the graphs of one merge.
type guardFinder struct {
	// bits has, for each step that guards, the bit of each way that it can go.
	bits  map[string]map[workflow.Exit]int
	gates map[string]bool
}

// unlinked stands for the ways of a gate that no link leaves by.
const unlinked workflow.Exit = ""

func (g *graphMerge) newGuardFinder() guardFinder {
	f, count := guardFinder{bits: map[string]map[workflow.Exit]int{}, gates: map[string]bool{}}, 0
	for _, l := range slices.Concat(g.shapes.base.links, g.shapes.mine.links, g.shapes.theirs.links) {
		f.gates[l.From] = g.isGate(l.From)
		exits := []workflow.Exit{unlinked, l.Exit}
		if !f.gates[l.From] {
			exits = []workflow.Exit{workflow.Success, workflow.Skipped}
		}
		if f.bits[l.From] == nil && (f.gates[l.From] || g.contents.Object(l.From).Has("if")) {
			f.bits[l.From] = map[workflow.Exit]int{}
		}
		for _, exit := range exits {
			if _, numbered := f.bits[l.From][exit]; !numbered && f.bits[l.From] != nil {
				f.bits[l.From][exit] = count
				count++
			}
		}
	}
	return f
}

// find narrows each step's guards until nothing changes, which on a cycle takes more than one visit.
func (f guardFinder) find(s shape) guards {
	into, after := map[string][]workflow.Link{}, map[string][]string{}
	for _, l := range s.links {
		into[l.To] = append(into[l.To], l)
		after[l.From] = append(after[l.From], l.To)
	}
	found := guards{workflow.StartID: new(big.Int)}
	for queue := slices.Clone(after[workflow.StartID]); len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		set := f.join(found, into[id], workflow.RunWhen(s.rules[id]))
		if set != nil && (found[id] == nil || found[id].Cmp(set) != 0) {
			found[id] = set
			queue = append(queue, after[id]...)
		}
	}
	return found
}

// join gives a step the guards of each link that it can't do without, and those that all of its ways in share.
func (f guardFinder) join(found guards, links []workflow.Link, rule workflow.RunWhen) *big.Int {
	var shared *big.Int
	required := new(big.Int)
	for _, l := range links {
		passed := f.pass(found[l.From], l)
		if passed != nil && l.Kind == workflow.ByNeed && rule == workflow.Always {
			passed = new(big.Int)
		}
		shared = common(shared, passed)
		if !isRequired(l, rule) {
			continue
		}
		if passed == nil {
			return nil
		}
		required.Or(required, passed)
	}
	if shared == nil {
		return nil
	}
	return required.Or(required, shared)
}

func isRequired(l workflow.Link, rule workflow.RunWhen) bool {
	if l.Kind != workflow.ByNeed {
		return l.Kind == workflow.ByElse
	}
	return rule != workflow.Always && (rule != workflow.Any || l.Exit.Branch() != "")
}

// pass adds to the guards of a link's source the ways of that source which don't take the link.
func (f guardFinder) pass(source *big.Int, l workflow.Link) *big.Int {
	if source == nil {
		return nil
	}
	passed := new(big.Int).Set(source)
	if !f.gates[l.From] && l.Kind == workflow.ByRoute { // A route is followed even if its step was skipped.
		return passed
	}
	for exit, bit := range f.bits[l.From] {
		if exit != l.Exit && !takesAlso(l.Exit, exit) {
			passed.SetBit(passed, bit, 1)
		}
	}
	return passed
}

// takesAlso reports whether a link that leaves a gate by one exit is taken for another as well.
// A repeated approval's plain exit is taken whatever the answers were.
func takesAlso(own, other workflow.Exit) bool {
	isAnswer := other == workflow.Yes || other == workflow.No
	return own == workflow.AnyBranch && other.Branch() != "" || own == workflow.Success && isAnswer
}
