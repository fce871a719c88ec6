package draft_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"millrace/app/draft"
	"millrace/app/field"
	"millrace/app/graph"
	"millrace/app/resource"
	"millrace/app/value"
	"millrace/app/workflow"
)

// In these tests a step's name is its identity: each new step gets one of its own, which no later edit changes.

// editRandomly makes edits as one person would on the canvas. It leaves out those that are refused.
func editRandomly(t *rapid.T, s draft.State, person string, count int) draft.State {
	for n := range count {
		def, _ := compile(s)
		edit := randomEdit(t, def)
		if edit.Op == draft.RenameStep {
			edit.Text = fmt.Sprintf("%s_%s", edit.Text, person[:min(len(person), 1)])
		}
		next, result, err := s.Apply(edit)
		if err != nil || wiringProblem(next) != "" {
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

func wiringProblem(s draft.State) string {
	_, problems := compile(s)
	for _, p := range problems.All() {
		if !p.Warning && (p.Path.HasPrefix("start") || len(p.Path) > 2 && slices.Contains(workflow.LinkFields, p.Path[2])) {
			return p.String()
		}
	}
	return ""
}

// runsDespite names the steps that can run although one gate goes a certain way. It is written from the manual,
// apart from the merge's own analysis.
func runsDespite(def *workflow.Definition, gate, branch string) map[string]bool {
	links := def.Links()
	search := func(blocked func(workflow.Link) bool, decided map[string]bool) map[string]bool {
		runs := map[string]bool{workflow.StartID: true}
		for range def.Steps {
			for _, s := range def.Steps {
				some, all := false, true
				for _, l := range links {
					if l.To != s.ID {
						continue
					}
					open, isNeed := runs[l.From] && !blocked(l), l.Kind == workflow.ByNeed
					if isNeed && s.RunWhen == workflow.Always {
						some = some || open || decided[l.From]
						continue
					}
					some = some || open
					required := l.Kind == workflow.ByElse || isNeed && (s.RunWhen == workflow.All || l.Exit.Branch() != "")
					all = all && (open || !required)
				}
				runs[s.ID] = some && all
			}
		}
		return runs
	}
	reachable := search(func(workflow.Link) bool { return false }, nil)
	named := map[string]bool{}
	for id, runs := range search(func(l workflow.Link) bool {
		return l.From != workflow.StartID && def.Step(l.From).Name == gate && l.Exit.Branch() != branch && l.Exit != workflow.AnyBranch
	}, reachable) {
		if runs && id != workflow.StartID {
			named[def.Step(id).Name] = true
		}
	}
	return named
}

func stepNames(steps []*workflow.Step) (names []string) {
	for _, s := range steps {
		names = append(names, s.Name)
	}
	return names
}

func drawSide(t *rapid.T) func(draft.Clash) draft.Side {
	return func(draft.Clash) draft.Side {
		return rapid.SampledFrom([]draft.Side{draft.Mine, draft.Theirs}).Draw(t, "choice")
	}
}

var mergeBases = []string{
	steps("id: a, name: A, ASK, next: b", "id: b, name: B, DELAY, next: c", "id: c, name: C, DELAY"),
	steps("id: a, name: A, ASK, needs: []", "id: b, name: B, DELAY, needs: [a]", "id: c, name: C, DELAY, needs: [b]"),
	steps("id: a, name: A, type: condition, ifTrue: b, ifFalse: c", "id: b, name: B, ASK, next: d", "id: c, name: C, DELAY, next: d",
		"id: d, name: D, DELAY"),
	steps("id: a, name: A, type: condition, needs: []", "id: b, name: B, ASK, needs: [{step: a, branch: true}]",
		"id: c, name: C, DELAY, needs: [{step: a, branch: false}]", "id: d, name: D, DELAY, needs: [b, c], runWhen: any"),
}

func TestAMergeFreesNoStepOfAGate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base := open(t, rapid.SampledFrom(mergeBases).Draw(t, "base"))
		base = saved(editRandomly(t, base, "base", rapid.IntRange(0, 4).Draw(t, "base edits")))
		mine := editRandomly(t, base, "one", rapid.IntRange(1, 6).Draw(t, "my edits"))
		theirs := saved(editRandomly(t, base, "other", rapid.IntRange(1, 6).Draw(t, "their edits")))
		merged, clashes := settle(t, base, mine, theirs, drawSide(t))
		fail := func(format string, args ...any) {
			t.Fatalf("%s\n  base %s\n  mine %s\ntheirs %s\nmerged %s\n%+v", fmt.Sprintf(format, args...),
				base.Document, mine.Document, theirs.Document, merged.Document, clashes)
		}
		was, _ := compile(base)
		one, _ := compile(mine)
		other, _ := compile(theirs)
		got, _ := compile(merged)
		inBase, inOne, inOther, names := stepNames(was.Steps), stepNames(one.Steps), stepNames(other.Steps), stepNames(got.Steps)

		if p := wiringProblem(merged); p != "" {
			fail("the links are invalid: %s", p)
		}
		for _, name := range stepNames(got.Entries()) {
			if !slices.Contains(stepNames(one.Entries()), name) && !slices.Contains(stepNames(other.Entries()), name) {
				fail("%s has become a start step", name)
			}
		}
		if len(slices.Compact(slices.Sorted(slices.Values(names)))) != len(names) {
			fail("a step is there twice")
		}
		for _, name := range slices.Concat(inOne, inOther) {
			inBoth := slices.Contains(inOne, name) && slices.Contains(inOther, name)
			if (inBoth || len(clashes) == 0 && !slices.Contains(inBase, name)) && !slices.Contains(names, name) {
				fail("%s is lost", name)
			}
		}
		for _, gate := range slices.Concat(one.Steps, other.Steps) {
			for _, branch := range gate.Branches() {
				runs := func(def *workflow.Definition) map[string]bool { return runsDespite(def, gate.Name, branch) }
				before, freeInOne, freeInOther := runs(was), runs(one), runs(other)
				for name := range runs(got) {
					if !freeInOne[name] && !freeInOther[name] {
						fail("%s now runs although %s goes %s", name, gate.Name, branch)
					}
					if len(clashes) == 0 && before[name] && (!freeInOne[name] || !freeInOther[name]) {
						fail("one side put %s behind %s, and that is lost", name, gate.Name)
					}
				}
			}
		}
	})
}

