package draft_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"millrace/app/core/draft"
	"millrace/app/core/field"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

const payStep = "id: pay, name: Pay, type: http, http: {method: POST, url: 'http://shop.example/pay', body: {to: shop, amount: 5}}"

// payments has an approval followed by Pay, in both ways of writing a graph.
var payments = map[string]string{
	"routes": steps("id: ask, ASK, next: pay", payStep),
	"needs":  steps("id: ask, ASK, needs: []", payStep+", needs: [ask]"),
}

// added is the edits that put a new step on a link, or with no end after a step.
func added(stepType, id, from string, exit workflow.Exit, to string) []draft.Edit {
	add := draft.Edit{Op: draft.AddStep, Text: stepType, Link: workflow.Link{From: from, Exit: exit, To: to}}
	return []draft.Edit{add, on(draft.RenameStep, stepType, "", id)}
}

func edits(each ...draft.Edit) []draft.Edit { return each }

// drawn lists a draft's links in one spelling and order, whatever their kinds.
func drawn(s draft.State) string {
	words := strings.Fields(strings.ReplaceAll(outline(s), "=", ">"))
	slices.Sort(words)
	return strings.Join(words, " ")
}

// settle merges, giving each clash to the side that choose names. It returns the clashes too.
func settle(t failer, base, mine, theirs draft.State, choose func(draft.Clash) draft.Side) (draft.State, []draft.Clash) {
	t.Helper()
	for range 10 {
		merged, clashes := mine.Merge(base, theirs)
		if draft.Unsettled(clashes) == 0 {
			return merged, clashes
		}
		if merged.Document != mine.Document || merged.Base != mine.Base {
			t.Fatalf("the draft changed before %v were settled", clashes)
		}
		for _, c := range clashes {
			if c.Chosen == "" {
				mine = apply(t, mine, on(draft.Choose, "", c.ID, string(choose(c))))
			}
		}
	}
	t.Fatalf("the clashes never end")
	return mine, nil
}

func always(side draft.Side) func(draft.Clash) draft.Side {
	return func(draft.Clash) draft.Side { return side }
}

