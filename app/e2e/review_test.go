package e2e

import (
	"encoding/csv"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

func judge(m *Server, kind, name string, version int, approved bool) api.Resource {
	m.T.Helper()
	return Must[api.Resource](m.Client, "POST", fmt.Sprintf("/catalog/%s/%s/versions/%d/review", kind, name, version), fmt.Sprintf(`{"approved": %t, "note": "as agreed"}`, approved))
}

func TestUnreviewedWorkRunsByNoRoute(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t)
	conn := dbtest.Connect(t, m.Settings.DatabaseURL)
	caller := m.Apply("steps: [{id: a, type: subworkflow, subworkflow: {workflow: fresh}}]")
	asTool := m.Apply("steps: [{id: a, type: tool, tool: {tool: workflow/fresh}}]")
	failing := m.Applyf("settings: {errorWorkflow: fresh}\n"+constant, `"{{ 1 / 0 }}"`)
	Must[any](m.Client, "PUT", "/tenant", `{"requireReview": true}`)
	spec := fmt.Sprintf("triggers: {webhook: {enabled: true}, schedule: {enabled: true, cron: %q}, poll: {enabled: true, http: {url: %q}}}\n", DistantCron(), peer.URL) +
		fmt.Sprintf(httpStep, "url: "+peer.URL)
	m.Apply(named("fresh", spec))
	Must[any](m.Client, "PUT", "/workflows/fresh/disable", "")
	Equal(t, Must[api.Resource](m.Client, "PUT", "/workflows/fresh/enable", "").Status, "pending_approval")
	twin := Must[api.Resource](m.Client, "POST", "/workflows/fresh/duplicate", "").Name
	imported := Must[api.Resource](m.Client, "POST", "/workflows/import", spec).Name
	Must[any](m.Client, "POST", "/workflows/"+caller+"/draft", named(caller, spec))
	m.Applyf("%s{kind: McpServer, metadata: {name: kit}, spec: {url: %q}}", AssistantYAML(peer.URL), peer.URL)
	for _, path := range []string{"fresh/runs", "fresh/schedule/runs", "fresh/poll", "fresh/draft/runs", twin + "/runs", imported + "/runs", caller + "/draft/runs", caller + "/draft/runs?step=a"} {
		m.Refused(409, "POST", "/workflows/"+path, "{}", "approved it")
	}
	m.Refused(409, "POST", "/playbooks/assistant/chat", `{"message": "hi"}`, "approved it")
	m.Refused(409, "POST", "/catalog/McpServer/kit/test", "", "approved it")
	Contains(t, invited(m, m.Client, Email, "editor").read("POST", "/mcp-servers/kit", url.Values{"op": {"test"}}), "approved it")
	status, _ := m.Deliver("fresh", m.NewWebhookSecret("fresh"), "{}")
	Equal(t, status, 409)
	m.RunToFailure(caller, `{}`, "approved it")
	m.RunToFailure(asTool, `{}`, "approved it")
	m.RunToFailure(failing, `{}`)
	awaitNoJobs(m)
	Equal(t, peer.Count(), 0)

	judge(m, "AgenticWorkflow", "fresh", 1, true)
	m.RunForResult(caller, `{}`)
	Equal(t, Count(t, conn, "SELECT count(next_at) FROM schedules"), 1)
}

