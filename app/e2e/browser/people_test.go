package browser

import (
	"fmt"
	"testing"

	. "millrace/app/e2e/apptest"
)

func TestBrowserInvitesAnOperatorWhoCanStartAndApproveButNotEdit(t *testing.T) {
	m, admin := signedIn(t)
	name := m.Apply(ApprovalSpec("message: Go ahead?"))
	admin.Count("#tenants", 0)
	admin.Go(m.URL + "/settings/people")
	admin.Type("email", "operator@example.com")
	admin.Choose("#field-role", "Operator")
	admin.Click("Create link")
	admin.See("#people", "operator@example.com", "Invited")

	b := NewBrowser(t)
	b.Go(admin.Eval("document.getElementById('link').textContent"))
	b.Type("password", Password)
	b.Click("Join")
	b.See("h1", "Home")
	b.Go(m.URL + "/workflows/" + name)
	b.Count(`a[href*="/edit"], a[href^="/new/"], [form=state], form[action$="/duplicate"]`, 0)
	b.Click("Run")
	b.Click("Start run")
	b.Click("Approve")
	b.See("#run-status", "Completed")
	b.Go(m.URL + "/workflows/" + name + "/edit")
	b.See("main", "workflows:write", "operator")

	m.WaitForApprovals(m.StartRun(name, `{}`), 1)
	b.Go(m.URL)
	b.Count("button[value=approve]", 1)
	admin.Go(m.URL + "/settings/people")
	admin.Choose(`[aria-label="Role of operator@example.com"]`, "Viewer")
	admin.Click("Save the role of operator")
	b.Count("button[value=approve]", 0)
	admin.Click("Remove")
	admin.ClickOn("#confirm-yes")
	b.See("h1", "Sign in")

	admin.Click("Audit log")
	admin.Type("q", "operator@")
	admin.Count("#audit tbody tr", 7)
	admin.See("#audit", "approval.approve", "From operator to viewer")
}

func TestBrowserReviewsAChangeInASecondTenant(t *testing.T) {
	m, b := signedIn(t)
	old := b.NewTab()
	old.Go(m.URL + "/settings/secrets")
	b.Go(m.URL + "/settings/tenant")
	b.Type("name", "finance")
	b.Click("Create tenant")
	b.See("#tenants", "finance")
	b.Click("Tenant")
	b.Click("Require review")
	b.See("#review", "Required")
	b.Click("API tokens")
	b.Type("name", "deploy")
	b.Choose("#field-role", "Editor")
	b.Click("Create token")
	b.See("#tokens", "deploy", "Editor")
	editor := Client{T: t, URL: m.URL, Token: b.Eval("document.getElementById('token').textContent")}

	b.Go(m.URL)
	for i, decision := range []string{"Reject", "Approve"} {
		editor.Apply(WorkflowYAML("payroll", ConstantSpec(fmt.Sprint("try-", i))))
		b.Click("Review")
		b.See("#diff", fmt.Sprint("try-", i))
		b.Type("note", "Looked it over.")
		b.Click(decision)
		b.See(".notice", Email, "Looked it over.")
		b.Go(m.URL + "/workflows/payroll")
		b.Count(`a[href*="/run?"]:not(.empty *)`, i)
		b.Go(m.URL)
	}

	old.Type("name", "FIRST")
	old.Type("value", "v")
	old.Click("Save secret")
	old.See("#tenants", "default")
	_, secrets := m.Call("GET", "/secrets", "")
	Contains(t, secrets, "FIRST")
	old.ClickOn("#tenants > summary")
	old.ClickOn("#tenants button:last-child")
	old.See("#tenants > summary", "finance")
}
