package e2e

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

// auditActions lists the actions of the audit log's entries that match a query, newest first.
func auditActions(m *Server, query string) []string {
	m.T.Helper()
	var actions []string
	for _, line := range List[api.AuditLine](m.Client, "/audit?"+query) {
		actions = append(actions, line.Action)
	}
	return actions
}

func TestTheAuditLogHasEveryChangeAndNoSecret(t *testing.T) {
	t.Parallel()
	const hidden = "hidden-7f3a91"
	m := Serve(t)
	admin := m.AddMember(Email, "admin")
	admin.Session.SignIn(Email, hidden)
	admin.SetSecret("K", hidden)
	admin.Apply(CredentialYAML("crm", "https://crm.test", hidden))
	for range 2 { // The second round changes nothing.
		admin.Apply(WorkflowYAML("007", ApprovalSpec("")))
		admin.Put("/workflows/007/disable", "")
	}
	approval := m.WaitForApproval(admin.StartRun("007", `{}`))
	admin.Decide(approval, false, hidden)
	admin.Refused(409, "POST", "/approvals/"+approval.ID, `{"approved": true}`)
	admin.Invite("=cmd|x@example.com", "viewer")
	requireReview(admin.Client)
	admin.Apply(WorkflowYAML("007", ConstantSpec("1")))
	admin.Post("/catalog/AgenticWorkflow/007/versions/2/review", `{"approved": true, "note": "`+hidden+`"}`)
	admin.Session.Post("/sign-out", nil)

	want := []string{
		"invitation.create", "person.add", "session.start", "token.create",
		"session.refuse", "secret.set", "credential.save", "workflow.save", "workflow.disable",
		"run.start", "approval.refuse", "invitation.create",
		"tenant.review", "workflow.save", "review.approve", "session.end",
	}
	got := auditActions(m, "")
	slices.Reverse(got)
	Equal(t, strings.Join(got, " "), strings.Join(want, " "))
	Equal(t, m.Count("SELECT count(*) FROM audit a WHERE strpos(a::text, $1) > 0", hidden), 0)

	Equal(t, len(auditActions(m, "action=workflow")), 3)
	Equal(t, len(auditActions(m, "action=session.end&actor=ADMIN@")), 1)
	Equal(t, len(auditActions(m, "q=CRM")), 1)
	Equal(t, len(auditActions(m, "q=%25")), 0)
	Equal(t, len(auditActions(m, "since=1h&action=run")), 1)
	Equal(t, len(auditActions(m, "until=1h")), 0)

	// An export has every row, and a spreadsheet takes none of its cells for a formula or a number.
	m.Exec(`INSERT INTO audit
		SELECT 1, ('00000000-1000-7000-8000-' || lpad(n::text, 12, '0'))::uuid, now(), 'a', '', 'run.start', '', ''
		FROM generate_series(1, 2500) n`)
	export := strings.TrimPrefix(m.GetText("/audit/export"), "\uFEFF")
	rows, err := csv.NewReader(strings.NewReader(export)).ReadAll()
	NoError(t, err)
	Equal(t, len(rows), 1+len(want)+2500)
	Equal(t, strings.Join(rows[2][1:], "|"), Email+" (script)|127.0.0.1|review.approve|'007|Version 2 of the workflow")
	Equal(t, rows[5][4], "'=cmd|x@example.com")

	m.Exec(`UPDATE audit SET detail = E'é, "fine";=1+1\n@x' WHERE action = 'session.end'`)
	Contains(t, m.GetText("/audit/export?action=session.end"), `"é, ""fine"";'=1+1`, "\n'@x\"")

	// A change whose entry can't be written is not made.
	m.Exec("ALTER TABLE audit ADD CHECK (false) NOT VALID")
	m.Refused(500, "DELETE", "/secrets/K", "")
	m.Refused(500, "POST", "/workflows/007/runs", "")
	Equal(t, m.Count("SELECT count(*) FROM secrets"), 1)
	Equal(t, len(m.Runs("007")), 1)
}

func TestTheAuditSearchFindsTitlesAndActions(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.Apply(`
kind: AgenticWorkflow
metadata: {name: w1, title: Quarterly Payout}
spec: {steps: [{id: a, type: delay, delay: {seconds: 0}}]}`)
	m.StartRun("w1", `{}`)
	m.SetSecret("w1", "v")

	search := func(words string) string { return strings.Join(auditActions(m, "q="+words), " ") }
	Equal(t, search("quarterly+payout"), "run.start workflow.save")
	Equal(t, search("secret.set"), "secret.set")
	Equal(t, search("payout+start"), "run.start")
	Equal(t, search("payout+nowhere"), "")
}
