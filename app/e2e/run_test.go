package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

// race makes the calls at once, and returns their statuses in order of size.
func race(calls ...func() int) []int {
	statuses := make([]int, len(calls))
	var all sync.WaitGroup
	for i, call := range calls {
		all.Go(func() { statuses[i] = call() })
	}
	all.Wait()
	slices.Sort(statuses)
	return statuses
}

func post(c Client, path, body string) func() int {
	return func() int {
		status, _ := c.Call("POST", path, body)
		return status
	}
}

func TestTheFirstDecisionWins(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	id := m.StartRun(m.Applyf(approvalStep, `message: "Ship {{ run.workflow }}?\0"`), `{}`)
	approval := m.WaitForApprovals(id, 1)[0]
	Equal(t, approval.Message, "Ship "+approval.Workflow+"?\uFFFD")
	Equal(t, m.GetRun(id).Status, run.Waiting)
	m.Refused(400, "POST", "/approvals/"+approval.ID, `{"note": "no decision"}`, "approved")
	m.Refused(400, "POST", "/approvals/"+approval.ID, `{"approved": true, "note": "`+strings.Repeat("x", 70_000)+`"}`, "64 KiB")

	approve := post(m.Client, "/approvals/"+approval.ID, `{"approved": true, "note": "<b>\u0000"}`)
	Equal(t, fmt.Sprint(race(approve, approve, approve, approve)), "[200 409 409 409]")
	Equal(t, string(m.WaitForRun(id, run.Completed).Outputs), `{"ask":{"approved":true,"note":"<b>\u0000","actor":"admin token"},"go":"went"}`)
	m.WaitForApprovals(id, 0)
}

func TestCancelAgainstADecision(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Applyf(approvalStep, "")
	for range 20 {
		id := m.StartRun(name, `{}`)
		statuses := race(post(m.Client, "/approvals/"+m.WaitForApprovals(id, 1)[0].ID, `{"approved": true}`), post(m.Client, "/runs/"+id+"/cancel", ""))
		r := Must[api.Run](m.Client, "GET", "/runs/"+id+"?wait=30s", "")
		if decided := statuses[1] == 200; !r.Status.Ended() || decided != (r.Steps[0].Status == run.Completed) {
			t.Fatalf("answers %v, but the run is %s after %s", statuses, r.Status, Statuses(r))
		}
	}
	var left int
	err := dbtest.Connect(t, m.Settings.DatabaseURL).QueryRow(t.Context(),
		`SELECT (SELECT count(*) FROM river_job WHERE kind = 'timer') + (SELECT count(*) FROM approvals WHERE closed_at IS NULL)`).Scan(&left)
	if left != 0 || err != nil {
		t.Errorf("%d timers and approvals are left: %v", left, err)
	}
}

func TestTimers(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	Equal(t, m.RunForResult(m.Applyf(approvalStep, "timeoutSeconds: 0.05, onTimeout: approve"), `{}`), `"went"`)
	Contains(t, m.RunForResult(m.Applyf(approvalStep, "timeoutSeconds: 0.05, onTimeout: reject"), `{}`), `"approved":false`, `"reason":"timeout"`)
	m.RunToFailure(m.Applyf(approvalStep, "timeoutSeconds: 0.05"), `{}`, "nobody decided")

	name := m.Apply("inputs: [{name: s, type: any}]\nstart: d\nsteps: [{id: d, type: delay, timeoutSeconds: 0.1, delay: {seconds: '{{ inputs.s }}'}}]")
	r := m.WaitForRun(m.StartRun(name, `{"s": "0.3"}`), run.Completed)
	if took := r.FinishedAt.Sub(r.StartedAt); took < 300*time.Millisecond || string(r.Result) != `{"seconds":0.3}` {
		t.Errorf("took %s, and gave %s", took, r.Result)
	}
	m.RunToFailure(name, `{"s": -1}`, "delay.seconds", "from 0")
	m.RunToFailure(name, `{}`, "must be a number")
}

func TestCancel(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const spec = "start: a\nsteps: [{id: a, type: http, http: {url: '%s'}, next: b}, {id: b, type: http, http: {url: '%[1]s'}}]"

	held, release := HeldReply()
	peer := NewPeer(t, held)
	id := m.StartRun(m.Applyf(spec, peer.URL), `{}`)
	peer.Next()
	Equal(t, Must[api.Run](m.Client, "POST", "/runs/"+id+"/cancel", "").Status, run.Running)
	release()
	Equal(t, Statuses(m.WaitForRun(id, run.Cancelled)), "a:completed")
	Equal(t, peer.Count(), 1)

	peer = NewPeer(t, Hang)
	id = m.StartRun(m.Applyf(spec, peer.URL), `{}`)
	request := peer.Next()
	Equal(t, Statuses(Must[api.Run](m.Client, "POST", "/runs/"+id+"/cancel?force=true", "")), "a:cancelled")
	Until(t, "the request to be aborted", func() bool { return request.Context().Err() != nil })
}

