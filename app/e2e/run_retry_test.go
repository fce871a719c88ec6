package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func retry(m *Server, id string, want run.Status) api.Run {
	m.T.Helper()
	return m.WaitForRun(Must[api.Run](m.Client, "POST", "/runs/"+id+"/retry", "").ID, want)
}

// heard takes all of a peer's requests, and lists their paths. A star marks one whose key was sent before.
func heard(peer *Peer) string {
	var paths []string
	keys := map[string]bool{}
	for range peer.Count() {
		request := peer.Next()
		key := request.Header.Get("Idempotency-Key")
		paths, keys[key] = append(paths, request.URL.Path[1:]+map[bool]string{true: "*"}[keys[key]]), true
	}
	return strings.Join(paths, " ")
}

const once = "settings: {retry: {maximumAttempts: 1}}\n"

func TestARetryTakesUpAForeachWhereItStopped(t *testing.T) {
	t.Parallel()
	echo := failOn(0)
	m, peer := Serve(t), NewPeer(t, echo, echo, Reply(503, `{}`), echo, echo, Reply(422, `{}`), echo)
	first := m.RunToFailure(m.Applyf(once+`
result: "{{ steps.before.output.body }}{{ steps.each.output | map('body') | join }}"
steps:
  - {id: before, type: http, http: {method: POST, url: "%s/before"}}
  - {id: each, needs: [before], type: http, foreach: [a, b, c, d], concurrency: 1, http: {method: POST, url: "%[1]s/{{ item }}"}}
  - {id: tidy, needs: [each], runWhen: always, type: http, http: {method: POST, url: "%[1]s/tidy"}}`, peer.URL), `{}`, "503")
	second := retry(m, first.ID, run.Failed)
	third := retry(m, first.ID, run.Completed)
	Equal(t, heard(peer), "before a b tidy b* c tidy c d tidy")
	Equal(t, string(third.Result), `"/before/a/b/c/d"`)
	Equal(t, *second.RetryOf+*third.RetryOf, first.ID+second.ID)

	Equal(t, retry(m, first.ID, run.Completed).ID, third.ID)
	m.Refused(409, "POST", "/runs/"+third.ID+"/retry", "", "completed")
}

func TestARetryKeepsRoundsDecisionsAndAChildsSteps(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, OK, OK, Reply(500, `{}`), OK)
	id := m.StartRun(m.Applyf(`
steps:
  - {id: ask, type: approval, next: child}
  - id: child
    type: subworkflow
    subworkflow:
      inline:
        `+once+`
        steps:
          - {id: open, type: http, http: {method: POST, url: "%s/open"}, next: poll}
          - {id: poll, type: http, http: {method: POST, url: "%[1]s/{{ round }}"}, loop: {until: round == 3}}`, peer.URL), `{}`)
	m.Decide(m.WaitForApprovals(id, 1)[0], true, "")
	m.WaitForRun(id, run.Failed)
	attempts := Must[api.Work](m.Client, "GET", "/runs/"+id+"/steps/2", "").Attempts.Items
	started := attempts[slices.IndexFunc(attempts, func(a api.Attempt) bool { return a.Stage == run.Work })]
	m.Refused(409, "POST", "/runs/"+*started.Child+"/retry", "", id)
	Equal(t, Statuses(retry(m, id, run.Completed)), "ask:completed child:completed")
	Equal(t, heard(peer), "open 1 2 2* 3")
}

func TestARetryOfACycleKeepsEachVisit(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, OK, OK, Reply(500, `{}`), OK)
	r := m.RunToFailure(m.Applyf(once+`
start: count
steps:
  - {id: count, type: transform, transform: {value: "{{ (steps.count.output or 0) + 1 }}"}, next: send}
  - {id: send, type: http, http: {method: POST, url: "%s/{{ steps.count.output }}"}, next: more}
  - {id: more, type: condition, condition: {expression: steps.count.output < 4}, ifTrue: count}`, peer.URL), `{}`)
	retry(m, r.ID, run.Completed)
	Equal(t, heard(peer), "1 2 3 3* 4")
}

