package e2e

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"millrace/app"
	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

func limited(limit int, spec string) string {
	return fmt.Sprintf("settings: {concurrency: {limit: %d}}\n%s", limit, spec)
}

func awaitNoSlots(m *Server) {
	awaitNoJobs(m)
	Equal(m.T, Count(m.T, dbtest.Connect(m.T, m.Settings.DatabaseURL), "SELECT count(*) FROM slots"), 0)
}

func TestRunsTakeTurnsByKeyAcrossServers(t *testing.T) {
	t.Parallel()
	var going [3]atomic.Int32
	gate, open := HeldReply()
	first, peer := Serve(t), NewPeer(t, func(w http.ResponseWriter, r *http.Request) {
		lane := &going[r.URL.Path[1]-'0']
		if lane.Add(1) > 1 {
			t.Error("two runs of one key are going")
		}
		defer lane.Add(-1)
		gate(w, r)
	})
	servers := []*Server{first, Serve(t, func(s *app.Settings) { *s = first.Settings })}
	name := first.Applyf(`settings: {concurrency: {limit: 1, key: "{{ inputs.x %% 3 }}"}}`+"\n"+httpStep, `url: "`+peer.URL+`/{{ inputs.x % 3 }}/{{ inputs.x }}"`)
	var ids []string
	for i := range 60 {
		ids = append(ids, servers[i%2].StartRun(name, fmt.Sprintf(`{"x": %d}`, i)))
	}
	Until(t, "one run of each key", func() bool { return peer.Count() == 3 })
	last := first.GetRun(ids[59])
	Equal(t, fmt.Sprint(last.Status, *last.Queue), "queued{2 1 18}")
	open()
	next := [3]int{0, 1, 2}
	for range ids {
		path := peer.Next().URL.Path
		lane := path[1] - '0'
		Equal(t, path[3:], fmt.Sprint(next[lane]))
		next[lane] += 3
	}
	awaitNoSlots(first)
	first.Refused(400, "POST", "/workflows/"+name+"/runs", `{"inputs": {"x": "a"}}`, "concurrency.key")
}

func TestEveryWayOfEndingFreesTheSlot(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(limited(1, `steps:
  - {id: ask, type: approval, ifTrue: fine, ifFalse: bad, approval: {}}
  - {id: fine, type: transform, transform: {value: 1}}
  - {id: bad, type: transform, transform: {value: "{{ 1 / 0 }}"}}`))
	var ids []string
	for range 6 {
		ids = append(ids, m.StartRun(name, `{}`))
	}
	Must[any](m.Client, "POST", "/runs/"+ids[1]+"/cancel", "")
	Equal(t, Statuses(m.WaitForRun(ids[1], run.Cancelled)), "")
	m.Decide(m.WaitForApprovals(ids[0], 1)[0], true, "")
	m.Decide(m.WaitForApprovals(ids[2], 1)[0], false, "")
	m.WaitForRun(ids[2], run.Failed)
	retry := Must[api.Run](m.Client, "POST", "/runs/"+ids[2]+"/retry", "")
	Equal(t, retry.Status, run.Queued)
	for i, how := range []string{"", "?force=true", ""} {
		m.WaitForApprovals(ids[3+i], 1)
		Must[any](m.Client, "POST", "/runs/"+ids[3+i]+"/cancel"+how, "")
	}
	Contains(t, *m.WaitForRun(retry.ID, run.Failed).Steps[0].Reason, "kept")

	timed := m.Applyf("settings: {concurrency: {limit: 1}, timeoutSeconds: 0.3}\n"+approvalStep, "")
	early, late := m.StartRun(timed, `{}`), m.StartRun(timed, `{}`)
	Equal(t, m.WaitForRun(late, run.Failed).FinishedAt.Sub(*m.WaitForRun(early, run.Failed).FinishedAt).Seconds() >= 0.3, true)
	awaitNoSlots(m)
}

func TestQueuedRunsFollowANewLimit(t *testing.T) {
	t.Parallel()
	m, waits := Serve(t), fmt.Sprintf(approvalStep, "")
	m.Apply(named("line", limited(1, waits)))
	ids := []string{m.StartRun("line", `{}`), m.StartRun("line", `{}`), m.StartRun("line", `{}`)}
	m.Apply(named("line", limited(2, waits)))
	m.WaitForApprovals(ids[1], 1)
	Equal(t, *m.GetRun(ids[2]).Queue, api.Queue{Limit: 2})
	m.Apply(named("line", waits))
	m.WaitForApprovals(ids[2], 1)
}

// asksThenCalls asks first, so that a test decides when the child is started.
const asksThenCalls = `inputs: [{name: depth, type: number, default: 1}]
steps:
  - {id: ask, type: approval, if: inputs.depth > 0, ifTrue: call, approval: {}}
  - {id: call, type: subworkflow, subworkflow: {workflow: %s, inputs: {depth: 0}}}`

func TestAChildThatCouldNeverStartFails(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	for name, spec := range map[string]string{"one": limited(1, fmt.Sprintf(asksThenCalls, "one")), "two": limited(2, fmt.Sprintf(asksThenCalls, "two")),
		"ping": limited(1, fmt.Sprintf(asksThenCalls, "pong")), "pong": limited(1, fmt.Sprintf(asksThenCalls, "ping"))} {
		m.Apply(named(name, spec))
	}
	goOn := func(id string) { m.Decide(m.WaitForApprovals(id, 1)[0], true, "") }
	alone := m.StartRun("one", `{}`)
	goOn(alone)
	Contains(t, *m.WaitForRun(alone, run.Failed).Error, "could never start", "settings.concurrency")

	spare := m.StartRun("two", `{}`)
	goOn(spare)
	m.WaitForRun(spare, run.Completed)

	for _, pair := range [][2]string{{"two", "two"}, {"ping", "pong"}} {
		first, second := m.StartRun(pair[0], `{}`), m.StartRun(pair[1], `{}`)
		goOn(first)
		Until(t, "the first child", func() bool {
			return len(Must[api.List[api.RunSummary]](m.Client, "GET", "/runs?status=queued", "").Items) == 1
		})
		goOn(second)
		Contains(t, *m.WaitForRun(second, run.Failed).Error, "could never start")
		m.WaitForRun(first, run.Completed)
	}
	awaitNoSlots(m)
}

func TestChildrenQueueAndGoWithTheirParent(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.Apply(named("inner", limited(2, fmt.Sprintf(approvalStep, ""))))
	id := m.StartRun(m.Apply(limited(1, "steps: [{id: each, type: subworkflow, foreach: [1, 2, 3, 4, 5], subworkflow: {workflow: inner}}]")), `{}`)
	Until(t, "the children", func() bool { return len(m.Runs("inner")) == 5 })
	Equal(t, len(m.WaitForApprovals(id, 2)), 2)
	Must[any](m.Client, "POST", "/runs/"+id+"/cancel", "")
	m.WaitForRun(id, run.Cancelled)
	awaitNoSlots(m)
}
