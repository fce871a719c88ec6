package draft_test

import (
	"cmp"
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

// canvasOps has the edits that add steps and links twice, so that graphs tend to grow.
var canvasOps = rapid.SampledFrom([]draft.Op{
	draft.AddStep, draft.AddStep, draft.Connect, draft.Connect, draft.Disconnect, draft.DeleteSteps,
	draft.DuplicateSteps, draft.Join, draft.RenameStep, draft.Move, draft.Set, draft.Append,
})

// randomEdit returns an edit that the canvas could send for a workflow. It may be one that is refused.
func randomEdit(t *rapid.T, def *workflow.Definition) draft.Edit {
	g := graph.Of(def)
	from := rapid.SampledFrom(g.Nodes).Draw(t, "from")
	to := rapid.SampledFrom(g.Nodes).Draw(t, "to")
	edit := draft.Edit{
		Op:    canvasOps.Draw(t, "op"),
		Steps: []string{from.ID},
		Link:  workflow.Link{From: from.ID, Exit: rapid.SampledFrom(from.Ports).Draw(t, "port").Exit, To: to.ID},
		X:     40,
		Y:     40,
	}
	text := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "text") }
	switch edit.Op {
	case draft.AddStep, draft.Disconnect:
		edit.Steps = nil
		edit.Text = text("delay", "approval", "condition", "switch")
		edit.Link.To = ""
		if len(g.Edges) > 0 && (edit.Op == draft.Disconnect || rapid.Bool().Draw(t, "splice")) {
			edit.Link = rapid.SampledFrom(g.Edges).Draw(t, "edge").Link
		}
	case draft.Connect:
		edit.Steps = nil
	case draft.DeleteSteps, draft.DuplicateSteps:
		edit.Steps = slices.Compact([]string{from.ID, to.ID})
	case draft.Join:
		edit.Text = text(draft.Routed, "all", "any", "always")
	case draft.RenameStep:
		edit.Text = text("x", "y", "z")
	case draft.Set:
		edit.Address = "if"
		edit.Text = "true"
	case draft.Append:
		edit.Address = "switch.cases"
	}
	return edit
}

// sortedLinks lists a workflow's links without their kinds, and with the steps in newIDs renamed.
func sortedLinks(def *workflow.Definition, newIDs map[string]string) []string {
	var links []string
	for _, l := range def.Links() {
		l.From = cmp.Or(newIDs[l.From], l.From)
		l.To = cmp.Or(newIDs[l.To], l.To)
		links = append(links, linkText(l))
	}
	slices.Sort(links)
	return links
}

func linkText(l workflow.Link) string { return l.From + " " + string(l.Exit) + " " + l.To }

// isUnfilled reports whether a problem only says that a new step's form has not been filled in.
func isUnfilled(p problem.Problem) bool {
	return strings.HasPrefix(p.Message, "is required") && p.Path[0] == "steps" ||
		strings.HasPrefix(p.Message, "needs either") ||
		strings.HasPrefix(p.Message, "is empty")
}

// Whatever is done on the canvas, the links stay valid, and are those that were drawn.
func TestRandomEditsKeepTheLinksValid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := draft.New(resource.KindWorkflow)
		for range rapid.IntRange(1, 40).Draw(t, "edits") {
			before := definition(s)
			edit := randomEdit(t, before)
			next, _, err := s.Apply(edit)
			if err != nil {
				isRefusal := problem.Is(err, problem.Invalid) || problem.Is(err, problem.Conflict)
				if !isRefusal || next.Document != s.Document {
					t.Fatalf("%+v: %v", edit, err)
				}
				continue
			}
			after, problems := compile(next)
			for _, p := range problems.All() {
				if !p.Warning && !isUnfilled(p) {
					t.Fatalf("%+v: %v\n%s\n%s", edit, p, s.Document, next.Document)
				}
			}
			if !hasItsEffect(edit, before, after) {
				t.Fatalf("%+v\n%s\n%s", edit, value.Encode(before.Spec), value.Encode(after.Spec))
			}
			s = next
		}
	})
}

// hasItsEffect reports whether an edit changed the links in the way that it should, and in no other.
func hasItsEffect(edit draft.Edit, before, after *workflow.Definition) bool {
	oldLinks, newLinks := sortedLinks(before, nil), sortedLinks(after, nil)
	edited := linkText(edit.Link)
	switch edit.Op {
	case draft.Move:
		return value.Identical(before.Meaning(), after.Meaning())
	case draft.Join, draft.Set, draft.Append:
		return slices.Equal(oldLinks, newLinks)
	case draft.Connect:
		return slices.Contains(newLinks, edited) && len(newLinks) <= len(oldLinks)+1
	case draft.Disconnect:
		return slices.Equal(slices.DeleteFunc(oldLinks, func(l string) bool { return l == edited }), newLinks)
	case draft.RenameStep:
		return slices.Equal(newLinks, sortedLinks(before, map[string]string{edit.Steps[0]: edit.Text}))
	default:
		return true
	}
}