func TestAMergeWithAnUnchangedGraphGivesTheOtherSide(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base := saved(open(t, rapid.SampledFrom(mergeBases).Draw(t, "base")))
		changed := saved(editRandomly(t, base, "one", rapid.IntRange(1, 8).Draw(t, "edits")))
		result := on(draft.Set, "", "spec.result", "done")
		want, _ := compile(apply(t, changed, result))
		for _, pair := range [][2]draft.State{{changed, apply(t, base, result)}, {apply(t, base, result), changed}} {
			merged, clashes := pair[0].Merge(base, pair[1])
			if got, _ := compile(merged); len(clashes) > 0 || drawn(merged) != drawn(changed) || !slices.Equal(got.StepIDs(), want.StepIDs()) {
				t.Fatalf("%+v\n got %s\nwant %s", clashes, value.Encode(got.Spec), value.Encode(want.Spec))
			}
		}
	})
}

func TestAMergeOfPlaybooksIsATree(t *testing.T) {
	edit := func(t *rapid.T, s draft.State, person string) draft.State {
		for n := range rapid.IntRange(1, 6).Draw(t, "edits") {
			g := graph.OfPlaybook(playbookOf(s))
			from, to := rapid.SampledFrom(g.Nodes).Draw(t, "from").ID, rapid.SampledFrom(g.Nodes).Draw(t, "to").ID
			name := fmt.Sprint(person, n)
			next, result, err := s.Apply(rapid.SampledFrom([]draft.Edit{
				{Op: draft.AddStep, Text: "sequential", Link: workflow.Link{From: from}},
				{Op: draft.AddStep, Text: "loop", Link: workflow.Link{From: from, To: to}},
				link(draft.Connect, from, "", to), on(draft.DeleteSteps, to, "", ""), on(draft.Promote, from, "", to), on(draft.RenameStep, to, "", name),
			}).Draw(t, "edit"))
			for _, id := range result.Select {
				next = apply(t, next, on(draft.Set, id, "label", name), on(draft.RenameStep, id, "", name))
			}
			if err == nil && !strings.Contains(treeProblems(next), "tree") {
				s = next
			}
		}
		return s
	}
	rapid.Check(t, func(t *rapid.T) {
		base := saved(edit(t, draft.New(resource.KindPlaybook), "base"))
		mine, theirs := edit(t, base, "mine"), saved(edit(t, base, "theirs"))
		merged, _ := settle(t, base, mine, theirs, drawSide(t))
		if problems := treeProblems(merged); strings.Contains(problems, "tree") || strings.Contains(problems, "no node") {
			t.Fatalf("%s\n  base %s\n  mine %s\ntheirs %s\nmerged %s", problems, base.Document, mine.Document, theirs.Document, merged.Document)
		}
	})
}

func treeProblems(s draft.State) string {
	_, problems := s.Check(field.Known{}, "")
	return fmt.Sprint(problems.All())
}
