package e2e

import (
	"testing"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

const twoRequestsSpec = `
start: a
steps:
  - {id: a, type: http, http: {url: "%[1]s"}, next: b}
  - {id: b, type: http, http: {url: "%[1]s"}}`

func TestACancelLetsTheAttemptUnderWayFinish(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	held, release := HeldReply()
	peer := NewPeer(t, held)
	id := m.StartRun(m.Applyf(twoRequestsSpec, peer.URL), `{}`)
	peer.Next()

	Equal(t, m.Cancel(id).Status, run.Running)
	release()
	Equal(t, Statuses(m.WaitForRun(id, run.Cancelled)), "a:completed")
	Equal(t, peer.Count(), 1)
}

func TestAForcedCancelAbortsTheAttemptUnderWay(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, Hang)
	id := m.StartRun(m.Applyf(twoRequestsSpec, peer.URL), `{}`)
	request := peer.Next()

	Equal(t, Statuses(m.ForceCancel(id)), "a:cancelled")
	waitForAbort(t, request)
}

func TestACancelThatRacesADecisionLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(ApprovalSpec(""))
	for range 20 {
		id := m.StartRun(name, `{}`)
		approve := postCall(m.Client, "/approvals/"+m.WaitForApproval(id).ID, `{"approved": true}`)
		cancel := postCall(m.Client, "/runs/"+id+"/cancel", "")
		statuses := concurrently(approve, cancel)

		// A cancel is always accepted, and a decision only if it took effect.
		r := m.WaitForEnd(id)
		decisionAccepted := statuses == "200 200"
		decisionRecorded := r.Steps[0].Status == run.Completed
		if !r.Status.Ended() || decisionAccepted != decisionRecorded {
			t.Fatalf("the answers were %s, but the run is %s after %s", statuses, r.Status, Statuses(r))
		}
	}
	Equal(t, m.Count("SELECT count(*) FROM river_job WHERE kind = 'timer'"), 0)
	Equal(t, m.Count("SELECT count(*) FROM approvals WHERE closed_at IS NULL"), 0)
}

func TestCancelDuringBackOffSendsNothingMoreAndRunsNoCleanup(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, Reply(503, `{}`))
	name := m.Applyf(`
steps:
  - id: call
    type: http
    http: {url: "%s"}
    foreach: [1, 2, 3]
    concurrency: 2
    retry: {initialIntervalSeconds: 3600}
  - {id: tidy, needs: [call], runWhen: always, %s}`, peer.URL, passStep)
	id := m.StartRun(name, `{}`)
	m.WaitUntilWaiting(id)

	r := m.Cancel(id)
	Equal(t, r.Status, run.Cancelled)
	Equal(t, sortedVisits(r), "call:cancelled tidy:skipped")
	Equal(t, peer.Count(), 2)
}

func TestTheRunsTimeoutAbortsEverything(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, Hang)
	name := m.Applyf(`
settings: {timeoutSeconds: 1}
steps:
  - {id: call, type: http, http: {url: "%s"}}
  - {id: child, type: subworkflow, subworkflow: {inline: {steps: [{id: ask, type: approval}]}}}
  - {id: tidy, needs: [call], runWhen: always, %s}`, peer.URL, passStep)

	r := m.RunToFailure(name, `{}`, "timeout of 1s")
	Equal(t, sortedVisits(r), "call:cancelled child:cancelled tidy:skipped")
	Equal(t, len(m.OpenApprovals(r.ID)), 0)
}
