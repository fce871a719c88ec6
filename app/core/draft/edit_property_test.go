package draft_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"millrace/app/core/draft"
	"millrace/app/core/graph"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

func randomEdit(t *rapid.T, def *workflow.Definition) draft.Edit {
	g := graph.Of(def)
	from, to := rapid.SampledFrom(g.Nodes).Draw(t, "from"), rapid.SampledFrom(g.Nodes).Draw(t, "to")
	edit := draft.Edit{
		Op: rapid.SampledFrom([]draft.Op{
			draft.AddStep, draft.AddStep, draft.Connect, draft.Connect, draft.Disconnect, draft.DeleteSteps, draft.DuplicateSteps, draft.Join, draft.RenameStep, draft.Move, draft.Set, draft.Append,
		}).Draw(t, "op"),
		Link: workflow.Link{From: from.ID, Exit: rapid.SampledFrom(from.Ports).Draw(t, "port").Exit, To: to.ID}, X: 40, Y: 40,
	}
	text := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "text") }
	switch edit.Op {
	case draft.AddStep, draft.Disconnect:
		if edit.Text, edit.Link.To = text("delay", "approval", "condition", "switch"), ""; len(g.Edges) > 0 && (edit.Op == draft.Disconnect || rapid.Bool().Draw(t, "splice")) {
			edit.Link = rapid.SampledFrom(g.Edges).Draw(t, "edge").Link
		}
		return edit
	case draft.Connect:
		return edit
	case draft.Join:
		edit.Text = text(draft.Routed, "all", "any", "always")
	case draft.RenameStep:
		edit.Text = text("x", "y", "z")
	case draft.Set:
		edit.Address, edit.Text = "if", "true"
	case draft.Append:
		edit.Address = "switch.cases"
	}
	edit.Steps = slices.Compact([]string{from.ID, to.ID})[:1]
	if edit.Op == draft.DeleteSteps || edit.Op == draft.DuplicateSteps {
		edit.Steps = slices.Compact([]string{from.ID, to.ID})
	}
	return edit
}

func sortedLinks(def *workflow.Definition, rename func(string) string) (all []string) {
	for _, l := range def.Links() {
		all = append(all, rename(l.From)+" "+string(l.Exit)+" "+rename(l.To))
	}
	slices.Sort(all)
	return all
}

// Whatever is done on the canvas, the wiring stays one that the language can say, and is what was drawn.
func TestRandomEditsKeepTheWiringSound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := draft.New(resource.KindWorkflow)
		for range rapid.IntRange(1, 40).Draw(t, "edits") {
			before, _ := compile(s)
			edit := randomEdit(t, before)
			next, _, err := s.Apply(edit)
			if err != nil {
				if next.Document != s.Document || !problem.Is(err, problem.Invalid) && !problem.Is(err, problem.Conflict) {
					t.Fatalf("%+v: %v", edit, err)
				}
				continue
			}
			after, problems := compile(next)
			for _, p := range problems.All() {
				if incomplete := strings.HasPrefix(p.Message, "is required") && p.Path[0] == "steps" || strings.HasPrefix(p.Message, "needs either") || strings.HasPrefix(p.Message, "is empty"); !p.Warning && !incomplete {
					t.Fatalf("%+v: %v\n%s\n%s", edit, p, s.Document, next.Document)
				}
			}
			checkEffect(t, edit, before, after)
			s = next
		}
	})
}

func checkEffect(t *rapid.T, edit draft.Edit, before, after *workflow.Definition) {
	same := func(id string) string { return id }
	was, now, meant := sortedLinks(before, same), sortedLinks(after, same), edit.Link.From+" "+string(edit.Link.Exit)+" "+edit.Link.To
	sound := true
	switch edit.Op {
	case draft.Move:
		sound = value.Identical(before.Meaning(), after.Meaning())
	case draft.Join, draft.Set, draft.Append:
		sound = slices.Equal(was, now)
	case draft.Connect:
		sound = slices.Contains(now, meant) && len(now) <= len(was)+1
	case draft.Disconnect:
		sound = slices.Equal(slices.DeleteFunc(was, func(l string) bool { return l == meant }), now)
	case draft.RenameStep:
		sound = slices.Equal(now, sortedLinks(before, func(id string) string { return map[bool]string{true: edit.Text, false: id}[id == edit.Steps[0]] }))
	}
	if !sound {
		t.Fatalf("%+v\n%s\n%s", edit, value.Encode(before.Spec), value.Encode(after.Spec))
	}
}
