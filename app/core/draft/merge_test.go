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

const payStep = "id: pay, name: Pay, type: http, " +
	"http: {method: POST, url: 'http://shop.example/pay', body: {to: shop, amount: 5}}"

// payments has an approval followed by Pay, in both ways of writing a graph.
var payments = map[string]string{
	"routes": steps("id: ask, ASK, next: pay", payStep),
	"needs":  steps("id: ask, ASK, needs: []", payStep+", needs: [ask]"),
}

// added returns the edits that put a new step on a link, or with no end after a step.
func added(stepType, id, from string, exit workflow.Exit, to string) []draft.Edit {
	add := draft.Edit{Op: draft.AddStep, Text: stepType, Link: workflow.Link{From: from, Exit: exit, To: to}}
	return []draft.Edit{add, on(draft.RenameStep, stepType, "", id)}
}

func edits(each ...draft.Edit) []draft.Edit { return each }

// settle merges, giving each clash to the side that choose returns. It returns the clashes too.
func settle(t rapid.TB, base, mine, theirs draft.State, choose func() draft.Side) (draft.State, []draft.Clash) {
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
				mine = apply(t, mine, on(draft.Choose, "", c.ID, string(choose())))
			}
		}
	}
	t.Fatalf("the clashes never end")
	return mine, nil
}

func always(side draft.Side) func() draft.Side {
	return func() draft.Side { return side }
}

// mergeCase is a merge of what two people did to one of the payments.
type mergeCase struct {
	name       string
	one, other []draft.Edit
	// want is the merged graph. If there is a clash, it is the graph after choosing one.
	want string
	// otherwise is the graph after choosing the other. It is empty if there is no clash.
	otherwise string
	// has is a text that the merged document must contain.
	has string
}

// check merges with the edits of one as the given side.
func (c mergeCase) check(t *testing.T, base draft.State, side draft.Side) {
	t.Helper()
	mine, theirs := saved(apply(t, base, c.one...)), saved(apply(t, base, c.other...))
	if side == draft.Theirs {
		mine, theirs = theirs, mine
	}
	merged, clashes := settle(t, base, mine, theirs, always(side))
	if got := drawn(merged); got != c.want || !strings.Contains(string(merged.Document), c.has) {
		t.Errorf("as %s: got %q, want %q\n%s", side, got, c.want, merged.Document)
	}
	if wantsClash := c.otherwise != ""; wantsClash != (len(clashes) > 0) {
		t.Errorf("as %s: got the clashes %+v", side, clashes)
	}
	merged, _ = settle(t, base, theirs, mine, always(side))
	if got := drawn(merged); c.otherwise != "" && got != c.otherwise {
		t.Errorf("choosing the other as %s: got %q, want %q", side, got, c.otherwise)
	}
}

func TestMergeKeepsTheMeaningOfBothSides(t *testing.T) {
	amount := on(draft.Set, "pay", "http.body.1", "99")
	deletePay := on(draft.DeleteSteps, "pay", "", "")
	for _, c := range []mergeCase{
		{
			name:  "both add a step after Pay",
			one:   added("delay", "x", "pay", workflow.Success, ""),
			other: added("transform", "y", "pay", workflow.Success, ""),
			want:  ">ask ask.ifTrue>pay pay>x pay>y",
		},
		{
			name:  "one renames Pay and the other changes its amount",
			one:   edits(on(draft.RenameStep, "pay", "", "send")),
			other: edits(amount),
			want:  ">ask ask.ifTrue>send", has: `"amount":"99"`,
		},
		{
			name: "one renames Pay and the other adds a step that reads it",
			one:  edits(on(draft.RenameStep, "pay", "", "send")),
			other: append(added("transform", "y", "pay", workflow.Success, ""),
				on(draft.Set, "y", "transform.value", "{{ steps.pay.output }}")),
			want: ">ask ask.ifTrue>send send>y", has: "{{ steps.send.output }}",
		},
		{
			name:  "one inserts an approval and the other a delay",
			one:   added("approval", "boss", "ask", workflow.Yes, "pay"),
			other: added("delay", "nap", "ask", workflow.Yes, "pay"),
			want:  ">ask ask.ifTrue>boss boss.ifTrue>nap nap>pay",
		},
		{
			name:  "both insert at the start",
			one:   added("approval", "boss", workflow.StartID, workflow.Success, "ask"),
			other: added("delay", "nap", workflow.StartID, workflow.Success, "ask"),
			want:  ">boss ask.ifTrue>pay boss.ifTrue>nap nap>ask",
		},
		{
			name:  "both add the same step",
			one:   added("delay", "x", "pay", workflow.Success, ""),
			other: added("delay", "x", "pay", workflow.Success, ""),
			want:  ">ask ask.ifTrue>pay pay>x",
		},
		{
			name:  "one deletes Pay and the other edits it",
			one:   edits(deletePay),
			other: edits(amount),
			want:  ">ask", otherwise: ">ask ask.ifTrue>pay",
		},
		{
			name:  "a clash leaves the rest of both sides alone",
			one:   append(added("delay", "x", "ask", workflow.No, ""), deletePay),
			other: edits(amount),
			want:  ">ask ask.ifFalse>x", otherwise: ">ask ask.ifFalse>x ask.ifTrue>pay",
		},
		{
			name:  "one deletes Pay and the other adds a step after it",
			one:   edits(deletePay),
			other: added("delay", "x", "pay", workflow.Success, ""),
			want:  ">ask", otherwise: ">ask ask.ifTrue>pay pay>x",
		},
		{
			name:  "one cuts Pay off and the other inserts a step before it",
			one:   edits(link(draft.Disconnect, "ask", workflow.Yes, "pay")),
			other: added("delay", "x", "ask", workflow.Yes, "pay"),
			want:  ">ask", otherwise: ">ask ask.ifTrue>x x>pay",
		},
		{
			name:  "one removes the approval and the other adds a step behind it",
			one:   edits(on(draft.DeleteSteps, "ask", "", ""), link(draft.Connect, workflow.StartID, workflow.Success, "pay")),
			other: added("delay", "x", "pay", workflow.Success, ""),
			want:  ">pay", otherwise: ">ask ask.ifTrue>pay pay>x",
		},
		{
			name:  "both rename Pay",
			one:   edits(on(draft.RenameStep, "pay", "", "send")),
			other: edits(on(draft.RenameStep, "pay", "", "charge")),
			want:  ">ask ask.ifTrue>send", otherwise: ">ask ask.ifTrue>charge",
		},
	} {
		for spelling, file := range payments {
			t.Run(c.name+", by "+spelling, func(t *testing.T) {
				c.check(t, open(t, file), draft.Mine)
				c.check(t, open(t, file), draft.Theirs)
			})
		}
	}
}

