package draft_test

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"millrace/app/core/draft"
	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// apply makes edits that must succeed.
func apply(t rapid.TB, s draft.State, edits ...draft.Edit) draft.State {
	t.Helper()
	for _, edit := range edits {
		next, _, err := s.Apply(edit)
		if err != nil {
			t.Fatalf("%+v: %v", edit, err)
		}
		s = next
	}
	return s
}

// open returns a draft of a workflow that can be drawn.
func open(t rapid.TB, file string) draft.State {
	t.Helper()
	s := apply(t, draft.New(resource.KindWorkflow), rewrite(file))
	if s.Unread {
		t.Fatalf("%v", draft.SourceProblems(file, field.Known{}))
	}
	return s
}

// saved returns a draft as a version holds it, with no memory of its edits.
func saved(s draft.State) draft.State { return draft.State{Document: s.Document} }

// steps writes a workflow in YAML. In each step, DELAY and ASK stand for the fields of a delay and of an approval.
func steps(each ...string) string {
	expand := strings.NewReplacer("DELAY", "type: delay, delay: {seconds: 1}", "ASK", "type: approval")
	return "steps:\n- {" + expand.Replace(strings.Join(each, "}\n- {")) + "}"
}

// on returns an edit of the steps whose ids are given with spaces between them.
func on(op draft.Op, ids, address, text string) draft.Edit {
	return draft.Edit{Op: op, Steps: strings.Fields(ids), Address: address, Text: text}
}

// link returns an edit of a link. If it adds a step, that is a transform.
func link(op draft.Op, from string, exit workflow.Exit, to string) draft.Edit {
	return draft.Edit{Op: op, Text: "transform", Link: workflow.Link{From: from, Exit: exit, To: to}}
}

func rewrite(file string) draft.Edit { return draft.Edit{Op: draft.Rewrite, Text: file} }

func compile(s draft.State) (*workflow.Definition, *problem.List) {
	problems := &problem.List{}
	return workflow.Compile(s.Object().Get("spec"), field.Checker{List: problems}), problems
}

func definition(s draft.State) *workflow.Definition {
	def, _ := compile(s)
	return def
}

func firstStep(s draft.State) *value.Object { return s.Object().Object("spec").Objects("steps")[0] }

// problemsOf returns all the problems of a draft as one text.
func problemsOf(s draft.State) string {
	_, problems := s.Check(field.Known{}, "")
	return fmt.Sprint(problems.All())
}

// outline writes a draft's links as "from.exit>to": with > for a route, = for a need and ~ for an else.
// It leaves out the start and the plain exit.
func outline(s draft.State) string {
	arrows := map[workflow.LinkKind]string{workflow.ByRoute: ">", workflow.ByNeed: "=", workflow.ByElse: "~"}
	var words []string
	for _, l := range definition(s).Links() {
		from := strings.TrimPrefix(l.From, workflow.StartID)
		if l.Exit != workflow.Success {
			from += "." + string(l.Exit)
		}
		words = append(words, from+arrows[l.Kind]+l.To)
	}
	return strings.Join(words, " ")
}

// drawn is outline in sorted order, and with needs written as routes.
func drawn(s draft.State) string {
	words := strings.Fields(strings.ReplaceAll(outline(s), "=", ">"))
	slices.Sort(words)
	return strings.Join(words, " ")
}
