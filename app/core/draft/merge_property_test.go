package draft_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"millrace/app/core/draft"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// In these tests a step's name is its identity: each new step gets one of its own, which no later edit changes.

// editRandomly makes edits as one person would on the canvas. It leaves out those that are refused.
func editRandomly(t *rapid.T, s draft.State, person string, count int) draft.State {
	for n := range count {
		edit := randomEdit(t, definition(s))
		if edit.Op == draft.RenameStep {
			edit.Text = fmt.Sprintf("%s_%.1s", edit.Text, person)
		}
		next, result, err := s.Apply(edit)
		if err != nil || linkProblem(next) != "" {
			continue
		}
		for i, id := range result.Select {
			name := fmt.Sprintf("%s %d.%d", person, n, i)
			// Both people take the same ids, but never one that the base has.
			next = apply(t, next, on(draft.RenameStep, id, "", fmt.Sprintf("%.1s%d_%d", person, n, i)))
			next = apply(t, next, on(draft.Set, next.CurrentID(nil, id), "name", name))
		}
		s = next
	}
	return s
}

// linkProblem returns the first error in a draft's start or links, or "" if there is none.
func linkProblem(s draft.State) string {
	_, problems := compile(s)
	for _, p := range problems.All() {
		if !p.Warning && (p.Path.HasPrefix("start") || len(p.Path) > 2 && slices.Contains(workflow.LinkFields, p.Path[2])) {
			return p.String()
		}
	}
	return ""
}

// mayRun lists the steps that can run if only the open links can be taken. It is written from the manual, and shares
// nothing with the merge's own analysis. A step that always runs does so if one of its needs is reachable.
func mayRun(def *workflow.Definition, isOpen func(workflow.Link) bool, reachable map[string]bool) map[string]bool {
	links := def.Links()
	runs := map[string]bool{workflow.StartID: true}
	starts := func(s *workflow.Step) bool {
		hasWayIn := false
		for _, l := range links {
			isNeed := l.Kind == workflow.ByNeed
			switch {
			case l.To != s.ID:
				continue
			case runs[l.From] && isOpen(l):
				hasWayIn = true
			case isNeed && s.RunWhen == workflow.Always:
				hasWayIn = hasWayIn || reachable[l.From]
			case l.Kind == workflow.ByElse, isNeed && (s.RunWhen == workflow.All || l.Exit.Branch() != ""):
				return false
			}
		}
		return hasWayIn
	}
	for range def.Steps {
		for _, s := range def.Steps {
			runs[s.ID] = starts(s)
		}
	}
	return runs
}

// runsDespite names the steps that can run although one gate goes a certain way.
func runsDespite(def *workflow.Definition, gate, branch string) map[string]bool {
	isOpen := func(l workflow.Link) bool {
		leavesGate := l.From != workflow.StartID && def.Step(l.From).Name == gate
		return !leavesGate || l.Exit.Branch() == branch || l.Exit == workflow.AnyBranch
	}
	reachable := mayRun(def, func(workflow.Link) bool { return true }, nil)
	runs := mayRun(def, isOpen, reachable)
	named := map[string]bool{}
	for _, s := range def.Steps {
		if runs[s.ID] {
			named[s.Name] = true
		}
	}
	return named
}

func stepNames(steps []*workflow.Step) []string {
	var names []string
	for _, s := range steps {
		names = append(names, s.Name)
	}
	return names
}

func drawSide(t *rapid.T) func() draft.Side {
	return func() draft.Side {
		return rapid.SampledFrom([]draft.Side{draft.Mine, draft.Theirs}).Draw(t, "choice")
	}
}

var mergeBases = []string{
	steps(
		"id: a, name: A, ASK, next: b",
		"id: b, name: B, DELAY, next: c",
		"id: c, name: C, DELAY",
	),
	steps(
		"id: a, name: A, ASK, needs: []",
		"id: b, name: B, DELAY, needs: [a]",
		"id: c, name: C, DELAY, needs: [b]",
	),
	steps(
		"id: a, name: A, type: condition, ifTrue: b, ifFalse: c",
		"id: b, name: B, ASK, next: d",
		"id: c, name: C, DELAY, next: d",
		"id: d, name: D, DELAY",
	),
	steps(
		"id: a, name: A, type: condition, needs: []",
		"id: b, name: B, ASK, needs: [{step: a, branch: true}]",
		"id: c, name: C, DELAY, needs: [{step: a, branch: false}]",
		"id: d, name: D, DELAY, needs: [b, c], runWhen: any",
	),
}

func TestAMergeFreesNoStepOfAGate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base := open(t, rapid.SampledFrom(mergeBases).Draw(t, "base"))
		base = saved(editRandomly(t, base, "base", rapid.IntRange(0, 4).Draw(t, "base edits")))
		mine := editRandomly(t, base, "one", rapid.IntRange(1, 6).Draw(t, "my edits"))
		theirs := saved(editRandomly(t, base, "other", rapid.IntRange(1, 6).Draw(t, "their edits")))
		merged, clashes := settle(t, base, mine, theirs, drawSide(t))
		m := finishedMerge{
			base:  definition(base),
			one:   definition(mine),
			other: definition(theirs),
			got:   definition(merged),
			asked: len(clashes) > 0,
		}
		for _, fault := range []string{linkProblem(merged), m.misplacedStep(), m.freedStep()} {
			if fault != "" {
				t.Fatalf("%s\n  base %s\n  mine %s\ntheirs %s\nmerged %s\n%+v",
					fault, base.Document, mine.Document, theirs.Document, merged.Document, clashes)
			}
		}
	})
}

