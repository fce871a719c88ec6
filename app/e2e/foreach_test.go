package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

// failOn answers with the status if the path ends in one of the words, and otherwise with the path.
func failOn(status int, words ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for _, word := range words {
			if strings.HasSuffix(r.URL.Path, word) {
				Reply(status, `{}`)(w, r)
				return
			}
		}
		Reply(200, `"`+r.URL.Path+`"`)(w, r)
	}
}

func TestForeachKeepsOrderAndItsConcurrency(t *testing.T) {
	t.Parallel()
	held, release := HeldReply()
	m, peer := Serve(t), NewPeer(t, held, held, failOn(0))
	id := m.StartRun(m.Applyf(`
result: "{{ steps.get.output | map('body') }}"
steps: [{id: get, type: http, foreach: [a, b, c, d, e], concurrency: 3, http: {method: POST, url: "%s/{{ index }}{{ item }}"}}]`, peer.URL), `{}`)
	keys := map[string]bool{}
	want := []string{`"/0a"`, `"/1b"`, `"/2c"`, `"/3d"`, `"/4e"`}
	for i := range 5 {
		request := peer.Next()
		if keys[request.Header.Get("Idempotency-Key")] = true; i < 2 {
			want[request.URL.Path[1]-'0'] = `{"ok":true}`
		}
	}
	release()
	Equal(t, string(m.WaitForRun(id, run.Completed).Result), "["+strings.Join(want, ",")+"]")
	Equal(t, len(keys), 5)
}

func TestAFailedItem(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, failOn(404, "b"))
	const spec = `steps: [{id: get, type: http, foreach: [a, b, c], concurrency: 1, continueOnError: %t, http: {url: "%s/{{ item }}"}}]`
	r := m.RunToFailure(m.Applyf(spec, false, peer.URL), `{}`, "index 1", "404")
	Equal(t, peer.Count(), 2)
	failed := Must[api.List[api.Part]](m.Client, "GET", "/runs/"+r.ID+"/steps/1/parts?failed=true", "").Items
	Equal(t, fmt.Sprint(len(failed), *failed[0].Index), "1 1")
	Equal(t, string(Must[api.Work](m.Client, "GET", "/runs/"+r.ID+"/steps/1?index=1", "").Item), `"b"`)

	Contains(t, m.RunForResult(m.Applyf(spec, true, peer.URL), `{}`), `"body":"/a"`, `},{"error":"`, `"body":"/c"`)
}

func TestLoops(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const spec = `steps: [{id: a, type: transform, transform: {value: "{{ last }}{{ item }}{{ round }}"}, foreach: [x, y], loop: {%s}}]`
	Equal(t, m.RunForResult(m.Applyf(spec, "maxRounds: 2"), `{}`), `["x1x2","y1y2"]`)
	Equal(t, m.RunForResult(m.Applyf(spec, "until: 'output.length == 6', delaySeconds: 0.01"), `{}`), `["x1x2x3","y1y2y3"]`)
	m.RunToFailure(m.Applyf(spec, "until: 'round > 3', maxRounds: 3"), `{}`, "all 3 of its rounds", "maxRounds")

	peer := NewPeer(t, OK, Reply(503, `{}`), OK)
	m.RunForResult(m.Applyf(`steps: [{id: a, type: http, http: {method: PUT, url: "%s"}, loop: {maxRounds: 2}, retry: {initialIntervalSeconds: 0}}]`, peer.URL), `{}`)
	key := func() string { return peer.Next().Header.Get("Idempotency-Key") }
	if first, second, again := key(), key(), key(); first == second || second != again {
		t.Errorf("round 1 sent %s, and round 2 %s and %s", first, second, again)
	}
}

func TestPartsArePagedInOrder(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	r := m.WaitForRun(m.StartRun(m.Applyf("settings: {maxSteps: 1}\nsteps: [{id: a, foreach: '{{ range(25) }}', %s}]", pass), `{}`), run.Completed)
	seen := 0
	for cursor := new(""); cursor != nil; {
		page := Must[api.List[api.Part]](m.Client, "GET", "/runs/"+r.ID+"/steps/1/parts?limit=10&cursor="+*cursor, "")
		for _, part := range page.Items {
			Equal(t, *part.Index, seen)
			seen++
		}
		cursor = page.Next
	}
	Equal(t, seen, 25)
}

func TestLimitsOfRepetition(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Applyf("inputs: [{name: list, type: any}]\nsteps: [{id: a, foreach: '{{ inputs.list }}', %s}]", pass)
	Equal(t, m.RunForResult(name, `{"list": []}`), `[]`)
	m.RunToFailure(name, `{"list": "a,b"}`, "needs a list")
	m.RunToFailure(name, `{"list": [`+strings.Repeat("0,", 100_000)+`0]}`, "limit is 100000")
	m.Refused(400, "POST", "/apply?name=long", "steps: [{id: a, loop: {maxRounds: 10001}, "+pass+"}]", "maxRounds", "10000")
	m.RunToFailure(m.Apply(`steps: [{id: a, type: subworkflow, subworkflow: {inline: {steps: [
  {id: b, type: transform, transform: &large {value: "{{ '' | center(9000000) }}"}}, {id: c, type: transform, transform: *large}]}}}]`), `{}`, "child run's outputs", "16 MiB")
	m.RunToFailure(m.Apply("kind: AgenticWorkflow\nmetadata: {name: self}\nspec: {steps: [{id: a, type: subworkflow, retry: {maximumAttempts: 9}, subworkflow: {workflow: self}}]}"), `{}`, "limit of 10")
}
