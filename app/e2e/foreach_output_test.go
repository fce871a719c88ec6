package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

// oversizedStep has 20 items that give 1 MB each, which is more than one output may hold.
const oversizedStep = `foreach: "{{ range(20) }}", continueOnError: true, type: transform,
      transform: {value: {n: "{{ item }}", filler: "{{ '' | center(1000000) }}"}}`

func TestAForeachWorksEveryItemWhateverTheirOutputsAddUpTo(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	r := m.RunToCompletion(m.Apply(oneStepSpec(oversizedStep)), `{}`)
	Equal(t, r.Steps[0].Attempts, 20)
	Equal(t, *r.Steps[0].FailedItems, 0)
	Equal(t, string(r.Result), "null")
	Contains(t, r.ResultNote, "left out", "16 MiB")
	Contains(t, r.Steps[0].OutputNote, "16 MiB")
	Contains(t, firstVisit(m, r.ID).OutputNote, "16 MiB")

	lastItem := Get[api.Work](m.Client, "/runs/"+r.ID+"/steps/1?index=19")
	Contains(t, string(lastItem.Output), `{"n":19,`)
}

func TestOnlyAReadOfAChildsOversizedResultFails(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	child := "type: subworkflow, subworkflow: {inline: {steps: [{id: each, " + oversizedStep + "}]}}"
	result := m.RunForResult(m.Apply(oneStepSpec(child)), `{}`)
	Contains(t, result, `"status":"completed","resultNote":"The result is left out`)

	reading := func(expression string) string {
		return m.Applyf(`
steps:
  - {id: c, %s, next: d}
  - {id: d, if: %q, %s}`, child, expression, passStep)
	}
	m.RunToFailure(reading("steps.c.output.result | length > 0"), `{}`, "give the child a smaller result")
	m.RunToFailure(reading("steps.c.output.outputs.each"), `{}`, "give the child a smaller result")
	m.RunToCompletion(reading("steps.c.output.runId"), `{}`)
}

func TestOnlyAReadOfTheWholeOversizedListFails(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const file = `
kind: AgenticWorkflow
metadata: {name: large}
spec:
  steps:
    - {id: each, %s, next: read}
    - {id: read, type: transform, transform: {value: "{{ %s }}"}}`
	m.Applyf(file, oversizedStep, "steps.each.output | map('n')")
	r := m.RunToFailure("large", `{}`, `Step "read"`, "16 MiB", "steps.each.output.length")
	Equal(t, Statuses(r), "each:completed read:failed")

	m.Applyf(file, oversizedStep, "[steps.each.output.length, steps.each.output.19.n, steps.each.failedItems]")
	Equal(t, m.WaitForResult(m.Retry(r.ID)), "[20,19,0]")
}

func TestSensitiveValuesInAnOversizedListStayHiddenThroughARetry(t *testing.T) {
	t.Parallel()
	const token = "token-4be19c07"
	m := Serve(t)
	source := NewPeer(t, Reply(200, fmt.Sprintf(`{"token": %q, "filler": %q}`, token, strings.Repeat("x", 1_000_000))))
	sink := NewPeer(t, Reply(503, `{}`), Reply(200, strconv.Quote(token)))
	name := m.Applyf(noRetrySettings+`
steps:
  - {id: each, foreach: "{{ range(18) }}", type: http, http: {url: %q}, sensitive: [body.token], next: send}
  - {id: send, type: http, http: {url: %q, headers: {Key: "{{ steps.each.output.17.body.token }}"}}}
result: "{{ steps.send.output.body }}"`, source.URL, sink.URL)

	r := m.RunToFailure(name, `{}`)
	Equal(t, m.WaitForResult(m.Retry(r.ID)), `"[secret]"`)
	for range 2 {
		Equal(t, sink.Next().Header.Get("Key"), token)
	}
	Equal(t, source.Count(), 18)
}
