package e2e

import (
	"fmt"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

const review = `
kind: AgenticWorkflow
metadata: {name: review}
spec:
  inputs: [{name: page, type: number, required: true}]
  result: "{{ 100 / (steps.ask.output.note | int) }}"
  steps: [{id: ask, type: approval, approval: {message: "{{ inputs.page }}"}}]
---
kind: AgenticWorkflow
metadata: {name: book}
spec:
  result: "{{ steps.pages.output | map('result') }}"
  steps: [{id: pages, type: subworkflow, foreach: [1, 2, 4], subworkflow: {workflow: review, inputs: {page: "{{ item }}"}}}]`

func TestAForeachOfChildrenThatEachWait(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	id := m.StartRun(m.Apply(review), `{}`)
	for _, approval := range m.WaitForApprovals(id, 3) {
		Equal(t, *m.GetRun(approval.Run).Parent, id)
		m.Decide(approval, true, approval.Message)
	}
	r := m.WaitForRun(id, run.Completed)
	Equal(t, fmt.Sprint(string(r.Result), " ", Statuses(r)), "[100,50,25] pages:completed")
	Contains(t, string(r.Outputs), `"status":"completed","result":100,"outputs":{"ask":{"approved":true`)
}

func TestFailureAndCancelPassBetweenParentAndChild(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(review)
	for want, c := range map[string]struct {
		act           func(parent string, first api.Approval)
		parent, child run.Status
	}{
		"the child run failed": {func(_ string, a api.Approval) { m.Decide(a, true, "0") }, run.Failed, run.Failed},
		"was cancelled":        {func(_ string, a api.Approval) { m.Call("POST", "/runs/"+a.Run+"/cancel", "") }, run.Failed, run.Cancelled},
		"":                     {func(id string, _ api.Approval) { m.Call("POST", "/runs/"+id+"/cancel", "") }, run.Cancelled, run.Cancelled},
	} {
		id := m.StartRun(name, `{}`)
		approvals := m.WaitForApprovals(id, 3)
		c.act(id, approvals[0])
		if r := m.WaitForRun(id, c.parent); want != "" {
			Contains(t, *r.Error, want)
		}
		Equal(t, fmt.Sprint(m.GetRun(approvals[0].Run).Status, m.GetRun(approvals[1].Run).Status), fmt.Sprint(c.child, run.Cancelled))
		Equal(t, len(m.WaitForApprovals(id, 0)), 0)
	}
}

func TestOnlyAForcedCancelAbortsAChildsAttempt(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, Hang)
	id := m.StartRun(m.Applyf(`steps: [{id: a, type: subworkflow, subworkflow: {inline: {steps: [{id: b, type: http, http: {url: "%s"}}]}}}]`, peer.URL), `{}`)
	request := peer.Next()
	Equal(t, Must[api.Run](m.Client, "POST", "/runs/"+id+"/cancel", "").Status, run.Waiting)
	Equal(t, Must[api.Run](m.Client, "POST", "/runs/"+id+"/cancel?force=true", "").Status, run.Cancelled)
	Until(t, "the request to be aborted", func() bool { return request.Context().Err() != nil })
}

func TestAChildIsTriedAgainOnlyByTheStepsOwnRetry(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const spec = `steps: [{id: a, type: subworkflow, %s subworkflow: {inline: {steps: [{id: b, type: http, http: {url: "%s"}}]}}}]`
	m.RunToFailure(m.Applyf(spec, "", NewPeer(t, Reply(404, `{}`), OK).URL), `{}`, "404")
	Contains(t, m.RunForResult(m.Applyf(spec, "retry: {maximumAttempts: 2, initialIntervalSeconds: 0},", NewPeer(t, Reply(404, `{}`), OK).URL), `{}`), `"ok":true`)
}

func TestAChildsNameAndInputsAreChecked(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.Apply(review)
	m.RunToFailure(m.Apply("steps: [{id: a, type: subworkflow, subworkflow: {workflow: review, inputs: {page: first}}}]"), `{}`, "page", "first")
	m.RunToFailure(m.Apply("steps: [{id: a, type: subworkflow, subworkflow: {workflow: '{{ \"ab\" }}sent'}}]"), `{}`, "absent")
	m.Refused(400, "POST", "/apply?name=w", "settings: {errorWorkflow: '{{ run.id }}'}\nsteps: [{id: a, "+pass+"}]", "can't be a template")
}

func TestAHandledFailureLetsTheOtherItemsFinish(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.Apply(review)
	id := m.StartRun(m.Applyf(`steps:
  - {id: each, type: subworkflow, foreach: [1, 2, 3], concurrency: 2, onError: sorry, subworkflow: {workflow: review, inputs: {page: "{{ item }}"}}}
  - {id: sorry, %s}`, pass), `{}`)
	approvals := m.WaitForApprovals(id, 2)
	m.Decide(approvals[0], true, "0")
	Until(t, "the item to fail", func() bool {
		return len(Must[api.List[api.Part]](m.Client, "GET", "/runs/"+id+"/steps/1/parts?failed=true", "").Items) > 0
	})
	m.Decide(approvals[1], true, "1")
	Equal(t, Statuses(m.WaitForRun(id, run.Completed)), "each:failed sorry:completed")
}