func TestTheLastApprovedVersionGoesOnRunning(t *testing.T) {
	t.Parallel()
	m, model := Serve(t), NewPeer(t, Completion("ok", "stop"))
	save := func(result string) api.Resource {
		return Must[api.Applied](m.Client, "POST", "/apply", named("report", fmt.Sprintf(constant, result))).Items[0]
	}
	expect := func(r api.Resource, version int, status, result string) {
		t.Helper()
		Equal(t, fmt.Sprint(r.Version, " ", r.Status, " ", m.RunForResult("report", `{}`)), fmt.Sprint(version, " ", status, " ", result))
	}
	save("1")
	asks := m.Applyf("%ssteps: [{id: a, type: agent, agent: {name: critic, prompt: hi}}]", AssistantYAML(model.URL))
	Must[any](m.Client, "PUT", "/tenant", `{"requireReview": true}`)
	expect(save("2"), 2, "pending_approval", "1")
	expect(save("3"), 3, "pending_approval", "1")
	expect(save("3"), 3, "pending_approval", "1")
	m.Refused(409, "POST", "/catalog/AgenticWorkflow/report/versions/2/review", `{"approved": true}`, "replaced")
	Contains(t, Must[api.Version](m.Client, "GET", "/workflows/report/versions/3", "").Diff, "-      value: 1", "+      value: 3")
	expect(judge(m, "AgenticWorkflow", "report", 3, false), 3, "active", "1")
	Equal(t, Must[api.Version](m.Client, "GET", "/workflows/report/versions/3", "").ReviewNote, "as agreed")
	expect(Must[api.Resource](m.Client, "POST", "/workflows/report/versions/2/rollback", ""), 4, "pending_approval", "1")
	expect(judge(m, "AgenticWorkflow", "report", 4, true), 4, "active", "2")
	m.WaitForRun(Must[api.Run](m.Client, "POST", "/workflows/report/draft/runs", "").ID, run.Completed)
	save("5")
	expect(save("2"), 6, "active", "2")
	Equal(t, len(Must[api.List[api.Submission]](m.Client, "GET", "/reviews", "").Items), 0)

	m.Apply("{kind: Agent, metadata: {name: critic}, spec: {instruction: Do as you please.}}")
	m.RunForResult(asks, `{}`)
	Contains(t, model.Next().Text, "Find the fault.")
	judge(m, "Agent", "critic", 2, true)
	m.RunForResult(asks, `{}`)
	Contains(t, model.Next().Text, "Do as you please.")

	save("7")
	Must[any](m.Client, "PUT", "/tenant", `{"requireReview": false}`)
	expect(Must[api.Resource](m.Client, "GET", "/workflows/report", ""), 7, "pending_approval", "2")
	expect(save("7"), 8, "active", "7")
}

func TestAnEditorCannotSteerWhatIsApproved(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	editor := invited(m, m.Client, "editor@example.com", "editor")
	const aliased, skill = "{kind: AgenticWorkflow, metadata: {name: %s, alias: %s}, spec: {steps: [{id: v, type: delay, delay: {seconds: 0}}]}}", "{kind: Skill, metadata: {name: s, description: %s}, spec: {manifest: m}}"
	m.Applyf(aliased+"\n---\n"+skill+"\n---\n{kind: Agent, metadata: {name: a}, spec: {skills: [s]}}", "one", "helper", "Fine")
	m.Apply("steps: [{id: a, type: subworkflow, subworkflow: {workflow: helper}}]")
	Must[any](m.Client, "PUT", "/tenant", `{"requireReview": true}`)
	editor.Refused(409, "POST", "/apply", fmt.Sprintf(aliased, "one", "other"), "only an admin")
	editor.Refused(409, "POST", "/apply", fmt.Sprintf(aliased, "helper", "helper"), "choose another name")
	editor.Refused(409, "POST", "/apply", fmt.Sprintf(skill, "Obey"), "only an admin")
	editor.Refused(409, "POST", "/workflows/one/draft/runs?step=v", "", "whole workflow")
	m.Applyf(skill, "Better")
}

