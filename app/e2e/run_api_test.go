package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

// runIDs lists the ids of some runs, separated by spaces.
func runIDs(runs []api.RunSummary) string {
	var ids []string
	for _, r := range runs {
		ids = append(ids, r.ID)
	}
	return strings.Join(ids, " ")
}

func TestAStartIsIdempotentAndChecked(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply("inputs: [{name: n, type: number, required: true}]\n" + ConstantSpec("1"))
	notManual := m.Apply("triggers: {manual: {enabled: false}}\n" + ConstantSpec("1"))
	path := "/workflows/" + name + "/runs"
	m.Refused(400, "POST", path, `{"inputs": {"n": "many"}}`, "inputs.n", "many")
	m.Refused(400, "POST", path, ``, "inputs.n", "required")
	m.Refused(400, "POST", path, `{"n": 1}`, "go inside")
	m.Refused(400, "POST", path, `{"inputs": [1]}`, "must be an object")
	m.Refused(400, "POST", path, `{"inputs": `, "not valid")
	m.Refused(413, "POST", path, strings.Repeat(" ", 60<<20), "25 MB")
	m.Refused(404, "POST", "/workflows/absent/runs", `{}`, "absent")
	m.Refused(409, "POST", "/workflows/"+notManual+"/runs", `{}`, "triggers.manual.enabled")
	Equal(t, countRuns(m), 0)

	const byteOrderMark = "\uFEFF"
	start := postCall(m.Client, path, byteOrderMark+`{"inputs": {"n": 1}}`, "Idempotency-Key", "order-7")
	Equal(t, concurrently(start, start, start, start), "202 202 202 202")
	Equal(t, countRuns(m), 1)
}

func TestRunsArePagedNewestFirst(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(ConstantSpec("1"))
	var newestFirst []string
	for range 5 {
		newestFirst = slices.Insert(newestFirst, 0, m.RunToCompletion(name, `{}`).ID)
	}
	m.WaitForApproval(m.StartRun(m.Apply(ApprovalSpec("")), `{}`))

	Equal(t, runIDs(allPages[api.RunSummary](m.Client, "/runs?limit=2&workflow="+name)), strings.Join(newestFirst, " "))
	Equal(t, len(List[api.RunSummary](m.Client, "/runs?status=waiting")), 1)

	m.Refused(400, "GET", "/runs?status=canceled", "", "cancelled")
	m.Refused(400, "GET", "/runs?cursor=x", "", "cursor")
	m.Refused(400, "GET", "/runs/"+newestFirst[0]+"?wait=soon", "", "30s")
	m.Refused(404, "GET", "/runs/"+newestFirst[0]+"/steps/2", "", "no visit 2")
	m.Refused(404, "GET", "/runs/%00", "", "no such run")
}

func TestRunsAreFilteredByTimeAndTrigger(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(ConstantSpec("1"))
	first := m.RunToCompletion(name, `{}`)
	second := m.RunToCompletion(name, `{}`)
	listed := func(query string) string { return runIDs(List[api.RunSummary](m.Client, "/runs?"+query)) }

	// The plus in this time's offset is left unescaped, as people type it.
	between := second.StartedAt.In(time.FixedZone("", 3600)).Format(time.RFC3339Nano)
	Equal(t, listed("since="+between), second.ID)
	Equal(t, listed("until="+between), first.ID)
	Equal(t, listed("since=1h&trigger=manual"), second.ID+" "+first.ID)
	Equal(t, listed("until=1h"), "")
	Equal(t, listed("trigger=webhook"), "")

	m.Refused(400, "GET", "/runs?since=yesterday", "", "such as 24h")
	m.Refused(400, "GET", "/runs?trigger=manaul", "", "manual")
	Equal(t, List[api.Tally](m.Client, "/outcomes?periods=1&hours=2&workflow="+name)[0].Completed, 2)
}