func TestMergeKeepsTheMeaningOfBothSides(t *testing.T) {
	amount := on(draft.Set, "pay", "http.body.1", "99")
	deletePay := on(draft.DeleteSteps, "pay", "", "")
	for _, c := range []struct {
		name       string
		one, other []draft.Edit
		// want is the graph. With a clash, it is the graph if one is chosen, and otherwise has the other.
		want, otherwise string
		has             string
	}{
		{
			name: "both add a step after Pay",
			one:  added("delay", "x", "pay", workflow.Success, ""), other: added("transform", "y", "pay", workflow.Success, ""),
			want: ">ask ask.ifTrue>pay pay>x pay>y",
		},
		{
			name: "one renames Pay and the other changes its amount",
			one:  edits(on(draft.RenameStep, "pay", "", "send")), other: edits(amount),
			want: ">ask ask.ifTrue>send", has: `"amount":"99"`,
		},
		{
			name: "one renames Pay and the other adds a step that reads it",
			one:  edits(on(draft.RenameStep, "pay", "", "send")),
			other: append(added("transform", "y", "pay", workflow.Success, ""),
				on(draft.Set, "y", "transform.value", "{{ steps.pay.output }}")),
			want: ">ask ask.ifTrue>send send>y", has: "{{ steps.send.output }}",
		},
		{
			name: "one inserts an approval and the other a delay",
			one:  added("approval", "boss", "ask", workflow.Yes, "pay"), other: added("delay", "nap", "ask", workflow.Yes, "pay"),
			want: ">ask ask.ifTrue>boss boss.ifTrue>nap nap>pay",
		},
		{
			name:  "both insert at the start",
			one:   added("approval", "boss", workflow.StartID, workflow.Success, "ask"),
			other: added("delay", "nap", workflow.StartID, workflow.Success, "ask"),
			want:  ">boss ask.ifTrue>pay boss.ifTrue>nap nap>ask",
		},
		{
			name: "both add the same step",
			one:  added("delay", "x", "pay", workflow.Success, ""), other: added("delay", "x", "pay", workflow.Success, ""),
			want: ">ask ask.ifTrue>pay pay>x",
		},
		{
			name: "one deletes Pay and the other edits it",
			one:  edits(deletePay), other: edits(amount),
			want: ">ask", otherwise: ">ask ask.ifTrue>pay",
		},
		{
			name: "a clash leaves the rest of both sides alone",
			one:  append(added("delay", "x", "ask", workflow.No, ""), deletePay), other: edits(amount),
			want: ">ask ask.ifFalse>x", otherwise: ">ask ask.ifFalse>x ask.ifTrue>pay",
		},
		{
			name: "one deletes Pay and the other adds a step after it",
			one:  edits(deletePay), other: added("delay", "x", "pay", workflow.Success, ""),
			want: ">ask", otherwise: ">ask ask.ifTrue>pay pay>x",
		},
		{
			name: "one cuts Pay off and the other inserts a step before it",
			one:  edits(link(draft.Disconnect, "ask", workflow.Yes, "pay")), other: added("delay", "x", "ask", workflow.Yes, "pay"),
			want: ">ask", otherwise: ">ask ask.ifTrue>x x>pay",
		},
		{
			name:  "one removes the approval and the other adds a step behind it",
			one:   edits(on(draft.DeleteSteps, "ask", "", ""), link(draft.Connect, workflow.StartID, workflow.Success, "pay")),
			other: added("delay", "x", "pay", workflow.Success, ""),
			want:  ">pay", otherwise: ">ask ask.ifTrue>pay pay>x",
		},
		{
			name: "both rename Pay",
			one:  edits(on(draft.RenameStep, "pay", "", "send")), other: edits(on(draft.RenameStep, "pay", "", "charge")),
			want: ">ask ask.ifTrue>send", otherwise: ">ask ask.ifTrue>charge",
		},
	} {
		for spelling, file := range payments {
			base := open(t, file)
			one, other := saved(apply(t, base, c.one...)), saved(apply(t, base, c.other...))
			for side, pair := range map[draft.Side][2]draft.State{draft.Mine: {one, other}, draft.Theirs: {other, one}} {
				merged, clashes := settle(t, base, pair[0], pair[1], always(side))
				if got := drawn(merged); got != c.want || (len(clashes) > 0) != (c.otherwise != "") || !strings.Contains(string(merged.Document), c.has) {
					t.Errorf("%s, by %s, as %s: got %q with %+v, want %q\n%s", c.name, spelling, side, got, clashes, c.want, merged.Document)
				}
				if merged, _ = settle(t, base, pair[1], pair[0], always(side)); c.otherwise != "" && drawn(merged) != c.otherwise {
					t.Errorf("%s, by %s, choosing the other: got %q, want %q", c.name, spelling, drawn(merged), c.otherwise)
				}
			}
		}
	}
}

// saved is a draft as a version holds it, with no memory of its edits.
func saved(s draft.State) draft.State { return draft.State{Document: s.Document} }

func TestMergeAsksBeforeItStartsAStepOrPaysTwice(t *testing.T) {
	chain := steps("id: a, DELAY, next: b", "id: b, DELAY, next: c", "id: c, DELAY")
	charge := func(id, url string) string {
		return steps("id: ask, ASK, next: "+id, "id: "+id+", type: http, http: {method: PUT, url: "+url+"}")
	}
	for name, c := range map[string]struct{ base, mine, theirs, want string }{
		"each deletes one of the first two steps": {
			chain, steps("id: b, DELAY, next: c", "id: c, DELAY"), steps("id: a, DELAY, next: c", "id: c, DELAY"), ">b b>c",
		},
		"both change Pay past recognition": {payments["routes"], charge("x", "/x"), charge("y", "/y"), ">ask ask.ifTrue>x"},
		"one adds an approval and the other a way around it": {
			chain,
			steps("id: a, DELAY, next: g", "id: g, ASK, next: b", "id: b, DELAY, next: c", "id: c, DELAY"),
			steps("id: a, DELAY, next: b, onError: c", "id: b, DELAY, next: c", "id: c, DELAY"),
			">a a>g b>c g.ifTrue>b",
		},
		"each drops one of two needs on an approval": {
			steps("id: g, ASK", "id: h, DELAY, needs: [g]", "id: k, DELAY", "id: p, DELAY, needs: [g, h, k]"),
			steps("id: g, ASK", "id: h, DELAY, needs: [g]", "id: k, DELAY", "id: p, DELAY, needs: [h, k]"),
			steps("id: g, ASK", "id: h, DELAY, needs: [k]", "id: k, DELAY", "id: p, DELAY, needs: [g, h, k]"),
			">g >k g.ifTrue>h h>p k>p",
		},
	} {
		merged, clashes := settle(t, open(t, c.base), saved(open(t, c.mine)), open(t, c.theirs), always(draft.Mine))
		if len(clashes) != 1 || drawn(merged) != c.want {
			t.Errorf("%s: got %q with %+v, want %q", name, drawn(merged), clashes, c.want)
		}
	}
}

