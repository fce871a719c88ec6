package e2e

import (
	"fmt"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

// bookYAML is the workflow "book", which runs the workflow "review" for three pages.
// Each review waits for an approval, and divides 100 by the number in its note, so the note "0" fails it.
const bookYAML = `
kind: AgenticWorkflow
metadata: {name: review}
spec:
  inputs: [{name: page, type: number, required: true}]
  steps: [{id: ask, type: approval, approval: {message: "{{ inputs.page }}"}}]
  result: "{{ 100 / (steps.ask.output.note | int) }}"
---
kind: AgenticWorkflow
metadata: {name: book}
spec:
  steps:
    - id: pages
      type: subworkflow
      foreach: [1, 2, 4]
      subworkflow: {workflow: review, inputs: {page: "{{ item }}"}}
  result: "{{ steps.pages.output | map('result') }}"`

// inlineGetStep runs a child that makes one request to the peer.
func inlineGetStep(peer *Peer) string {
	return fmt.Sprintf("type: subworkflow, subworkflow: {inline: {steps: [{id: b, type: http, http: {url: %q}}]}}", peer.URL)
}

func TestAForeachCollectsTheResultsOfChildrenThatWait(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	id := m.StartRun(m.Apply(bookYAML), `{}`)
	for _, approval := range m.WaitForApprovals(id, 3) {
		Equal(t, *m.GetRun(approval.Run).Parent, id)
		m.Decide(approval, true, approval.Message)
	}

	r := m.WaitForRun(id, run.Completed)
	Equal(t, string(r.Result), "[100,50,25]")
	Equal(t, Statuses(r), "pages:completed")
	Contains(t, string(r.Outputs), `"status":"completed","result":100,"outputs":{"ask":{"approved":true`)
}

func TestFailureAndCancelPassBetweenParentAndChild(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(bookYAML)
	for _, test := range []struct {
		act                   func(parent string, first api.Approval)
		wantParent, wantChild run.Status
		wantError             string
	}{
		{
			act:        func(_ string, first api.Approval) { m.Decide(first, true, "0") },
			wantParent: run.Failed,
			wantChild:  run.Failed,
			wantError:  "the child run failed",
		},
		{
			act:        func(_ string, first api.Approval) { m.Cancel(first.Run) },
			wantParent: run.Failed,
			wantChild:  run.Cancelled,
			wantError:  "was cancelled",
		},
		{
			act:        func(parent string, _ api.Approval) { m.Cancel(parent) },
			wantParent: run.Cancelled,
			wantChild:  run.Cancelled,
		},
	} {
		id := m.StartRun(name, `{}`)
		approvals := m.WaitForApprovals(id, 3)
		test.act(id, approvals[0])

		parent := m.WaitForRun(id, test.wantParent)
		if test.wantError != "" {
			Contains(t, *parent.Error, test.wantError)
		}
		Equal(t, m.GetRun(approvals[0].Run).Status, test.wantChild)
		Equal(t, m.GetRun(approvals[1].Run).Status, run.Cancelled)
		Equal(t, len(m.OpenApprovals(id)), 0)
	}
}

func TestOnlyAForcedCancelAbortsAChildsAttempt(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, Hang)
	id := m.StartRun(m.Apply(oneStepSpec(inlineGetStep(peer))), `{}`)
	request := peer.Next()
	Equal(t, m.Cancel(id).Status, run.Waiting)
	Equal(t, m.ForceCancel(id).Status, run.Cancelled)
	waitForAbort(t, request)
}

func TestAChildIsTriedAgainOnlyByTheStepsOwnRetry(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	failsOnce := func() string { return inlineGetStep(NewPeer(t, Reply(404, `{}`), OK)) }

	withoutRetry := m.Apply(oneStepSpec(failsOnce()))
	m.RunToFailure(withoutRetry, `{}`, "404")

	withRetry := m.Apply(oneStepSpec(OneRetry + ", " + failsOnce()))
	Contains(t, m.RunForResult(withRetry, `{}`), `"ok":true`)
}

func TestAChildsNameAndInputsAreChecked(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.Apply(bookYAML)
	badInput := m.Apply(oneStepSpec("type: subworkflow, subworkflow: {workflow: review, inputs: {page: first}}"))
	m.RunToFailure(badInput, `{}`, "page", "first")

	badName := m.Apply(oneStepSpec(childStep(`'{{ "ab" }}sent'`)))
	m.RunToFailure(badName, `{}`, "absent")

	m.ApplyRefused("settings: {errorWorkflow: '{{ run.id }}'}\n"+ConstantSpec("1"), "can't be a template")
}

func TestAHandledFailureLetsTheOtherItemsFinish(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.Apply(bookYAML)
	name := m.Applyf(`
steps:
  - id: each
    type: subworkflow
    foreach: [1, 2, 3]
    concurrency: 2
    onError: sorry
    subworkflow: {workflow: review, inputs: {page: "{{ item }}"}}
  - {id: sorry, %s}`, passStep)

	id := m.StartRun(name, `{}`)
	approvals := m.WaitForApprovals(id, 2)
	m.Decide(approvals[0], true, "0")
	Until(t, "the item to fail", func() bool {
		return len(List[api.Part](m.Client, "/runs/"+id+"/steps/1/parts?failed=true")) > 0
	})
	m.Decide(approvals[1], true, "1")
	Equal(t, Statuses(m.WaitForRun(id, run.Completed)), "each:failed sorry:completed")
}

func TestChildRunsHaveLimitsOfSizeAndDepth(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	large := m.Apply(`
steps:
  - id: a
    type: subworkflow
    subworkflow:
      inline:
        steps:
          - {id: b, type: transform, transform: &large {value: "{{ '' | center(9000000) }}"}}
          - {id: c, type: transform, transform: *large}`)
	m.RunToFailure(large, `{}`, "child run's outputs", "16 MiB")

	recursive := m.Apply(WorkflowYAML("self", oneStepSpec("retry: {maximumAttempts: 9}, "+childStep("self"))))
	m.RunToFailure(recursive, `{}`, "limit of 10")
}