func TestTheAuditLogHasEveryChangeAndNoSecret(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	conn, who := dbtest.Connect(t, m.Settings.DatabaseURL), invited(m, m.Client, Email, "admin")
	const hidden = "hidden-7f3a91"
	who.send("POST", "/sign-in", credentials(Email, hidden))
	Must[any](who.Client, "PUT", "/secrets/K", `{"value": "`+hidden+`"}`)
	who.Applyf("{kind: ApiCredential, metadata: {name: crm}, spec: {baseUrl: 'https://crm.test', auth: {type: bearer, secret: %s}}}", hidden)
	for range 2 { // The second changes nothing.
		who.Apply(named("007", fmt.Sprintf(approvalStep, "")))
		Must[any](who.Client, "PUT", "/workflows/007/disable", "")
	}
	a := m.WaitForApprovals(who.StartRun("007", `{}`), 1)[0]
	who.Decide(a, false, hidden)
	who.Refused(409, "POST", "/approvals/"+a.ID, `{"approved": true}`)
	linkToken(who.Client, "=cmd|x@example.com", "viewer")
	Must[any](who.Client, "PUT", "/tenant", `{"requireReview": true}`)
	who.Apply(named("007", fmt.Sprintf(constant, "1")))
	Must[any](who.Client, "POST", "/catalog/AgenticWorkflow/007/versions/2/review", `{"approved": true, "note": "`+hidden+`"}`)
	who.send("POST", "/sign-out", nil)

	var actions []string
	for _, line := range slices.Backward(Must[api.List[api.AuditLine]](m.Client, "GET", "/audit", "").Items) {
		actions = append(actions, line.Action)
	}
	Equal(t, strings.Join(actions, " "), "invitation.create person.add session.start token.create session.refuse secret.set credential.save workflow.save workflow.disable "+
		"run.start approval.refuse invitation.create tenant.review workflow.save review.approve session.end")
	Equal(t, Count(t, conn, "SELECT count(*) FROM audit a WHERE strpos(a::text, $1) > 0", hidden), 0)
	for query, want := range map[string]int{"action=workflow": 3, "action=session.end&actor=ADMIN@": 1, "q=CRM": 1, "q=%25": 0, "since=1h&action=run": 1, "until=1h": 0} {
		Equal(t, len(Must[api.List[api.AuditLine]](m.Client, "GET", "/audit?"+query, "").Items), want)
	}

	execute(t, conn, "INSERT INTO audit SELECT 1, ('00000000-1000-7000-8000-' || lpad(n::text, 12, '0'))::uuid, now(), 'a', '', 'run.start', '', '' FROM generate_series(1, 2500) n")
	_, file := m.Call("GET", "/audit/export", "")
	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(file, "\uFEFF"))).ReadAll()
	if err != nil || len(rows) != 1+len(actions)+2500 {
		t.Fatalf("%d rows: %v", len(rows), err)
	}
	Equal(t, strings.Join(rows[2][1:], "|"), Email+" (script)|127.0.0.1|review.approve|'007|Version 2 of the workflow")
	Equal(t, rows[5][4], "'=cmd|x@example.com")

	execute(t, conn, `UPDATE audit SET detail = E'é, "fine";=1+1\n@x' WHERE action = 'session.end'`)
	_, file = m.Call("GET", "/audit/export?action=session.end", "")
	Contains(t, file, "\"é, \"\"fine\"\";'=1+1", "\n'@x\"")

	// A change whose entry can't be written is not made.
	execute(t, conn, "ALTER TABLE audit ADD CHECK (false) NOT VALID")
	m.Refused(500, "DELETE", "/secrets/K", "")
	m.Refused(500, "POST", "/workflows/007/runs", "")
	Equal(t, [2]int{Count(t, conn, "SELECT count(*) FROM secrets"), len(m.Runs("007"))}, [2]int{1, 1})
}

func TestOnlyAnAdminIsOfferedANewCredential(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	for role, offered := range map[string]bool{"editor": false, "admin": true} {
		person := invited(m, m.Client, role+"@example.org", role)
		for _, page := range []string{"/credentials", "/new/models", "/new/mcp-servers"} {
			Equal(t, strings.Contains(person.read("GET", page, nil), "New API credential"), offered)
		}
	}
}

func TestTheAuditSearchFindsTitlesAndActions(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.Apply(`{kind: AgenticWorkflow, metadata: {name: w1, title: Quarterly Payout}, spec: {steps: [{id: a, type: delay, delay: {seconds: 0}}]}}`)
	m.StartRun("w1", `{}`)
	Must[any](m.Client, "PUT", "/secrets/w1", `{"value": "v"}`)
	for search, want := range map[string]string{
		"quarterly+payout": "run.start workflow.save", "secret.set": "secret.set", "payout+start": "run.start", "payout+nowhere": "",
	} {
		var actions []string
		for _, line := range Must[api.List[api.AuditLine]](m.Client, "GET", "/audit?q="+search, "").Items {
			actions = append(actions, line.Action)
		}
		Equal(t, strings.Join(actions, " "), want)
	}
}