func TestCyclesSeeTheLatestVisit(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const spec = `
settings: {maxSteps: %d}
start: grow
result: {text: "{{ steps.grow.output }}", url: "{{ run.url }}"}
steps:
  - {id: grow, type: transform, transform: {value: "{{ steps.grow.output }}x"}, next: enough}
  - {id: enough, type: condition, condition: {left: "{{ steps.grow.output }}", operator: contains, right: xxx}, ifFalse: grow}`
	r := m.WaitForRun(m.StartRun(m.Applyf(spec, 6), `{}`), run.Completed)
	Equal(t, string(r.Result), `{"text":"xxx","url":"`+m.URL+"/runs/"+r.ID+`"}`)
	Equal(t, string(r.Outputs), `{"grow":"xxx","enough":{"result":true,"left":"xxx","right":"xxx"}}`)
	Equal(t, len(m.RunToFailure(m.Applyf(spec, 5), `{}`, "limit of 5", "maxSteps").Steps), 5)
	m.RunToFailure(m.Apply("start: a\nsteps: [{id: a, type: transform, transform: {value: ['{{ steps.a.output }}']}, next: a}]"), `{}`, "100 levels")
}

func TestAStartIsIdempotentAndChecked(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Applyf("inputs: [{name: n, type: number, required: true}]\n"+constant, "1")
	path := "/workflows/" + name + "/runs"
	m.Refused(400, "POST", path, `{"inputs": {"n": "many"}}`, "inputs.n", "many")
	m.Refused(400, "POST", path, ``, "inputs.n", "required")
	m.Refused(400, "POST", path, `{"n": 1}`, "go inside")
	m.Refused(400, "POST", path, `{"inputs": [1]}`, "must be an object")
	m.Refused(400, "POST", path, `{"inputs": `, "not valid")
	m.Refused(413, "POST", path, strings.Repeat(" ", 60<<20), "25 MB")
	m.Refused(404, "POST", "/workflows/absent/runs", `{}`, "absent")
	m.Refused(409, "POST", "/workflows/"+m.Applyf("triggers: {manual: {enabled: false}}\n"+constant, "1")+"/runs", `{}`, "triggers.manual.enabled")
	Equal(t, len(Must[api.List[api.RunSummary]](m.Client, "GET", "/runs", "").Items), 0)

	start := func() int {
		status, _ := m.Call("POST", path, "\uFEFF"+`{"inputs": {"n": 1}}`, "Idempotency-Key", "order-7")
		return status
	}
	Equal(t, fmt.Sprint(race(start, start, start, start)), "[202 202 202 202]")
	Equal(t, len(Must[api.List[api.RunSummary]](m.Client, "GET", "/runs", "").Items), 1)
}

func TestListsPageNewestFirst(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	done, waiting := m.Applyf(constant, "1"), m.Applyf(approvalStep, "")
	var want, got []string
	for range 5 {
		want = slices.Insert(want, 0, m.WaitForRun(m.StartRun(done, `{}`), run.Completed).ID)
	}
	m.WaitForApprovals(m.StartRun(waiting, `{}`), 1)
	for cursor := new(""); cursor != nil; {
		page := Must[api.List[api.RunSummary]](m.Client, "GET", "/runs?limit=2&workflow="+done+"&cursor="+*cursor, "")
		for _, r := range page.Items {
			got = append(got, r.ID)
		}
		cursor = page.Next
	}
	Equal(t, fmt.Sprint(got), fmt.Sprint(want))
	Equal(t, len(Must[api.List[api.RunSummary]](m.Client, "GET", "/runs?status=waiting", "").Items), 1)
	m.Refused(400, "GET", "/runs?status=canceled", "", "cancelled")
	m.Refused(400, "GET", "/runs?cursor=x", "", "cursor")
	m.Refused(400, "GET", "/runs/"+want[0]+"?wait=soon", "", "30s")
	m.Refused(404, "GET", "/runs/"+want[0]+"/steps/2", "", "no visit 2")
	m.Refused(404, "GET", "/runs/%00", "", "no such run")
}

func TestAMissingPathIsNamedThroughAConversion(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.RunToFailure(m.Applyf("inputs: [{name: o, type: object}]\n"+constant, `"{{ inputs.o.y | int + 1 }}"`), `{"o": {"width": 1}}`, "inputs.o", "width")
}
