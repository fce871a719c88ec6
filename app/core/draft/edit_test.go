package draft_test

import (
	"fmt"
	"strings"
	"testing"

	"millrace/app/core/draft"
	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

func apply(t failer, s draft.State, edits ...draft.Edit) draft.State {
	t.Helper()
	for _, edit := range edits {
		var err error
		if s, _, err = s.Apply(edit); err != nil {
			t.Fatalf("%+v: %v", edit, err)
		}
	}
	return s
}

func open(t failer, file string) draft.State {
	t.Helper()
	s := apply(t, draft.New(resource.KindWorkflow), draft.Edit{Op: draft.Rewrite, Text: file})
	if s.Unread {
		t.Fatalf("%v", draft.SourceProblems(file, field.Known{}))
	}
	return s
}

func compile(s draft.State) (*workflow.Definition, *problem.List) {
	problems := &problem.List{}
	return workflow.Compile(s.Object().Get("spec"), field.Checker{List: problems}), problems
}

// outline writes routes as >, needs as = and elses as ~.
func outline(s draft.State) string {
	def, _ := compile(s)
	var words []string
	for _, l := range def.Links() {
		exit := strings.TrimPrefix("."+string(l.Exit), ".next")
		words = append(words, strings.TrimPrefix(l.From, workflow.StartID)+exit+map[workflow.LinkKind]string{workflow.ByRoute: ">", workflow.ByNeed: "=", workflow.ByElse: "~"}[l.Kind]+l.To)
	}
	return strings.Join(words, " ")
}

func steps(each ...string) string {
	return "steps:\n- {" + strings.NewReplacer("DELAY", "type: delay, delay: {seconds: 1}", "ASK", "type: approval").Replace(strings.Join(each, "}\n- {")) + "}"
}

func link(op draft.Op, from string, exit workflow.Exit, to string) draft.Edit {
	return draft.Edit{Op: op, Text: "transform", Link: workflow.Link{From: from, Exit: exit, To: to}}
}

func on(op draft.Op, step, address, text string) draft.Edit {
	return draft.Edit{Op: op, Steps: strings.Fields(step), Address: address, Text: text}
}

func TestLinksAreEditedInTheWayTheyAreWritten(t *testing.T) {
	routes, needs := steps("id: a, DELAY, next: b", "id: b, DELAY"), steps("id: a, DELAY, needs: []", "id: b, DELAY, needs: [a], runWhen: any")
	gate := steps("id: a, DELAY, next: ask", "id: ask, ASK, next: b", "id: b, DELAY")
	for name, c := range map[string]struct {
		file string
		edit draft.Edit
		want string
	}{
		"a loose step doesn't start":         {routes, link(draft.AddStep, "", "", ""), ">a a>b"},
		"a cut-off step doesn't start":       {routes, link(draft.Disconnect, "a", workflow.Success, "b"), ">a"},
		"nor does one that needs nothing":    {needs, link(draft.Disconnect, "a", workflow.Success, "b"), "=a"},
		"a way back keeps the start":         {routes, link(draft.Connect, "b", workflow.Success, "a"), ">a a>b b>a"},
		"needs stay needs":                   {needs, link(draft.AddStep, "a", workflow.Success, "b"), "=a a=transform transform=b"},
		"an error is always a route":         {needs, link(draft.AddStep, "b", workflow.Failure, ""), "=a b.onError>transform a=b"},
		"an approval's next is its yes":      {gate, link(draft.AddStep, "ask", workflow.Yes, ""), ">a a>ask ask.ifTrue>b ask.ifTrue>transform"},
		"a deleted step closes its gap":      {steps("id: a, DELAY, next: b", "id: b, DELAY, next: c", "id: c, DELAY"), on(draft.DeleteSteps, "b", "", ""), ">a a>c"},
		"and so does one that fanned out":    {steps("id: a, DELAY", "id: b, DELAY, needs: [a]", "id: c, DELAY, needs: [a]"), on(draft.DeleteSteps, "a", "", ""), ">b >c"},
		"a branch goes on guarding":          {steps("id: a, DELAY", "id: g, ASK", "id: c, DELAY, runWhen: any, needs: [a, {step: g, branch: true}]"), link(draft.AddStep, "g", workflow.Yes, "c"), ">a >g g.ifTrue=transform a=c g.ifTrue=c transform=c"},
		"a deleted gate lets nothing by":     {gate, on(draft.DeleteSteps, "ask", "", ""), ">a"},
		"routes become needs":                {gate, on(draft.Join, "b", "", "always"), ">a a>ask ask.ifTrue=b"},
		"needs become routes":                {needs, on(draft.Join, "b", "", draft.Routed), "=a a>b"},
		"an else is spliced into":            {steps("id: a, DELAY, if: 'false'", "id: b, DELAY, elseOf: a"), link(draft.AddStep, "a", workflow.Skipped, "b"), ">a a.skipped~transform transform=b"},
		"a removed case takes its links":     {steps("id: s, type: switch, switch: {value: 1}, onCase: {x: b}", "id: b, DELAY"), on(draft.Remove, "s", "switch.cases.0", ""), ">s"},
		"a loop back can't end at a need":    {needs, link(draft.Connect, "b", workflow.Success, "b"), "wait for itself"},
		"an error can't become a need":       {steps("id: a, DELAY, onError: b", "id: b, DELAY"), on(draft.Join, "b", "", "all"), "Remove it first"},
		"a step that is gone is said so":     {routes, on(draft.Set, "c", "name", "x"), "no longer there"},
		"a form can't write into the wiring": {routes, on(draft.Set, "a", "next", "a"), "no longer there"},
	} {
		next, _, err := open(t, c.file).Apply(c.edit)
		if got := outline(next); err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %q (%v), want %q", name, got, err, c.want)
		}
	}
}

