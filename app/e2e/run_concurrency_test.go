package e2e

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

// withLimit lets only that many runs of a spec go at once.
func withLimit(limit int, spec string) string {
	return fmt.Sprintf("settings: {concurrency: {limit: %d}}\n%s", limit, spec)
}

// expectAllSlotsFree waits for the runs to end, and checks that none has kept its slot.
func expectAllSlotsFree(m *Server) {
	m.T.Helper()
	m.WaitUntilIdle()
	Equal(m.T, m.Count("SELECT count(*) FROM slots"), 0)
}

func TestRunsTakeTurnsByKeyAcrossServers(t *testing.T) {
	t.Parallel()
	const keys, runs = 3, 60
	m := Serve(t)
	servers := []*Server{m, m.ServeAnother()}
	numberOf := func(r *http.Request) int {
		number, _ := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/"))
		return number
	}
	var active [keys]atomic.Int32
	held, release := HeldReply()
	peer := NewPeer(t, func(w http.ResponseWriter, r *http.Request) {
		ofThisKey := &active[numberOf(r)%keys]
		if ofThisKey.Add(1) > 1 {
			t.Error("two runs of one key are going")
		}
		defer ofThisKey.Add(-1)
		held(w, r)
	})
	const settings = "settings: {concurrency: {limit: 1, key: '{{ inputs.x % 3 }}'}}\n"
	name := m.Apply(settings + getSpec(peer.URL+"/{{ inputs.x }}"))

	var lastID string
	for i := range runs {
		lastID = servers[i%2].StartRun(name, fmt.Sprintf(`{"x": %d}`, i))
	}
	Until(t, "one run of each key", func() bool { return peer.Count() == keys })
	last := m.GetRun(lastID)
	Equal(t, last.Status, run.Queued)
	Equal(t, *last.Queue, api.Queue{Key: "2", Limit: 1, Ahead: 18})

	// The runs of each key go in the order in which they were started.
	release()
	nextOfKey := [keys]int{0, 1, 2}
	for range runs {
		number := numberOf(peer.Next().Request)
		Equal(t, number, nextOfKey[number%keys])
		nextOfKey[number%keys] += keys
	}
	expectAllSlotsFree(m)
	m.Refused(400, "POST", "/workflows/"+name+"/runs", `{"inputs": {"x": "a"}}`, "concurrency.key")
}

func TestEveryWayOfEndingFreesTheSlot(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(withLimit(1, `
steps:
  - {id: ask, type: approval, ifTrue: fine, ifFalse: bad, approval: {}}
  - {id: fine, type: transform, transform: {value: 1}}
  - {id: bad, type: transform, transform: {value: "{{ 1 / 0 }}"}}`))
	completed := m.StartRun(name, `{}`)
	cancelledInQueue := m.StartRun(name, `{}`)
	failed := m.StartRun(name, `{}`)
	cancelled := m.StartRun(name, `{}`)
	forced := m.StartRun(name, `{}`)
	last := m.StartRun(name, `{}`)

	m.Cancel(cancelledInQueue)
	Equal(t, Statuses(m.WaitForRun(cancelledInQueue, run.Cancelled)), "")
	m.DecideNext(completed, true)
	m.DecideNext(failed, false)
	m.WaitForFailure(failed)

	// A retry joins the end of the queue.
	retry := Must[api.Run](m.Client, "POST", "/runs/"+failed+"/retry", "")
	Equal(t, retry.Status, run.Queued)
	m.WaitForApproval(cancelled)
	m.Cancel(cancelled)
	m.WaitForApproval(forced)
	m.ForceCancel(forced)
	m.WaitForApproval(last)
	m.Cancel(last)
	Contains(t, *m.WaitForFailure(retry.ID).Steps[0].Reason, "kept")

	// A run's timeout begins when it gets the slot.
	timed := m.Apply("settings: {concurrency: {limit: 1}, timeoutSeconds: 0.3}\n" + ApprovalSpec(""))
	earlyID := m.StartRun(timed, `{}`)
	lateID := m.StartRun(timed, `{}`)
	early := m.WaitForFailure(earlyID)
	late := m.WaitForFailure(lateID)
	if gap := late.FinishedAt.Sub(*early.FinishedAt); gap < 300*time.Millisecond {
		t.Errorf("the second run timed out only %s after the first", gap)
	}
	expectAllSlotsFree(m)
}

func TestQueuedRunsFollowANewLimit(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	waits := ApprovalSpec("")
	m.Apply(WorkflowYAML("line", withLimit(1, waits)))
	m.StartRun("line", `{}`)
	second := m.StartRun("line", `{}`)
	third := m.StartRun("line", `{}`)

	m.Apply(WorkflowYAML("line", withLimit(2, waits)))
	m.WaitForApproval(second)
	Equal(t, *m.GetRun(third).Queue, api.Queue{Limit: 2})

	m.Apply(WorkflowYAML("line", waits))
	m.WaitForApproval(third)
}

func TestAChildThatCouldNeverStartFails(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	// Each workflow asks before it calls another, so that the test decides when the child is started.
	const asksThenCalls = `
inputs: [{name: depth, type: number, default: 1}]
steps:
  - {id: ask, type: approval, if: inputs.depth > 0, ifTrue: call, approval: {}}
  - {id: call, type: subworkflow, subworkflow: {workflow: %s, inputs: {depth: 0}}}`
	save := func(name string, limit int, callee string) {
		m.Apply(WorkflowYAML(name, withLimit(limit, fmt.Sprintf(asksThenCalls, callee))))
	}
	save("one", 1, "one")
	save("two", 2, "two")
	save("ping", 1, "pong")
	save("pong", 1, "ping")

	holdsTheOnlySlot := m.StartRun("one", `{}`)
	m.DecideNext(holdsTheOnlySlot, true)
	m.WaitForFailure(holdsTheOnlySlot, "could never start", "settings.concurrency")

	leavesASlot := m.StartRun("two", `{}`)
	m.DecideNext(leavesASlot, true)
	m.WaitForRun(leavesASlot, run.Completed)

	// When two runs would wait for each other's slots, the one that completes the deadlock fails.
	for _, workflows := range []struct{ first, second string }{{"two", "two"}, {"ping", "pong"}} {
		first := m.StartRun(workflows.first, `{}`)
		second := m.StartRun(workflows.second, `{}`)
		m.DecideNext(first, true)
		Until(t, "the first child to queue", func() bool {
			return len(List[api.RunSummary](m.Client, "/runs?status=queued")) == 1
		})
		m.DecideNext(second, true)
		m.WaitForFailure(second, "could never start")
		m.WaitForRun(first, run.Completed)
	}
	expectAllSlotsFree(m)
}

func TestChildrenQueueAndAreCancelledWithTheirParent(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.Apply(WorkflowYAML("inner", withLimit(2, ApprovalSpec(""))))
	parent := m.Apply(withLimit(1, oneStepSpec("foreach: [1, 2, 3, 4, 5], "+childStep("inner"))))

	id := m.StartRun(parent, `{}`)
	Until(t, "the children", func() bool { return len(m.Runs("inner")) == 5 })
	Equal(t, len(m.WaitForApprovals(id, 2)), 2)
	m.Cancel(id)
	m.WaitForRun(id, run.Cancelled)
	expectAllSlotsFree(m)
}
