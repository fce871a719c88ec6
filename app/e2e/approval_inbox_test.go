package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"millrace/app"
	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

// question is an approval whose message, approvers and timeout are inputs.
const question = `
inputs: [{name: n}, {name: who, default: operator}, {name: seconds, type: number, default: 3600}]
steps:
  - id: ask
    type: approval
    approval:
      message: "Question {{ inputs.n }}."
      approvers: ["{{ inputs.who }}"]
      timeoutSeconds: "{{ inputs.seconds }}"
      fields: [{name: amount, type: number, default: 10}, {name: to, default: shop}]`

// ask starts a run of question, and waits for its approval.
func ask(m *Server, workflow, inputs string, args ...any) api.Approval {
	m.T.Helper()
	return m.WaitForApprovals(m.StartRun(workflow, fmt.Sprintf(inputs, args...)), 1)[0]
}

func TestHomeListsOwnApprovalsFirstByExpiry(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name, operator := m.Apply(question), invited(m, m.Client, "operator@example.com", "operator")
	ask(m, name, `{"n": "late", "seconds": 9000}`)
	ask(m, name, `{"n": "soon", "seconds": 5000, "who": %q}`, operator.email)
	want := "soon late"
	for i := range 31 {
		ask(m, name, `{"n": "other%d", "who": "admin"}`, i)
		want += fmt.Sprint(" other", i)
	}
	first := operator.read("GET", "/", nil)
	Contains(t, first, "2 for you", "31 for others", "Only these may decide this: admin")
	second := operator.read("GET", regexp.MustCompile(`/\?cursor=[\w-]+`).FindString(first), nil)
	var order []string
	for _, match := range regexp.MustCompile(`Question (\w+)\.`).FindAllStringSubmatch(first+second, -1) {
		order = append(order, match[1])
	}
	Equal(t, strings.Join(order, " "), want)
}

func TestARefusalKeepsItsGoodValues(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	a := ask(m, m.Apply(question), `{}`)
	Must[api.Run](m.Client, "POST", "/approvals/"+a.ID, `{"approved": false, "values": {"amount": "lots", "to": "bank"}}`)
	Contains(t, string(m.WaitForRun(a.Run, run.Completed).Result), `"values":{"amount":10,"to":"bank"}`)
}

func TestOnlyItsAuthorIsAskedByATest(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t)
	author, boss := invited(m, m.Client, "author@example.com", "editor"), invited(m, m.Client, "boss@example.com", "admin")
	test := func(spec string) string {
		Must[api.Draft](author.Client, "POST", "/workflows/-/draft", named("private", spec))
		return Must[api.Run](author.Client, "POST", "/workflows/-/draft/runs", "").ID
	}
	send := fmt.Sprintf(`{id: send, type: http, http: {method: POST, url: %q}}`, peer.URL)
	for _, steps := range []string{send, "{id: child, type: subworkflow, subworkflow: {workflow: " + m.Applyf("steps: [%s]", send) + "}}"} {
		id := test("steps: [" + steps + "]")
		a := author.WaitForApprovals(id, 1)[0]
		Contains(t, author.read("GET", "/", nil), "Send it", "1 for you")
		Equal(t, strings.Contains(boss.read("GET", "/", nil), a.ID), false)
		Contains(t, boss.read("GET", "/runs/"+id, nil), "only its author")
		for _, path := range []string{"/approvals", "/approvals?run=" + id} {
			Equal(t, len(Must[api.List[api.Approval]](boss.Client, "GET", path, "").Items), 0)
		}
		m.Refused(403, "POST", "/approvals/"+a.ID, `{"approved": true}`, author.email)
		Equal(t, boss.send("POST", "/approvals/"+a.ID, url.Values{"decision": {"approve"}}), "403")
		author.Decide(a, true, "")
		m.WaitForRun(id, run.Completed)
	}

	// A test is no way past the people whom a step names.
	a := boss.WaitForApprovals(test(fmt.Sprintf(approvalStep, "approvers: [admin]")), 1)[0]
	author.Refused(403, "POST", "/approvals/"+a.ID, `{"approved": true}`, "admin")
	boss.Decide(a, true, "")
}

