package e2e

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestForeachKeepsOrderAndItsConcurrency(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	held, release := HeldReply()
	peer := NewPeer(t, held, held, echoPath)
	name := m.Applyf(`
steps:
  - id: get
    type: http
    foreach: [a, b, c, d, e]
    concurrency: 3
    http: {method: POST, url: "%s/{{ index }}{{ item }}"}
result: "{{ steps.get.output | map('body') }}"`, peer.URL)
	id := m.StartRun(name, `{}`)

	// The first two requests to arrive are held, so the other three finish before them.
	want := []string{`"/0a"`, `"/1b"`, `"/2c"`, `"/3d"`, `"/4e"`}
	keys := map[string]bool{}
	for arrival := range 5 {
		request := peer.Next()
		keys[request.Header.Get("Idempotency-Key")] = true
		if arrival < 2 {
			index := slices.Index(want, strconv.Quote(request.URL.Path))
			want[index] = `{"ok":true}`
		}
	}
	release()
	Equal(t, m.WaitForResult(id), "["+strings.Join(want, ",")+"]")
	Equal(t, len(keys), 5)
}

func TestAFailedItemStopsTheForeachUnlessItMayContinue(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, notFoundAt("/b"))
	const spec = `
steps:
  - id: get
    type: http
    foreach: [a, b, c]
    concurrency: 1
    continueOnError: %t
    http: {url: "%s/{{ item }}"}`

	r := m.RunToFailure(m.Applyf(spec, false, peer.URL), `{}`, "index 1", "404")
	Equal(t, peer.Count(), 2)
	failed := List[api.Part](m.Client, "/runs/"+r.ID+"/steps/1/parts?failed=true")
	Equal(t, len(failed), 1)
	Equal(t, *failed[0].Index, 1)
	Equal(t, string(Get[api.Work](m.Client, "/runs/"+r.ID+"/steps/1?index=1").Item), `"b"`)

	result := m.RunForResult(m.Applyf(spec, true, peer.URL), `{}`)
	Contains(t, result, `"body":"/a"`, `},{"error":"`, `"body":"/c"`)
}

func TestTooManyFailedItemsFailTheStep(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	// Two of the four items fail.
	const spec = `
steps:
  - {id: a, type: transform, foreach: [1, 0, 0, 1], continueOnError: true, transform: {value: "{{ 1 / item }}"}, %s}
  - {id: b, type: transform, transform: {value: handled}, needs: %s}`

	within := m.Applyf(spec, "maxFailures: 2", "[a]")
	Equal(t, m.RunForResult(within, `{}`), `"handled"`)

	beyond := m.Applyf(spec, "maxFailures: 1", "[a]")
	Equal(t, Statuses(m.RunToFailure(beyond, `{}`, "than the 1 that maxFailures")), "a:failed b:skipped")

	handled := m.Applyf(spec, "maxFailures: 0, onError: b", "null")
	Equal(t, Statuses(m.RunToCompletion(handled, `{}`)), "a:failed b:completed")

	m.ApplyRefused(oneStepSpec("type: delay, delay: {seconds: 0}, maxFailures: 1"), "needs foreach")
}

func TestContinueOnErrorDoesNotCoverWorkThatWasNotTried(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.Apply(ModelYAML("small", "openai", NewPeer(t, ModelReply("Yes.")).URL))
	const (
		budget     = "settings: {budget: {tokens: 200}}\n"
		fourItems  = "foreach: [1, 2, 3, 4], concurrency: 1, "
		promptStep = "type: prompt, prompt: {prompt: Go.}"
		inlineStep = "type: subworkflow, subworkflow: {inline: {steps: [{id: p, " + promptStep + "}]}}"
	)
	for _, test := range []struct{ settings, step, want string }{
		{"", `foreach: "{{ 'no list' }}", ` + passStep, "needs a list"},
		{"", `if: "1 / 0", ` + passStep, "its condition"},
		{budget, fourItems + promptStep, "budget is spent"},
		{budget, fourItems + inlineStep, "is spent"},
	} {
		name := m.Apply("saveState: {cursor: 1}\n" + test.settings + oneStepSpec("continueOnError: true, "+test.step))
		m.RunToFailure(name, `{}`, test.want)
		NotContains(t, m.GetText("/workflows/"+name+"/state"), "cursor")
	}

	recursive := m.Apply(WorkflowYAML("self", oneStepSpec("foreach: [1], continueOnError: true, "+childStep("self"))))
	m.RunToFailure(recursive, `{}`, "limit of 10")
}

func TestFailedItemsAreCountedAlsoInARetry(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, Reply(500, `{}`), OK)
	name := m.Applyf(noRetrySettings+`
steps:
  - id: each
    type: transform
    foreach: [1, 0, 2, 0, 0]
    continueOnError: true
    transform: {value: "{{ 2 / item }}"}
    next: send
  - {id: send, type: http, http: {url: %q}}
result: "{{ steps.each.failedItems }}"`, peer.URL)

	first := m.RunToFailure(name, `{}`)
	Equal(t, first.Steps[0].Items, 5)
	Equal(t, *first.Steps[0].FailedItems, 3)

	second := m.WaitForRun(m.Retry(first.ID), run.Completed)
	Equal(t, second.Steps[0].Items, 5)
	Equal(t, *second.Steps[0].FailedItems, 3)
	Equal(t, string(second.Result), "3")
}

func TestACancelledForeachListsTheItemsThatHadBegun(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, OK, Hang)
	name := m.Applyf(`steps: [{id: a, foreach: "{{ range(9) }}", concurrency: 2, type: http, http: {url: %q}}]`, peer.URL)
	id := m.StartRun(name, `{}`)
	peer.Skip(3)
	m.ForceCancel(id)
	m.WaitForRun(id, run.Cancelled)

	parts := List[api.Part](m.Client, "/runs/"+id+"/steps/1/parts")
	byStatus := map[run.Status]int{}
	for _, part := range parts {
		byStatus[part.Status]++
	}
	Equal(t, len(parts), 3)
	Equal(t, byStatus[run.Completed], 1)
	Equal(t, byStatus[run.Cancelled], 2)
}

func TestItemsArePagedInOrder(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply("settings: {maxSteps: 1}\n" + oneStepSpec("foreach: '{{ range(25) }}', "+passStep))
	r := m.RunToCompletion(name, `{}`)

	parts := allPages[api.Part](m.Client, "/runs/"+r.ID+"/steps/1/parts?limit=10")
	Equal(t, len(parts), 25)
	for i, part := range parts {
		Equal(t, *part.Index, i)
	}
}

func TestAForeachNeedsAListOfLimitedLength(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply("inputs: [{name: list, type: any}]\n" + oneStepSpec("foreach: '{{ inputs.list }}', "+passStep))
	Equal(t, m.RunForResult(name, `{"list": []}`), `[]`)
	m.RunToFailure(name, `{"list": "a,b"}`, "needs a list")
	m.RunToFailure(name, `{"list": [`+strings.Repeat("0,", 100_000)+`0]}`, "limit is 100000")
}