func TestMergeAsksBeforeItStartsAStepOrPaysTwice(t *testing.T) {
	chain := steps("id: a, DELAY, next: b", "id: b, DELAY, next: c", "id: c, DELAY")
	charge := func(id, url string) string {
		return steps("id: ask, ASK, next: "+id, "id: "+id+", type: http, http: {method: PUT, url: "+url+"}")
	}
	for name, c := range map[string]struct{ base, mine, theirs, want string }{
		"each deletes one of the first two steps": {
			base:   chain,
			mine:   steps("id: b, DELAY, next: c", "id: c, DELAY"),
			theirs: steps("id: a, DELAY, next: c", "id: c, DELAY"),
			want:   ">b b>c",
		},
		"both change Pay past recognition": {
			base:   payments["routes"],
			mine:   charge("x", "/x"),
			theirs: charge("y", "/y"),
			want:   ">ask ask.ifTrue>x",
		},
		"one adds an approval and the other a way around it": {
			base:   chain,
			mine:   steps("id: a, DELAY, next: g", "id: g, ASK, next: b", "id: b, DELAY, next: c", "id: c, DELAY"),
			theirs: steps("id: a, DELAY, next: b, onError: c", "id: b, DELAY, next: c", "id: c, DELAY"),
			want:   ">a a>g b>c g.ifTrue>b",
		},
		"each drops one of two needs on an approval": {
			base:   steps("id: g, ASK", "id: h, DELAY, needs: [g]", "id: k, DELAY", "id: p, DELAY, needs: [g, h, k]"),
			mine:   steps("id: g, ASK", "id: h, DELAY, needs: [g]", "id: k, DELAY", "id: p, DELAY, needs: [h, k]"),
			theirs: steps("id: g, ASK", "id: h, DELAY, needs: [k]", "id: k, DELAY", "id: p, DELAY, needs: [g, h, k]"),
			want:   ">g >k g.ifTrue>h h>p k>p",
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
	merged, clashes := changed.Merge(base, theirs)
	if len(clashes) > 0 || !strings.Contains(string(merged.Document), `"seconds":9},"timeoutSeconds":7`) {
		t.Errorf("a step that was renamed and changed is still one step: %s, %+v", merged.Document, clashes)
	}
	replaced := apply(t, base, on(draft.DeleteSteps, "delay", "", ""), added("delay", "", "ask", workflow.Yes, "")[0])
	merged, clashes = settle(t, base, replaced, theirs, always(draft.Mine))
	hasTheirChange := strings.Contains(string(merged.Document), "timeoutSeconds")
	if len(clashes) != 1 || drawn(merged) != ">ask ask.ifTrue>delay" || hasTheirChange {
		t.Errorf("a new step with an old id is another step: %s, %+v", merged.Document, clashes)
	}
}

func TestMergeFollowsStepsThatTradeIDs(t *testing.T) {
	const file = `{{ steps.%[1]s.output }} {{ steps.%[2]s.output }}`
	pair := func(first, second, result string) draft.State {
		list := steps("id: "+first+", DELAY, next: "+second, "id: "+second+", type: delay, delay: {seconds: 2}")
		return saved(open(t, "result: '"+result+"'\n"+list))
	}
	merged, clashes := pair("a", "b", fmt.Sprintf(file, "a", "b")).Merge(pair("a", "b", ""), pair("b", "a", ""))
	if want := pair("b", "a", fmt.Sprintf(file, "b", "a")); !value.Identical(merged.Object(), want.Object()) {
		t.Errorf("got %s with %+v", merged.Document, clashes)
	}
}

func TestAClashShowsBothSides(t *testing.T) {
	base := open(t, payments["routes"])
	long := strings.Repeat("word ", 200)
	describe := func(text string) draft.Edit { return on(draft.Set, "", "metadata.description", text) }
	mine := apply(t, base, on(draft.Set, "pay", "http.body.1", "99"), describe(long+"mine"))
	theirs := apply(t, base, on(draft.DeleteSteps, "pay", "", ""), describe(long+"theirs"))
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
	newer := apply(t, theirs, describe("again"))
	if _, clashes := chosen.Merge(base, newer); draft.Unsettled(clashes) != 1 {
		t.Errorf("a choice must hold only for what was shown: %+v", clashes)
	}
}

func TestMergeLosesNoValueOfEitherSide(t *testing.T) {
	const file = `
kind: AgenticWorkflow
metadata: {name: w, tags: [%s]}
spec:
  variables: {all: [%s]}
  inputs: [{name: %s}]
  steps: [{id: position, type: transform, transform: {value: '%s'}, %s}]`
	base := open(t, fmt.Sprintf(file, "old, kept", "{name: a}, {name: b}", "n", "", "name: P"))
	mine := open(t, fmt.Sprintf(file, "kept, mine", "{name: a, n: 1}, {name: b}", "count", "", "name: Mine"))
	theirs := open(t, fmt.Sprintf(file, "old, kept, theirs", "{name: b}, {name: a}", "n",
		"{{ inputs.n }}", "name: P, timeoutSeconds: 7"))
	add := link(draft.AddStep, "position", workflow.Success, "")
	mine = apply(t, mine, add, on(draft.Set, "transform", "transform.value", "mine"))
	theirs = apply(t, theirs, add, on(draft.Set, "transform", "transform.value", "theirs"))
	merged, clashes := mine.Merge(base, theirs)
	for _, want := range []string{
		`"tags":["kept","mine","theirs"]`,
		`[{"name":"b"},{"name":"a","n":1}]`,
		`"timeoutSeconds":7`,
		`"name":"Mine"`,
		"{{ inputs.count }}",
		`"id":"transform","type":"transform","transform":{"value":"theirs"}`,
		`"id":"transform_2","type":"transform","transform":{"value":"mine"}`,
	} {
		if !strings.Contains(string(merged.Document), want) {
			t.Errorf("%s is not in %s; %+v", want, merged.Document, clashes)
		}
	}
}

func TestMergeGoesIntoInlineWorkflows(t *testing.T) {
	const inline = "{steps: [{id: ask, ASK, next: pay}, {" + payStep + "}]}"
	base := open(t, steps("id: child, type: subworkflow, subworkflow: {inline: "+inline+"}"))
	inside := func(edits []draft.Edit) []draft.Edit {
		for i := range edits {
			edits[i].Within = []string{"child"}
		}
		return edits
	}
	mine := apply(t, base, inside(added("approval", "boss", "ask", workflow.Yes, "pay"))...)
	theirs := apply(t, base, inside(added("delay", "nap", "ask", workflow.Yes, "pay"))...)
	theirs = apply(t, theirs, inside(edits(on(draft.RenameStep, "pay", "", "send")))...)
	theirs = apply(t, theirs, on(draft.RenameStep, "child", "", "inner"))
	merged, clashes := mine.Merge(base, saved(theirs))
	inner := draft.State{Document: value.Encode(value.NewObject("spec", draft.SpecAt(merged.Object(), []string{"inner"})))}
	if got := drawn(inner); got != ">ask ask.ifTrue>boss boss.ifTrue>nap nap>send" {
		t.Errorf("got %q with %+v", got, clashes)
	}
}

func TestMergeOfPlaybooks(t *testing.T) {
	add := func(kind, id, from, to string) []draft.Edit { return added(kind, id, from, workflow.Success, to) }
	build := add("sequential", "all", "", "")
	for _, id := range []string{"a", "b", "c"} {
		build = append(build, add("agent", id, "all", "")...)
		build = append(build, on(draft.Set, id, "ref", "agent-"+id))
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
		mine, theirs := apply(t, base, c.mine...), saved(apply(t, base, c.theirs...))
		merged, clashes := settle(t, base, mine, theirs, always(draft.Theirs))
		if got := tree(playbookOf(merged).Root()); got != c.want || len(clashes) != c.clashes {
			t.Errorf("got %s with %+v, want %s", got, clashes, c.want)
		}
		if problems := problemsOf(merged); strings.Contains(problems, "tree") {
			t.Errorf("%s is not a tree: %s", c.want, problems)
		}
	}
}