type finishedMerge struct {
	base, one, other, got *workflow.Definition
	// asked is set if there was a clash, whose choice may have given up what one side did.
	asked bool
}

// misplacedStep describes a step that was doubled, lost or made a start step; "" if there is none.
func (m finishedMerge) misplacedStep() string {
	for _, name := range stepNames(m.got.Entries()) {
		if !slices.Contains(stepNames(slices.Concat(m.one.Entries(), m.other.Entries())), name) {
			return name + " has become a start step"
		}
	}
	inOne, inOther, names := stepNames(m.one.Steps), stepNames(m.other.Steps), stepNames(m.got.Steps)
	if len(slices.Compact(slices.Sorted(slices.Values(names)))) != len(names) {
		return "a step is there twice"
	}
	for _, name := range slices.Concat(inOne, inOther) {
		inBoth := slices.Contains(inOne, name) && slices.Contains(inOther, name)
		isNew := !slices.Contains(stepNames(m.base.Steps), name)
		if (inBoth || isNew && !m.asked) && !slices.Contains(names, name) {
			return name + " is lost"
		}
	}
	return ""
}

// freedStep describes a step that is no longer behind a gate; "" if there is none.
func (m finishedMerge) freedStep() string {
	for _, gate := range slices.Concat(m.one.Steps, m.other.Steps) {
		for _, branch := range gate.Branches() {
			runs := func(def *workflow.Definition) map[string]bool { return runsDespite(def, gate.Name, branch) }
			inBase, inOne, inOther := runs(m.base), runs(m.one), runs(m.other)
			for name := range runs(m.got) {
				stoppedByBoth := !inOne[name] && !inOther[name]
				newlyStopped := inBase[name] && (!inOne[name] || !inOther[name])
				if stoppedByBoth || newlyStopped && !m.asked {
					return fmt.Sprintf("%s runs although %s goes %s", name, gate.Name, branch)
				}
			}
		}
	}
	return ""
}

func TestAMergeWithAnUnchangedGraphGivesTheOtherSide(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base := saved(open(t, rapid.SampledFrom(mergeBases).Draw(t, "base")))
		changed := saved(editRandomly(t, base, "one", rapid.IntRange(1, 8).Draw(t, "edits")))
		setResult := on(draft.Set, "", "spec.result", "done")
		withResult := apply(t, base, setResult)
		want := definition(apply(t, changed, setResult))
		for _, c := range []struct{ mine, theirs draft.State }{{changed, withResult}, {withResult, changed}} {
			merged, clashes := c.mine.Merge(base, c.theirs)
			got := definition(merged)
			if len(clashes) > 0 || drawn(merged) != drawn(changed) || !slices.Equal(got.StepIDs(), want.StepIDs()) {
				t.Fatalf("%+v\n got %s\nwant %s", clashes, value.Encode(got.Spec), value.Encode(want.Spec))
			}
		}
	})
}

// editPlaybookRandomly makes a few edits as one person. It leaves out those that are refused or break the tree.
func editPlaybookRandomly(t *rapid.T, s draft.State, person string) draft.State {
	for n := range rapid.IntRange(1, 6).Draw(t, "edits") {
		from, to := drawNodeIDs(t, s)
		name := fmt.Sprint(person, n)
		edit := rapid.SampledFrom([]draft.Edit{
			{Op: draft.AddStep, Text: "sequential", Link: workflow.Link{From: from}},
			{Op: draft.AddStep, Text: "loop", Link: workflow.Link{From: from, To: to}},
			link(draft.Connect, from, "", to),
			on(draft.DeleteSteps, to, "", ""),
			on(draft.Promote, from, "", to),
			on(draft.RenameStep, to, "", name),
		}).Draw(t, "edit")
		next, result, err := s.Apply(edit)
		if err != nil {
			continue
		}
		for _, id := range result.Select {
			next = apply(t, next, on(draft.Set, id, "label", name), on(draft.RenameStep, id, "", name))
		}
		if !strings.Contains(problemsOf(next), "tree") {
			s = next
		}
	}
	return s
}

func TestAMergeOfPlaybooksIsATree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base := saved(editPlaybookRandomly(t, draft.New(resource.KindPlaybook), "base"))
		mine := editPlaybookRandomly(t, base, "mine")
		theirs := saved(editPlaybookRandomly(t, base, "theirs"))
		merged, _ := settle(t, base, mine, theirs, drawSide(t))
		if problems := problemsOf(merged); strings.Contains(problems, "tree") || strings.Contains(problems, "no node") {
			t.Fatalf("%s\n  base %s\n  mine %s\ntheirs %s\nmerged %s",
				problems, base.Document, mine.Document, theirs.Document, merged.Document)
		}
	})
}
