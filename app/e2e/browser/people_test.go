package browser

import (
	"testing"

	. "millrace/app/e2e/apptest"
)

func TestBrowserInvitesAnOperatorWhoCanStartAndApproveButNotEdit(t *testing.T) {
	m, admin := signedIn(t)
	name := m.Apply(ApprovalSpec("message: Go ahead?"))
	admin.ExpectCount("#tenants", 0)
	admin.Open(m.URL + "/settings/people")
	admin.Type("email", "operator@example.com")
	admin.Select("#field-role", "Operator")
	admin.Click("Create link")
	admin.ExpectText("#people", "operator@example.com", "Invited")

	// The operator joins, and can start and approve but not edit.
	operator := NewBrowser(t)
	operator.Open(admin.TextOf("#link"))
	operator.Type("password", Password)
	operator.Click("Join")
	operator.ExpectText("h1", "Home")
	operator.Open(m.URL + "/workflows/" + name)
	operator.ExpectCount(`a[href*="/edit"], a[href^="/new/"], [form=state], form[action$="/duplicate"]`, 0)
	operator.Click("Run")
	operator.Click("Start run")
	operator.Click("Approve")
	operator.ExpectText("#run-status", "Completed")
	operator.Open(m.URL + "/workflows/" + name + "/edit")
	operator.ExpectText("main", "workflows:write", "operator")

	// An open page follows a change of role, and a removal.
	m.WaitForApproval(m.StartRun(name, `{}`))
	operator.Open(m.URL)
	operator.ExpectCount("button[value=approve]", 1)
	admin.Open(m.URL + "/settings/people")
	admin.Select(`[aria-label="Role of operator@example.com"]`, "Viewer")
	admin.Click("Save the role of operator")
	operator.ExpectCount("button[value=approve]", 0)
	admin.Click("Remove")
	admin.ClickOn("#confirm-yes")
	operator.ExpectText("h1", "Sign in")

	admin.Click("Audit log")
	admin.Type("q", "operator@")
	admin.ExpectCount("#audit tbody tr", 7)
	admin.ExpectText("#audit", "approval.approve", "From operator to viewer")
}
