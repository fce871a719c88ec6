package e2e

import (
	"regexp"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestEveryCallRefusesWhatItDoesNotTake(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	pathParameter := regexp.MustCompile(`\{\w+\}`)
	// These read their body as a file, whose own check names an unknown field.
	takesAFile := regexp.MustCompile(`^POST .*(/apply|/import|/draft|/files)$`)
	walked := 0
	for _, route := range m.App.Routes {
		method, pattern, _ := strings.Cut(route, " ")
		pattern, isCall := strings.CutPrefix(pattern, api.Prefix)
		if !isCall || strings.HasPrefix(pattern, "/openapi") || RouteRoles()[route] == "anyone" {
			continue
		}
		path := pathParameter.ReplaceAllString(pattern, "1")
		m.Refused(400, method, path+"?sprocket=1", "", "query.sprocket")
		if !takesAFile.MatchString(route) {
			m.Refused(400, method, path, `{"sprocket": 1}`, `"path":"sprocket"`)
		}
		walked++
	}
	if walked < 80 {
		t.Errorf("only %d calls were walked", walked)
	}
}

func TestARefusalNamesWhatWasMeant(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply("steps: [{id: ask, type: approval, approval: {}}]")
	id := m.StartRun(name, `{}`)
	approval := m.WaitForApproval(id).ID

	m.Refused(400, "GET", "/runs?staus=failed", "", "query.staus", `did you mean \"status\"?`)
	m.Refused(400, "GET", "/runs?status=failed&status=running", "", "query.status", "more than once")
	m.Refused(400, "GET", "/runs?status=failed;limit=1", "", "can't be read")
	m.Refused(400, "GET", "/runs?since=1h&until=2h", "", "ends before it begins")
	m.Refused(400, "POST", "/workflows/"+name+"/runs", `{"amount": 4}`, "doesn't take amount", "inputs go inside")
	m.Refused(400, "POST", "/approvals/"+approval, `{"approved": true, "notes": "x"}`, `did you mean \"note\"?`)
	m.Refused(400, "POST", "/runs/"+id+"/cancel", `{"force": true}`, "force", "no fields")
	m.Refused(400, "POST", "/runs/"+id+"/cancel", `force=true`, "force=true")
	Equal(t, m.GetRun(id).Status, run.Waiting)
	Equal(t, Must[api.Run](m.Client, "POST", "/runs/"+id+"/cancel", `{}`).Status, run.Cancelled)
}
