package browser

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

func TestBrowserATabStaysInItsTenant(t *testing.T) {
	m, b := signedIn(t)
	m.Apply(WorkflowYAML("same", ConstantSpec("of-the-first")))
	firstTab := b.NewTab() // It is drawn while there is only one tenant.
	firstTab.Open(m.URL + "/workflows/same")

	// Create a second tenant, with a workflow of the same name.
	b.Open(m.URL + "/settings/tenant")
	b.Fill("field-name", "finance"+kb.Enter)
	b.ExpectText("#tenants", "finance")
	admin := m.NewSession()
	admin.SignIn(Email, Password)
	tokenPage := admin.PostAndRead("/settings/tokens?tenant=2", url.Values{"name": {"script"}, "days": {"1"}})
	finance := m.WithToken(FindAPIToken(tokenPage))
	finance.Apply(WorkflowYAML("same", ConstantSpec("of-the-second")))

	// The first tab still runs the workflow of the first tenant.
	firstTab.SetLatency(slowLatency)
	firstTab.Expect(`location.search === "?tenant=1"`)
	firstTab.Click("Run")
	firstTab.Click("Start run")
	firstTab.ExpectText("#tenants > summary", "default")
	firstTab.ExpectText("#run-status", "Completed")
	Equal(t, m.WaitForResult(m.Runs("same")[0].ID), `"of-the-first"`)

	b.Open(m.URL + "/workflows/same") // An address without a tenant means the one that was last chosen.
	b.ExpectText("#tenants > summary", "finance")

	// Choosing the first tenant there doesn't move the other tab.
	firstTab.ClickOn("#tenants > summary")
	firstTab.ClickOn("#tenants button")
	firstTab.ExpectText("h1", "Home")
	b.Reload()
	b.ExpectText("#tenants > summary", "finance")
	Contains(t, fetchLink(b, "a[href*=export]"), "of-the-second")
	b.Click("Edit")
	b.ExpectText("#wizard-bar", "finance")

	// A form acts on the tenant of its page.
	b.Open(m.URL + "/settings/secrets?tenant=2&name=KEY")
	b.Fill("field-value", "v")
	b.Click("Save secret")
	b.Click("Replace")
	b.ExpectText("#tenants > summary", "finance")
	NotContains(t, m.GetText("/secrets"), "KEY")
	Equal(t, len(List[api.RunSummary](finance, "/runs")), 0)
}

func TestBrowserReviewsAChangeInASecondTenant(t *testing.T) {
	m, b := signedIn(t)
	firstTab := b.NewTab()
	firstTab.Open(m.URL + "/settings/secrets")

	// Create a tenant that requires review, and an editor's token in it.
	b.Open(m.URL + "/settings/tenant")
	b.Type("name", "finance")
	b.Click("Create tenant")
	b.ExpectText("#tenants", "finance")
	b.Click("Tenant")
	b.Click("Require review")
	b.ExpectText("#review", "Required")
	b.Click("API tokens")
	b.Type("name", "deploy")
	b.Select("#field-role", "Editor")
	b.Click("Create token")
	b.ExpectText("#tokens", "deploy", "Editor")
	editor := m.WithToken(b.TextOf("#token"))

	// The editor's first change is rejected, and the second approved.
	b.Open(m.URL)
	for i, decision := range []string{"Reject", "Approve"} {
		editor.Apply(WorkflowYAML("payroll", ConstantSpec(fmt.Sprint("try-", i))))
		b.Click("Review")
		b.ExpectText("#diff", fmt.Sprint("try-", i))
		b.Type("note", "Looked it over.")
		b.Click(decision)
		b.ExpectText(".notice", Email, "Looked it over.")
		b.Open(m.URL + "/workflows/payroll")
		b.ExpectCount(`a[href*="/run?"]:not(.empty *)`, i) // Only an approved workflow offers to run.
		b.Open(m.URL)
	}

	// The tab that was opened before is still in the first tenant.
	firstTab.Type("name", "FIRST")
	firstTab.Type("value", "v")
	firstTab.Click("Save secret")
	firstTab.ExpectText("#tenants", "default")
	Contains(t, m.GetText("/secrets"), "FIRST")
	firstTab.ClickOn("#tenants > summary")
	firstTab.ClickOn("#tenants button:last-child")
	firstTab.ExpectText("#tenants > summary", "finance")
}