func TestADraftKnowsItsOwnStepsWhateverTheyBecome(t *testing.T) {
	base := open(t, steps("id: ask, ASK, next: delay", "id: delay, DELAY"))
	theirs := apply(t, base, on(draft.Set, "delay", "timeoutSeconds", "7"))
	changed := apply(t, base, on(draft.RenameStep, "delay", "", "nap"), on(draft.Set, "nap", "delay.seconds", "9"))
	if merged, clashes := changed.Merge(base, theirs); len(clashes) > 0 || !strings.Contains(string(merged.Document), `"seconds":9},"timeoutSeconds":7`) {
		t.Errorf("a step that was renamed and changed is still one step: %s, %+v", merged.Document, clashes)
	}
	replaced := apply(t, base, on(draft.DeleteSteps, "delay", "", ""), added("delay", "", "ask", workflow.Yes, "")[0])
	merged, clashes := settle(t, base, replaced, theirs, always(draft.Mine))
	if len(clashes) != 1 || drawn(merged) != ">ask ask.ifTrue>delay" || strings.Contains(string(merged.Document), "timeoutSeconds") {
		t.Errorf("a new step with an old id is another step: %s, %+v", merged.Document, clashes)
	}
}

func TestMergeFollowsStepsThatTradeIDs(t *testing.T) {
	const file = `{{ steps.%[1]s.output }} {{ steps.%[2]s.output }}`
	pair := func(first, second, result string) draft.State {
		return saved(open(t, "result: '"+result+"'\n"+steps("id: "+first+", DELAY, next: "+second, "id: "+second+", type: delay, delay: {seconds: 2}")))
	}
	merged, clashes := pair("a", "b", fmt.Sprintf(file, "a", "b")).Merge(pair("a", "b", ""), pair("b", "a", ""))
	if want := pair("b", "a", fmt.Sprintf(file, "b", "a")); !value.Identical(merged.Object(), want.Object()) {
		t.Errorf("got %s with %+v", merged.Document, clashes)
	}
}

func TestAClashShowsBothSides(t *testing.T) {
	base := open(t, payments["routes"])
	long := strings.Repeat("word ", 200)
	mine := apply(t, base, on(draft.Set, "pay", "http.body.1", "99"), on(draft.Set, "", "metadata.description", long+"mine"))
	theirs := apply(t, base, on(draft.DeleteSteps, "pay", "", ""), on(draft.Set, "", "metadata.description", long+"theirs"))
	_, clashes := mine.Merge(base, theirs)
	var got []string
	for _, c := range clashes {
		got = append(got, fmt.Sprintf("%s | %s | %s | %s", c.Path, c.Subject, c.Mine, c.Theirs))
	}
	want := []string{
		"metadata.description | Description | " + long + "mine | " + long + "theirs",
		"spec.steps.pay | What becomes of “Pay” | Keep “Pay”, with amount: 99\n“ask” (approved) → “Pay” | Delete “Pay”",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}

	chosen := apply(t, mine, on(draft.Choose, "", clashes[0].ID, "mine"), on(draft.Choose, "", clashes[1].ID, "mine"))
	newer := apply(t, theirs, on(draft.Set, "", "metadata.description", "again"))
	if _, clashes = chosen.Merge(base, newer); draft.Unsettled(clashes) != 1 {
		t.Errorf("a choice must hold only for what was shown: %+v", clashes)
	}
}