func TestTheUpgradeFindsWhoMayDecideEachOpenApproval(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	editor, conn := invited(m, m.Client, "editor@example.com", "editor"), dbtest.Connect(t, m.Settings.DatabaseURL)
	ask(m, m.Apply(question), `{}`)
	ask(m, m.Applyf(approvalStep, `fields: [{name: odd, default: "a\u0000b"}]`), `{}`)
	editor.WaitForApprovals(editor.StartRun(m.Applyf(approvalStep, "allowSelf: false"), `{}`), 1)
	Must[api.Draft](editor.Client, "POST", "/workflows/-/draft", named("private", fmt.Sprintf(approvalStep, "")))
	editor.WaitForApprovals(Must[api.Run](editor.Client, "POST", "/workflows/-/draft/runs", "").ID, 1)

	migration, err := os.ReadFile(RepoPath("migrations/00009_pages.sql"))
	Equal(t, err, nil)
	execute(t, conn, "CREATE TEMPORARY TABLE written AS SELECT id, audience FROM approvals; UPDATE approvals SET audience = '{}'")
	execute(t, conn, regexp.MustCompile(`UPDATE approvals[^;]*`).FindString(string(migration)))
	Equal(t, Count(t, conn, "SELECT count(DISTINCT a.audience) FROM approvals a JOIN written w USING (id) WHERE a.audience::jsonb = w.audience::jsonb"), 4)
}

func TestHomeShowsARejectionToWhoeverSaved(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	editor, boss := invited(m, m.Client, "editor@example.com", "editor"), invited(m, m.Client, "boss@example.com", "admin")
	boss.send("POST", "/settings/tenant/review", url.Values{"required": {"true"}})
	editor.Apply(named("payroll", fmt.Sprintf(constant, "1")))
	boss.send("POST", "/workflows/payroll/versions/1/review", url.Values{"decision": {"reject"}, "note": {"Too generous."}})
	Contains(t, editor.read("GET", "/", nil), "Version 1 was rejected by boss@example.com", "Too generous.")
	Equal(t, strings.Contains(boss.read("GET", "/", nil), "Rejected"), false)
	editor.Apply(named("payroll", fmt.Sprintf(constant, "2")))
	Equal(t, strings.Contains(editor.read("GET", "/", nil), "Rejected"), false)
}

func TestARevocationSaysWhoseTokenItWas(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	owner := invited(m, m.Client, "owner@example.com", "viewer")
	Must[any](m.Client, "DELETE", "/tokens/"+Must[api.List[api.APIToken]](owner.Client, "GET", "/tokens", "").Items[0].ID.String(), "")
	_, log := m.Call("GET", "/audit?action=token", "")
	Contains(t, log, "A token of owner@example.com")
}

func TestAProviderThatIsDownIsNotSaidToRefuse(t *testing.T) {
	t.Parallel()
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch r.FormValue("code") {
		case "":
			fmt.Fprintf(w, `{"issuer": "http://%s", "authorization_endpoint": "/auth", "token_endpoint": "http://%[1]s/token"}`, r.Host)
		case "wrong":
			http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
		case "busy":
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			panic(http.ErrAbortHandler)
		}
	}))
	defer provider.Close()
	m := Serve(t, func(s *app.Settings) {
		s.OIDCSettings = app.OIDCSettings{Issuer: provider.URL, ClientID: "millrace", ClientSecret: "secret", Roles: []string{"staff=viewer"}}
	})
	for code, want := range map[string]string{"wrong": "refused the code", "busy": "is down", "gone": "is down"} {
		v := newVisitor(t, m)
		there, _ := url.Parse(v.send("GET", "/sso", nil))
		Contains(t, v.read("GET", "/sso/callback?code="+code+"&state="+there.Query().Get("state"), nil), want)
	}
}
