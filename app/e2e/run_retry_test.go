package e2e

import (
	"slices"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestARetryResumesAForeachWhereItStopped(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, echoPath, echoPath, Reply(503, `{}`), echoPath, echoPath, Reply(422, `{}`), echoPath)
	name := m.Applyf(noRetrySettings+`
steps:
  - {id: before, type: http, http: {method: POST, url: "%[1]s/before"}}
  - id: each
    needs: [before]
    type: http
    foreach: [a, b, c, d]
    concurrency: 1
    http: {method: POST, url: "%[1]s/{{ item }}"}
  - {id: tidy, needs: [each], runWhen: always, type: http, http: {method: POST, url: "%[1]s/tidy"}}
result: "{{ steps.before.output.body }}{{ steps.each.output | map('body') | join }}"`, peer.URL)

	// Retrying the first run again goes on from its latest retry.
	first := m.RunToFailure(name, `{}`, "503")
	second := m.WaitForFailure(m.Retry(first.ID))
	third := m.WaitForRun(m.Retry(first.ID), run.Completed)
	Equal(t, requestLog(peer), "before a b tidy b* c tidy c d tidy")
	Equal(t, string(third.Result), `"/before/a/b/c/d"`)
	Equal(t, *second.RetryOf, first.ID)
	Equal(t, *third.RetryOf, second.ID)

	Equal(t, m.Retry(first.ID), third.ID)
	m.Refused(409, "POST", "/runs/"+third.ID+"/retry", "", "completed")
}

func TestARetryKeepsRoundsDecisionsAndAChildsSteps(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, OK, OK, Reply(500, `{}`), OK)
	name := m.Applyf(`
steps:
  - {id: ask, type: approval, next: child}
  - id: child
    type: subworkflow
    subworkflow:
      inline:
        settings: {retry: {maximumAttempts: 1}}
        steps:
          - {id: open, type: http, http: {method: POST, url: "%[1]s/open"}, next: poll}
          - {id: poll, type: http, http: {method: POST, url: "%[1]s/{{ round }}"}, loop: {until: round == 3}}`, peer.URL)
	id := m.StartRun(name, `{}`)
	m.DecideNext(id, true)
	m.WaitForFailure(id)

	// A child can be retried only through its parent.
	attempts := Get[api.Work](m.Client, "/runs/"+id+"/steps/2").Attempts.Items
	startedChild := slices.IndexFunc(attempts, func(a api.Attempt) bool { return a.Stage == run.Work })
	m.Refused(409, "POST", "/runs/"+*attempts[startedChild].Child+"/retry", "", id)

	Equal(t, Statuses(m.WaitForRun(m.Retry(id), run.Completed)), "ask:completed child:completed")
	Equal(t, requestLog(peer), "open 1 2 2* 3")
}

func TestARetryOfACycleKeepsEachVisit(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, OK, OK, Reply(500, `{}`), OK)
	name := m.Applyf(noRetrySettings+`
start: count
steps:
  - {id: count, type: transform, transform: {value: "{{ (steps.count.output or 0) + 1 }}"}, next: send}
  - {id: send, type: http, http: {method: POST, url: "%s/{{ steps.count.output }}"}, next: more}
  - {id: more, type: condition, condition: {expression: steps.count.output < 4}, ifTrue: count}`, peer.URL)
	r := m.RunToFailure(name, `{}`)
	m.WaitForRun(m.Retry(r.ID), run.Completed)
	Equal(t, requestLog(peer), "1 2 3 3* 4")
}