func TestValuesAreStoredAsTheyWereMeant(t *testing.T) {
	set := func(address, text string, as draft.Type) draft.Edit {
		edit := on(draft.Set, "h", "http."+address, text)
		edit.As = as
		return edit
	}
	retype := func(to draft.Type) draft.Edit { return on(draft.Retype, "h", "http.body", string(to)) }
	for want, edits := range map[string][]draft.Edit{
		`"body":"00123"`:                       {set("body", "00123", draft.Text)},
		`"body":8202522731445525542`:           {set("body", "8202522731445525542", draft.Number)},
		`"body":"1,200"`:                       {set("body", "1,200", draft.Number)},
		`"body":{"z":1.50,"a":[]}`:             {set("body", `{"z": 1.50, "a": []}`, draft.Text), retype(draft.Object), retype(draft.Text), retype(draft.Object)},
		`"body":{"n":1}`:                       {set("body", `{"n": 1}`, draft.Text), retype(draft.Object), retype(draft.List), retype(draft.Object)},
		`"body":"back"`:                        {set("body", "back", draft.Text), retype(draft.Object), retype(draft.Text), retype(draft.List), retype(draft.Text)},
		`"body":["kept"]`:                      {set("body", "kept", draft.Text), retype(draft.List)},
		`"body":""`:                            {retype(draft.Blank)},
		`"expectStatus":[404]`:                 {on(draft.Append, "h", "http.expectStatus", ""), set("expectStatus.0", " 404 ", "")},
		`"headers":{"X.Y":"","name":"second"}`: {on(draft.Append, "h", "http.headers", ""), on(draft.Rekey, "h", "http.headers.0", "X.Y"), on(draft.Append, "h", "http.headers", ""), set("headers.1", "second", "")},
		``:                                     {set("body", "x", draft.Text), set("body", "", draft.Text), on(draft.Append, "h", "http.headers", ""), on(draft.Remove, "h", "http.headers.0", "")},
	} {
		s := apply(t, open(t, steps("id: h, type: http, http: {url: u}")), edits...)
		if got := string(value.Encode(s.Object().Object("spec").Objects("steps")[0].Get("http"))); got != strings.Replace(`{"url":"u",`+want+`}`, ",}", "}", 1) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestRenamingReachesEveryReference(t *testing.T) {
	const file = `inputs: [{name: IN}]
variables: {VAR: 1}
triggers: {schedule: {inputs: {IN: 1}}}
start: ID
steps:
- {id: ID, type: transform, if: inputs.IN, transform: {value: "steps.old {{ vars.VAR }}"}, next: each}
- {id: each, type: transform, foreach: "{{ tasks.ID.output }}", loop: {until: steps.ID.output}, transform: {value: {"{{ steps.ID.output }}": ["{{ input.IN }}"]}}}
- {id: other, elseOf: ID, type: condition, condition: {expression: "steps.ID.error"}}
- id: child
  needs: [ID]
  type: subworkflow
  subworkflow: {inline: {steps: [{id: old, type: delay, delay: {seconds: "{{ vars.VAR }}"}}], result: "{{ steps.old.output }}"}}
result: "{{ steps.ID.output }}"`
	named := func(id, in, variable string) draft.State {
		return open(t, strings.NewReplacer("ID", id, "IN", in, "VAR", variable).Replace(file))
	}
	got := apply(t, named("old", "a", "v"), on(draft.RenameStep, "old", "", "ne"), on(draft.RenameStep, "old", "", "new"),
		on(draft.Set, "", "spec.inputs.0.name", "b"), on(draft.Rekey, "", "spec.variables.0", "w"))
	if want := named("new", "b", "w"); !value.Identical(got.Object(), want.Object()) {
		t.Errorf(" got %s\nwant %s", got.Document, want.Document)
	}
}

func TestAnIDThatIsUsedAgainMeansItsNewStep(t *testing.T) {
	add, name := link(draft.AddStep, "", "", ""), func(text string) draft.Edit { return on(draft.Set, "transform", "name", text) }
	s := apply(t, draft.New(resource.KindWorkflow), add, name("O"), name("One"), add, name("On"), name("One"), name("Onerous"))
	if def, _ := compile(s); fmt.Sprint(def.StepIDs()) != "[one onerous]" {
		t.Errorf("got %s", s.Document)
	}
	s = apply(t, s, add, on(draft.DeleteSteps, "transform", "", ""))
	if _, _, err := s.Apply(on(draft.DeleteSteps, "transform", "", "")); err == nil {
		t.Error("deleting a step twice deleted another")
	}
}

func TestRefusedTypingStandsUntilItIsCorrected(t *testing.T) {
	key := func(text string) draft.Edit {
		return draft.Edit{Op: draft.Rekey, Steps: []string{"h"}, Address: "http.headers.1", Text: text, Typed: true}
	}
	s := apply(t, open(t, steps("id: h, type: http, http: {url: 'http://example.com', headers: {A: a, B: b}}")),
		key("A"), on(draft.Set, "h", "http.headers.1", "two"), on(draft.RenameStep, "h", "", "call"))
	if _, problems := s.Check(field.Known{}, ""); len(s.Refused) != 1 || !strings.Contains(fmt.Sprint(problems.All()), "spec.steps.0: Another entry") {
		t.Errorf("%v %v", s.Refused, problems.All())
	}
	for _, edit := range []draft.Edit{key("AB"), on(draft.Remove, "h", "http.headers.1", ""), on(draft.DeleteSteps, "h", "", "")} {
		if refused := apply(t, s, edit).Refused; len(refused) > 0 {
			t.Errorf("after %s: %v", edit.Op, refused)
		}
	}
}

func TestASourceThatCannotBeDrawnIsKeptBesideTheLastThatCould(t *testing.T) {
	good := open(t, steps("id: a, DELAY"))
	for text, word := range map[string]string{
		"": "empty", "steps: [": "not valid YAML", steps("id: a, DELAY", "id: a, DELAY"): "already has the id", steps("id: a, type: nap"): "nap", "steps: [1]": "must be an object",
		"kind: Agent\nmetadata: {name: a}\nspec: {}": "exactly one workflow", steps("id: a, DELAY") + "\n---\n" + steps("id: a, DELAY"): "exactly one workflow",
	} {
		s := apply(t, good, draft.Edit{Op: draft.Rewrite, Text: text})
		source, _ := s.SourceText()
		if _, problems := s.Check(field.Known{}, ""); source != text || s.Document != good.Document || !problems.Failed() || !strings.Contains(fmt.Sprint(problems.All()), word) {
			t.Errorf("%q: %v", text, problems.All())
		}
		if _, _, err := s.Apply(on(draft.Set, "a", "name", "x")); err == nil || apply(t, s, draft.Edit{Op: draft.DropSource}).Unread {
			t.Errorf("%q: only dropping the text may replace it", text)
		}
	}
	if _, problems := open(t, steps("id: a, DELAY, name: x, name: y")).Check(field.Known{}, ""); !strings.Contains(fmt.Sprint(problems.All()), "already on line") {
		t.Errorf("a key that is there twice would be saved: %v", problems.All())
	}
}

func TestADraftRefusesWhatWouldBreakOrLeak(t *testing.T) {
	s := open(t, "variables: {depot: north}\n"+steps("id: _1, DELAY"))
	for word, edit := range map[string]draft.Edit{
		"Give the entry a name": on(draft.Rekey, "", "spec.variables.0", ""),
		"never holds a secret":  {Op: draft.Rewrite, Typed: true, Text: "kind: ApiCredential\nspec: {auth: {secret: s3}}\n---\n" + steps("id: a, DELAY")},
	} {
		if _, _, err := s.Apply(edit); err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("%s: %v", word, err)
		}
	}
	if def, _ := compile(apply(t, s, on(draft.DuplicateSteps, "_1", "", ""))); fmt.Sprint(def.StepIDs()) != "[_1 step]" {
		t.Errorf("the ids are %v", def.StepIDs())
	}
}