func TestARetryRunsTheMendedWorkflow(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, failOn(404, "typo"))
	const spec = `
kind: AgenticWorkflow
metadata: {name: mended}
spec:
  steps:
    - {id: pay, type: http, http: {method: POST, url: "%s/pay"}, next: list}
    - {id: list, type: transform, transform: {value: %s}, next: send}
    - {id: send, type: http, foreach: "{{ steps.list.output }}", concurrency: 1, http: {method: POST, url: "%[1]s/{{ item }}"}}`
	r := m.RunToFailure(m.Applyf(spec, peer.URL, "[a, typo, b]"), `{}`)
	m.Applyf(spec, peer.URL, "[c, a, b]")
	Equal(t, retry(m, r.ID, run.Completed).Version, 2)
	Equal(t, heard(peer), "pay a typo c b")
}

func TestRetriesAskedForAtOnceMakeOneRun(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	id := m.StartRun(m.Applyf(approvalStep, ""), `{}`)
	again := post(m.Client, "/runs/"+id+"/retry", "")
	Equal(t, again(), 409)
	m.Call("POST", "/runs/"+id+"/cancel", "")
	m.WaitForRun(id, run.Cancelled)
	Equal(t, fmt.Sprint(race(again, again, again)), "[202 202 202]")
	Equal(t, len(Must[api.List[api.RunSummary]](m.Client, "GET", "/runs", "").Items), 2)
}

func TestARetryKeepsWorkThatWasGivenTheRunsIDOrTheTime(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, OK, OK, OK, Reply(503, `{}`), OK)
	r := m.RunToFailure(m.Applyf(`
steps:
  - id: each
    type: subworkflow
    foreach: [{n: a, run: "{{ run.id }}"}, {n: b, run: "{{ run.id }}"}]
    concurrency: 1
    subworkflow:
      inputs: {n: "{{ item.n }}", parent: "{{ run.id }}"}
      inline:
        `+once+`
        inputs: [{name: n}, {name: parent}]
        steps: [{id: send, type: http, foreach: [1, 2], concurrency: 1, http: {method: POST, url: "%s/{{ inputs.n }}{{ item }}"}}]`, peer.URL), `{}`)
	retry(m, r.ID, run.Completed)
	Equal(t, heard(peer), "a1 a2 b1 b2 b2*")
}

func TestARetryRepeatsAllOfCleanupAndNothingElse(t *testing.T) {
	t.Parallel()
	bad := Reply(400, `{}`)
	m, peer := Serve(t), NewPeer(t, OK, bad, OK, bad, OK)
	const spec = `
kind: AgenticWorkflow
metadata: {name: tidy}
spec:
  steps:
    - {id: first, type: transform, transform: {value: "{{ 1 / %d }}"}}
    - {id: log, needs: [first], runWhen: always, type: http, http: {method: POST, url: "%s/log"}}
    - {id: work, needs: [first, log], type: http, http: {method: POST, url: "%[2]s/work"}}
    - {id: free, needs: [work], runWhen: always, foreach: [a, b], concurrency: 1, type: http, http: {method: POST, url: "%[2]s/{{ item }}"}}`
	r := m.RunToFailure(m.Applyf(spec, 1, peer.URL), `{}`)
	m.Applyf(spec, 0, peer.URL)
	retry(m, r.ID, run.Failed)
	m.Applyf(spec, 1, peer.URL)
	retry(m, r.ID, run.Completed)
	Equal(t, heard(peer), "log work a b a b work a b")
}

func TestARetryComputesAgainAfterAnyEditAbove(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, Reply(200, `4`))
	const spec = `
kind: AgenticWorkflow
metadata: {name: share}
spec:
  steps:
    - {id: get, if: "%t", type: http, http: {url: "%s"}, next: count}
    - {id: count, type: transform, transform: {value: "{{ steps.get.output.body or 0 }}"}, next: share}
    - {id: share, type: transform, transform: {value: "{{ 8 / steps.count.output }}"}}`
	r := m.RunToFailure(m.Applyf(spec, false, peer.URL), `{}`)
	m.Applyf(spec, true, peer.URL)
	Equal(t, string(retry(m, r.ID, run.Completed).Result), "2")
}