func TestMergeLosesNoValueOfEitherSide(t *testing.T) {
	const file = "kind: AgenticWorkflow\nmetadata: {name: w, tags: [%s]}\nspec:\n  variables: {all: [%s]}\n  inputs: [{name: %s}]\n" +
		"  steps: [{id: position, type: transform, transform: {value: '%s'}, %s}]"
	base := open(t, fmt.Sprintf(file, "old, kept", "{name: a}, {name: b}", "n", "", "name: P"))
	mine := open(t, fmt.Sprintf(file, "kept, mine", "{name: a, n: 1}, {name: b}", "count", "", "name: Mine"))
	theirs := open(t, fmt.Sprintf(file, "old, kept, theirs", "{name: b}, {name: a}", "n", "{{ inputs.n }}", "name: P, timeoutSeconds: 7"))
	add := link(draft.AddStep, "position", workflow.Success, "")
	mine = apply(t, mine, add, on(draft.Set, "transform", "transform.value", "mine"))
	theirs = apply(t, theirs, add, on(draft.Set, "transform", "transform.value", "theirs"))
	merged, clashes := mine.Merge(base, theirs)
	for _, want := range []string{
		`"tags":["kept","mine","theirs"]`, `[{"name":"b"},{"name":"a","n":1}]`, `"timeoutSeconds":7`, `"name":"Mine"`, "{{ inputs.count }}",
		`"id":"transform","type":"transform","transform":{"value":"theirs"}`, `"id":"transform_2","type":"transform","transform":{"value":"mine"}`,
	} {
		if !strings.Contains(string(merged.Document), want) {
			t.Errorf("%s is not in %s; %+v", want, merged.Document, clashes)
		}
	}
}

func TestMergeGoesIntoInlineWorkflows(t *testing.T) {
	base := open(t, steps("id: child, type: subworkflow, subworkflow: {inline: {steps: [{id: ask, ASK, next: pay}, {"+payStep+"}]}}"))
	inside := func(edits []draft.Edit) []draft.Edit {
		for i := range edits {
			edits[i].Within = []string{"child"}
		}
		return edits
	}
	mine := apply(t, base, inside(added("approval", "boss", "ask", workflow.Yes, "pay"))...)
	theirs := apply(t, base, inside(append(added("delay", "nap", "ask", workflow.Yes, "pay"), on(draft.RenameStep, "pay", "", "send")))...)
	merged, clashes := mine.Merge(base, saved(apply(t, theirs, on(draft.RenameStep, "child", "", "inner"))))
	inner := draft.State{Document: value.Encode(value.NewObject("spec", draft.SpecAt(merged.Object(), []string{"inner"})))}
	if got := drawn(inner); got != ">ask ask.ifTrue>boss boss.ifTrue>nap nap>send" {
		t.Errorf("got %q with %+v", got, clashes)
	}
}

func TestMergeOfPlaybooks(t *testing.T) {
	add := func(kind, id, from, to string) []draft.Edit { return added(kind, id, from, workflow.Success, to) }
	var build []draft.Edit
	build = append(build, add("sequential", "all", "", "")...)
	for _, id := range []string{"a", "b", "c"} {
		build = append(append(build, add("agent", id, "all", "")...), on(draft.Set, id, "ref", "agent-"+id))
	}
	base := saved(apply(t, draft.New(resource.KindPlaybook), build...))
	promote := func(id string) draft.Edit { return on(draft.Promote, "all", "", id) }
	for _, c := range []struct {
		mine, theirs []draft.Edit
		want         string
		clashes      int
	}{
		{add("agent", "x", "all", ""), add("agent", "y", "all", ""), "all(a b c x y)", 0},
		{add("loop", "x", "all", "a"), add("parallel", "y", "all", "a"), "all(y(x(a)) b c)", 0},
		{add("loop", "x", "all", "a"), edits(promote("b")), "all(b x(a) c)", 0},
		{add("agent", "x", "b", ""), edits(on(draft.RenameStep, "b", "", "z")), "all(a z(x) c)", 0},
		{edits(on(draft.Set, "b", "label", "B")), edits(on(draft.DeleteSteps, "b", "", "")), "all(a c)", 1},
		{edits(promote("b")), edits(promote("c")), "all(a c b)", 1},
		{edits(link(draft.Connect, "a", "", "b")), edits(link(draft.Connect, "b", "", "a")), "all(b(a) c)", 1},
		{edits(link(draft.Connect, "a", "", "c")), edits(link(draft.Connect, "b", "", "c")), "all(a b(c))", 1},
	} {
		merged, clashes := settle(t, base, apply(t, base, c.mine...), saved(apply(t, base, c.theirs...)), always(draft.Theirs))
		_, problems := merged.Check(field.Known{}, "")
		if got := tree(playbookOf(merged).Root()); got != c.want || len(clashes) != c.clashes || strings.Contains(fmt.Sprint(problems.All()), "tree") {
			t.Errorf("got %s with %+v, want %s: %v", got, clashes, c.want, problems.All())
		}
	}
}
