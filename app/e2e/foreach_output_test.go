package e2e

import (
	"fmt"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestOnlyAReadOfTheWholeOversizedListFails(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const spec = `
kind: AgenticWorkflow
metadata: {name: large}
spec: {steps: [%s, next: read}, {id: read, type: transform, transform: {value: "{{ %s }}"}}]}`
	r := m.RunToFailure(m.Applyf(spec, large, "steps.each.output | map('n')"), `{}`, `Step "read"`, "16 MiB", "steps.each.output.length")
	Equal(t, Statuses(r), "each:completed read:failed")

	m.Applyf(spec, large, "[steps.each.output.length, steps.each.output.19.n, steps.each.failedItems]")
	Equal(t, string(retry(m, r.ID, run.Completed).Result), "[20,19,0]")
}

func TestSensitiveValuesInAnOversizedListStayHiddenAndThroughARetry(t *testing.T) {
	t.Parallel()
	filler := strings.Repeat("x", 1_000_000)
	source := NewPeer(t, Reply(200, `{"token": "token-4be19c07", "filler": "`+filler+`"}`))
	sink := NewPeer(t, Reply(503, `{}`), Reply(200, `"token-4be19c07"`))
	m := Serve(t)
	r := m.RunToFailure(m.Applyf(once+`
steps:
  - {id: each, foreach: "{{ range(18) }}", type: http, http: {url: %q}, sensitive: [body.token], next: send}
  - {id: send, type: http, http: {url: %q, headers: {Key: "{{ steps.each.output.17.body.token }}"}}}
result: "{{ steps.send.output.body }}"`, source.URL, sink.URL), `{}`)
	Equal(t, string(retry(m, r.ID, run.Completed).Result), `"[secret]"`)
	Equal(t, sink.Next().Header.Get("Key")+sink.Next().Header.Get("Key"), "token-4be19c07token-4be19c07")
	Equal(t, source.Count(), 18)
}

func TestContinueOnErrorForgivesNoWorkThatWasNotTried(t *testing.T) {
	t.Parallel()
	m, model := Serve(t), NewPeer(t, ModelReply("Yes."))
	m.Apply(ModelYAML("small", "openai", model.URL))
	const saving = "saveState: {cursor: 1}\n"
	for spec, why := range map[string]string{
		`steps: [{id: a, continueOnError: true, foreach: "{{ 'no list' }}", ` + pass + `}]`: "needs a list",
		`steps: [{id: a, continueOnError: true, if: "1 / 0", ` + pass + `}]`:                "its condition",
		`settings: {budget: {tokens: 200}}
steps: [{id: a, continueOnError: true, foreach: [1, 2, 3, 4], concurrency: 1, type: prompt, prompt: {prompt: Go.}}]`: "budget is spent",
		`settings: {budget: {tokens: 200}}
steps: [{id: a, continueOnError: true, foreach: [1, 2, 3, 4], concurrency: 1, type: subworkflow,
  subworkflow: {inline: {steps: [{id: p, type: prompt, prompt: {prompt: Go.}}]}}}]`: "is spent",
	} {
		name := m.Apply(saving + spec)
		m.RunToFailure(name, `{}`, why)
		_, state := m.Call("GET", "/workflows/"+name+"/state", "")
		Equal(t, strings.Contains(state, "cursor"), false)
	}
	m.RunToFailure(m.Apply(`
kind: AgenticWorkflow
metadata: {name: self}
spec: {steps: [{id: a, foreach: [1], continueOnError: true, type: subworkflow, subworkflow: {workflow: self}}]}`), `{}`, "limit of 10")
}

func TestFailedItemsAreCountedAlsoInARetry(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, Reply(500, `{}`), OK)
	r := m.RunToFailure(m.Applyf(once+`
steps:
  - {id: each, foreach: [1, 0, 2, 0, 0], continueOnError: true, type: transform, transform: {value: "{{ 2 / item }}"}, next: send}
  - {id: send, type: http, http: {url: %q}}
result: "{{ steps.each.failedItems }}"`, peer.URL), `{}`)
	Equal(t, fmt.Sprint(r.Steps[0].Items, *r.Steps[0].FailedItems), "5 3")
	again := retry(m, r.ID, run.Completed)
	Equal(t, fmt.Sprint(again.Steps[0].Items, *again.Steps[0].FailedItems, " ", string(again.Result)), "5 3 3")
}

func TestACancelledForeachListsTheItemsThatHadBegun(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, OK, Hang)
	id := m.StartRun(m.Applyf(`steps: [{id: a, foreach: "{{ range(9) }}", concurrency: 2, type: http, http: {url: %q}}]`, peer.URL), `{}`)
	for range 3 {
		peer.Next()
	}
	Must[any](m.Client, "POST", "/runs/"+id+"/cancel?force=true", "")
	m.WaitForRun(id, run.Cancelled)
	count := map[run.Status]int{}
	for _, part := range Must[api.List[api.Part]](m.Client, "GET", "/runs/"+id+"/steps/1/parts", "").Items {
		count[part.Status]++
	}
	Equal(t, fmt.Sprint(count), "map[cancelled:2 completed:1]")
}

// large is a step whose 20 items give 1 MB each.
const large = `{id: each, foreach: "{{ range(20) }}", continueOnError: true, type: transform,
  transform: {value: {n: "{{ item }}", filler: "{{ '' | center(1000000) }}"}}`

func TestAForeachWorksEveryItemWhateverTheirOutputsAddUpTo(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	r := m.WaitForRun(m.StartRun(m.Applyf("steps: [%s}]", large), `{}`), run.Completed)
	Equal(t, fmt.Sprint(r.Steps[0].Attempts, *r.Steps[0].FailedItems), "20 0")
	Equal(t, string(r.Result), "null")
	Contains(t, r.ResultNote, "left out", "16 MiB")
	Contains(t, r.Steps[0].OutputNote, "16 MiB")
	Contains(t, Must[api.Work](m.Client, "GET", "/runs/"+r.ID+"/steps/1", "").OutputNote, "16 MiB")
	Contains(t, string(Must[api.Work](m.Client, "GET", "/runs/"+r.ID+"/steps/1?index=19", "").Output), `{"n":19,`)

	child := m.RunForResult(m.Applyf("steps: [{id: c, type: subworkflow, subworkflow: {inline: {steps: [%s}]}}}]", large), `{}`)
	Contains(t, child, `"status":"completed","resultNote":"The result is left out`)

	const reading = "steps: [{id: c, type: subworkflow, subworkflow: {inline: {steps: [%s}]}}, next: d}, {id: d, if: %q, %s}]"
	m.RunToFailure(m.Applyf(reading, large, "steps.c.output.result | length > 0", pass), `{}`, "give the child a smaller result")
	m.RunToFailure(m.Applyf(reading, large, "steps.c.output.outputs.each", pass), `{}`, "give the child a smaller result")
	m.RunForResult(m.Applyf(reading, large, "steps.c.output.runId", pass), `{}`)
}
