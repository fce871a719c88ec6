package draft_test

import (
	"fmt"
	"strings"
	"testing"

	"millrace/app/core/draft"
	"millrace/app/core/field"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

func TestLinksAreEditedInTheWayTheyAreWritten(t *testing.T) {
	routes := steps("id: a, DELAY, next: b", "id: b, DELAY")
	needs := steps("id: a, DELAY, needs: []", "id: b, DELAY, needs: [a], runWhen: any")
	gate := steps("id: a, DELAY, next: ask", "id: ask, ASK, next: b", "id: b, DELAY")
	for name, c := range map[string]struct {
		file string
		edit draft.Edit
		// want is the outline after the edit, and refusal is part of the error if there should be one.
		want, refusal string
	}{
		"a loose step doesn't start": {
			file: routes, edit: link(draft.AddStep, "", "", ""), want: ">a a>b",
		},
		"a cut-off step doesn't start": {
			file: routes, edit: link(draft.Disconnect, "a", workflow.Success, "b"), want: ">a",
		},
		"a step that loses its last need doesn't start": {
			file: needs, edit: link(draft.Disconnect, "a", workflow.Success, "b"), want: "=a",
		},
		"a way back keeps the start": {
			file: routes, edit: link(draft.Connect, "b", workflow.Success, "a"), want: ">a a>b b>a",
		},
		"needs stay needs": {
			file: needs, edit: link(draft.AddStep, "a", workflow.Success, "b"), want: "=a a=transform transform=b",
		},
		"an error is always a route": {
			file: needs, edit: link(draft.AddStep, "b", workflow.Failure, ""), want: "=a b.onError>transform a=b",
		},
		"an approval's next is its yes": {
			file: gate,
			edit: link(draft.AddStep, "ask", workflow.Yes, ""),
			want: ">a a>ask ask.ifTrue>b ask.ifTrue>transform",
		},
		"a deleted step closes its gap": {
			file: steps("id: a, DELAY, next: b", "id: b, DELAY, next: c", "id: c, DELAY"),
			edit: on(draft.DeleteSteps, "b", "", ""),
			want: ">a a>c",
		},
		"a deleted step that fanned out closes its gap": {
			file: steps("id: a, DELAY", "id: b, DELAY, needs: [a]", "id: c, DELAY, needs: [a]"),
			edit: on(draft.DeleteSteps, "a", "", ""),
			want: ">b >c",
		},
		"a branch goes on guarding": {
			file: steps("id: a, DELAY", "id: g, ASK", "id: c, DELAY, runWhen: any, needs: [a, {step: g, branch: true}]"),
			edit: link(draft.AddStep, "g", workflow.Yes, "c"),
			want: ">a >g g.ifTrue=transform a=c g.ifTrue=c transform=c",
		},
		"the steps after a deleted gate are cut off": {
			file: gate, edit: on(draft.DeleteSteps, "ask", "", ""), want: ">a",
		},
		"routes become needs": {
			file: gate, edit: on(draft.Join, "b", "", "always"), want: ">a a>ask ask.ifTrue=b",
		},
		"needs become routes": {
			file: needs, edit: on(draft.Join, "b", "", draft.Routed), want: "=a a>b",
		},
		"an else is spliced into": {
			file: steps("id: a, DELAY, if: 'false'", "id: b, DELAY, elseOf: a"),
			edit: link(draft.AddStep, "a", workflow.Skipped, "b"),
			want: ">a a.skipped~transform transform=b",
		},
		"a removed case takes its links": {
			file: steps("id: s, type: switch, switch: {value: 1}, onCase: {x: b}", "id: b, DELAY"),
			edit: on(draft.Remove, "s", "switch.cases.0", ""),
			want: ">s",
		},
		"a loop back can't end at a need": {
			file: needs, edit: link(draft.Connect, "b", workflow.Success, "b"), refusal: "wait for itself",
		},
		"an error can't become a need": {
			file:    steps("id: a, DELAY, onError: b", "id: b, DELAY"),
			edit:    on(draft.Join, "b", "", "all"),
			refusal: "Remove it first",
		},
		"a step that is gone can't be edited": {
			file: routes, edit: on(draft.Set, "c", "name", "x"), refusal: "no longer there",
		},
		"a form can't change a link": {
			file: routes, edit: on(draft.Set, "a", "next", "a"), refusal: "no longer there",
		},
	} {
		next, _, err := open(t, c.file).Apply(c.edit)
		if c.refusal != "" {
			if err == nil || !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("%s: got the error %v, want %q", name, err, c.refusal)
			}
			continue
		}
		if got := outline(next); err != nil || got != c.want {
			t.Errorf("%s: got %q (%v), want %q", name, got, err, c.want)
		}
	}
}