func TestARetryRunsTheCorrectedWorkflow(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, notFoundAt("/typo"))
	const file = `
kind: AgenticWorkflow
metadata: {name: sender}
spec:
  steps:
    - {id: pay, type: http, http: {method: POST, url: "%[1]s/pay"}, next: list}
    - {id: list, type: transform, transform: {value: %[2]s}, next: send}
    - id: send
      type: http
      foreach: "{{ steps.list.output }}"
      concurrency: 1
      http: {method: POST, url: "%[1]s/{{ item }}"}`
	m.Applyf(file, peer.URL, "[a, typo, b]")
	r := m.RunToFailure("sender", `{}`)

	m.Applyf(file, peer.URL, "[c, a, b]")
	Equal(t, m.WaitForRun(m.Retry(r.ID), run.Completed).Version, 2)
	Equal(t, requestLog(peer), "pay a typo c b")
}

func TestConcurrentRetriesMakeOneRun(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	id := m.StartRun(m.Apply(ApprovalSpec("")), `{}`)
	retry := postCall(m.Client, "/runs/"+id+"/retry", "")
	Equal(t, retry(), 409)

	m.Cancel(id)
	m.WaitForRun(id, run.Cancelled)
	Equal(t, concurrently(retry, retry, retry), "202 202 202")
	Equal(t, countRuns(m), 2)
}

func TestARetryKeepsWorkThatWasGivenTheRunsID(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, OK, OK, OK, Reply(503, `{}`), OK)
	name := m.Applyf(`
steps:
  - id: each
    type: subworkflow
    foreach: [{n: a, run: "{{ run.id }}"}, {n: b, run: "{{ run.id }}"}]
    concurrency: 1
    subworkflow:
      inputs: {n: "{{ item.n }}", parent: "{{ run.id }}"}
      inline:
        settings: {retry: {maximumAttempts: 1}}
        inputs: [{name: n}, {name: parent}]
        steps:
          - id: send
            type: http
            foreach: [1, 2]
            concurrency: 1
            http: {method: POST, url: "%s/{{ inputs.n }}{{ item }}"}`, peer.URL)
	r := m.RunToFailure(name, `{}`)
	m.WaitForRun(m.Retry(r.ID), run.Completed)
	Equal(t, requestLog(peer), "a1 a2 b1 b2 b2*")
}

func TestARetryRepeatsAllOfCleanupAndNothingElse(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	refusal := Reply(400, `{}`)
	peer := NewPeer(t, OK, refusal, OK, refusal, OK)
	saveWithDivisor := func(divisor int) {
		m.Applyf(`
kind: AgenticWorkflow
metadata: {name: tidy}
spec:
  steps:
    - {id: first, type: transform, transform: {value: "{{ 1 / %[1]d }}"}}
    - {id: log, needs: [first], runWhen: always, type: http, http: {method: POST, url: "%[2]s/log"}}
    - {id: work, needs: [first, log], type: http, http: {method: POST, url: "%[2]s/work"}}
    - id: free
      needs: [work]
      runWhen: always
      foreach: [a, b]
      concurrency: 1
      type: http
      http: {method: POST, url: "%[2]s/{{ item }}"}`, divisor, peer.URL)
	}

	// The first run fails at work, the second at its first step, and the third completes.
	saveWithDivisor(1)
	r := m.RunToFailure("tidy", `{}`)
	saveWithDivisor(0)
	m.WaitForFailure(m.Retry(r.ID))
	saveWithDivisor(1)
	m.WaitForRun(m.Retry(r.ID), run.Completed)
	Equal(t, requestLog(peer), "log work a b a b work a b")
}

func TestARetryComputesAgainAfterAnEditOfAnEarlierStep(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, Reply(200, `4`))
	const file = `
kind: AgenticWorkflow
metadata: {name: share}
spec:
  steps:
    - {id: get, if: "%t", type: http, http: {url: "%s"}, next: count}
    - {id: count, type: transform, transform: {value: "{{ steps.get.output.body or 0 }}"}, next: share}
    - {id: share, type: transform, transform: {value: "{{ 8 / steps.count.output }}"}}`
	m.Applyf(file, false, peer.URL)
	r := m.RunToFailure("share", `{}`)
	m.Applyf(file, true, peer.URL)
	Equal(t, m.WaitForResult(m.Retry(r.ID)), "2")
}