func TestValuesAreStoredAsTheyWereMeant(t *testing.T) {
	set := func(address, text string, as draft.Type) draft.Edit {
		edit := on(draft.Set, "h", "http."+address, text)
		edit.As = as
		return edit
	}
	setBody := func(text string) draft.Edit { return set("body", text, draft.Text) }
	retype := func(to draft.Type) draft.Edit { return on(draft.Retype, "h", "http.body", string(to)) }
	addHeader := on(draft.Append, "h", "http.headers", "")
	for want, edits := range map[value.JSON][]draft.Edit{
		`{"url":"u","body":"00123"}`:             {setBody("00123")},
		`{"url":"u","body":8202522731445525542}`: {set("body", "8202522731445525542", draft.Number)},
		`{"url":"u","body":"1,200"}`:             {set("body", "1,200", draft.Number)},
		`{"url":"u","body":["kept"]}`:            {setBody("kept"), retype(draft.List)},
		`{"url":"u","body":""}`:                  {retype(draft.Blank)},
		`{"url":"u","body":{"z":1.50,"a":[]}}`: {
			setBody(`{"z": 1.50, "a": []}`), retype(draft.Object), retype(draft.Text), retype(draft.Object),
		},
		`{"url":"u","body":{"n":1}}`: {
			setBody(`{"n": 1}`), retype(draft.Object), retype(draft.List), retype(draft.Object),
		},
		`{"url":"u","body":"back"}`: {
			setBody("back"), retype(draft.Object), retype(draft.Text), retype(draft.List), retype(draft.Text),
		},
		`{"url":"u","expectStatus":[404]}`: {
			on(draft.Append, "h", "http.expectStatus", ""), set("expectStatus.0", " 404 ", ""),
		},
		`{"url":"u","headers":{"X.Y":"","name":"second"}}`: {
			addHeader, on(draft.Rekey, "h", "http.headers.0", "X.Y"), addHeader, set("headers.1", "second", ""),
		},
		`{"url":"u"}`: {
			setBody("x"), setBody(""), addHeader, on(draft.Remove, "h", "http.headers.0", ""),
		},
	} {
		s := apply(t, open(t, steps("id: h, type: http, http: {url: u}")), edits...)
		if got := value.Encode(firstStep(s).Get("http")); got != want {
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
- id: each
  type: transform
  foreach: "{{ tasks.ID.output }}"
  loop: {until: steps.ID.output}
  transform: {value: {"{{ steps.ID.output }}": ["{{ input.IN }}"]}}
- {id: other, elseOf: ID, type: condition, condition: {expression: "steps.ID.error"}}
- id: child
  needs: [ID]
  type: subworkflow
  subworkflow:
    inline: {steps: [{id: old, type: delay, delay: {seconds: "{{ vars.VAR }}"}}], result: "{{ steps.old.output }}"}
result: "{{ steps.ID.output }}"`
	named := func(id, input, variable string) draft.State {
		return open(t, strings.NewReplacer("ID", id, "IN", input, "VAR", variable).Replace(file))
	}
	got := apply(t, named("old", "a", "v"),
		on(draft.RenameStep, "old", "", "ne"),
		on(draft.RenameStep, "old", "", "new"),
		on(draft.Set, "", "spec.inputs.0.name", "b"),
		on(draft.Rekey, "", "spec.variables.0", "w"),
	)
	if want := named("new", "b", "w"); !value.Identical(got.Object(), want.Object()) {
		t.Errorf(" got %s\nwant %s", got.Document, want.Document)
	}
}

func TestAnIDThatIsUsedAgainMeansItsNewStep(t *testing.T) {
	add := link(draft.AddStep, "", "", "")
	name := func(text string) draft.Edit { return on(draft.Set, "transform", "name", text) }
	s := apply(t, draft.New(resource.KindWorkflow), add, name("O"), name("One"))
	s = apply(t, s, add, name("On"), name("One"), name("Onerous"))
	if ids := fmt.Sprint(definition(s).StepIDs()); ids != "[one onerous]" {
		t.Errorf("got %s", s.Document)
	}
	s = apply(t, s, add, on(draft.DeleteSteps, "transform", "", ""))
	if _, _, err := s.Apply(on(draft.DeleteSteps, "transform", "", "")); err == nil {
		t.Error("deleting a step twice deleted another")
	}
}

func TestRefusedTypingStandsUntilItIsCorrected(t *testing.T) {
	typeKey := func(text string) draft.Edit {
		return draft.Edit{Op: draft.Rekey, Steps: []string{"h"}, Address: "http.headers.1", Text: text, Typed: true}
	}
	s := open(t, steps("id: h, type: http, http: {url: 'http://example.com', headers: {A: a, B: b}}"))
	s = apply(t, s, typeKey("A"), on(draft.Set, "h", "http.headers.1", "two"), on(draft.RenameStep, "h", "", "call"))
	if problems := problemsOf(s); len(s.Refused) != 1 || !strings.Contains(problems, "spec.steps.0: Another entry") {
		t.Errorf("%v %v", s.Refused, problems)
	}
	for _, correction := range []draft.Edit{
		typeKey("AB"),
		on(draft.Remove, "h", "http.headers.1", ""),
		on(draft.DeleteSteps, "h", "", ""),
	} {
		if refused := apply(t, s, correction).Refused; len(refused) > 0 {
			t.Errorf("after %s: %v", correction.Op, refused)
		}
	}
}

func TestASourceThatCannotBeDrawnIsKeptBesideTheLastThatCould(t *testing.T) {
	good := open(t, steps("id: a, DELAY"))
	for _, c := range []struct{ text, problem string }{
		{"", "empty"},
		{"steps: [", "not valid YAML"},
		{steps("id: a, DELAY", "id: a, DELAY"), "already has the id"},
		{steps("id: a, type: nap"), "nap"},
		{"steps: [1]", "must be an object"},
		{"kind: Agent\nmetadata: {name: a}\nspec: {}", "exactly one workflow"},
		{steps("id: a, DELAY") + "\n---\n" + steps("id: a, DELAY"), "exactly one workflow"},
	} {
		s := apply(t, good, rewrite(c.text))
		if source, err := s.SourceText(); err != nil || source != c.text || s.Document != good.Document {
			t.Errorf("%q: the source is %q (%v), and the document %s", c.text, source, err, s.Document)
		}
		_, problems := s.Check(field.Known{}, "")
		if !problems.Failed() || !strings.Contains(fmt.Sprint(problems.All()), c.problem) {
			t.Errorf("%q: %v", c.text, problems.All())
		}
		if _, _, err := s.Apply(on(draft.Set, "a", "name", "x")); err == nil {
			t.Errorf("%q was replaced by an edit of a form", c.text)
		}
		if dropped := apply(t, s, draft.Edit{Op: draft.DropSource}); dropped.Unread {
			t.Errorf("%q was not dropped", c.text)
		}
	}
}

func TestAKeyThatIsInTheSourceTwiceStopsASave(t *testing.T) {
	s := open(t, steps("id: a, DELAY, name: x, name: y"))
	if problems := problemsOf(s); !strings.Contains(problems, "already on line") {
		t.Errorf("got %s", problems)
	}
}

func TestADraftRefusesWhatWouldBreakOrLeak(t *testing.T) {
	s := open(t, "variables: {depot: north}\n"+steps("id: _1, DELAY"))
	withCredential := "kind: ApiCredential\nspec: {auth: {secret: s3}}\n---\n" + steps("id: a, DELAY")
	for want, edit := range map[string]draft.Edit{
		"Give the entry a name": on(draft.Rekey, "", "spec.variables.0", ""),
		"never holds a secret":  {Op: draft.Rewrite, Typed: true, Text: withCredential},
	} {
		if _, _, err := s.Apply(edit); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", want, err)
		}
	}
	duplicated := apply(t, s, on(draft.DuplicateSteps, "_1", "", ""))
	if ids := fmt.Sprint(definition(duplicated).StepIDs()); ids != "[_1 step]" {
		t.Errorf("the ids are %s", ids)
	}
}
