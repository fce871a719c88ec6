package browser

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

const doubleClickGap = 120 * time.Millisecond

func TestBrowserADoubleClickOnASlowLineActsOnce(t *testing.T) {
	m, b := signedIn(t)
	hooked := m.Apply("triggers: {webhook: {enabled: true}}\n" + ConstantSpec("1"))
	twice := func(label string) { b.DoubleClick(b.Labelled(label), doubleClickGap) }
	b.Latency(slowLine)

	b.Go(m.URL + "/settings/tokens")
	b.Fill("field-name", "deploy")
	twice("Create token")
	b.See("#token", "mlr_")
	b.Go(m.URL + "/workflows/" + hooked + "/webhook")
	twice("Create secret")
	b.See("main", "Copy the secret now")
	status, _ := m.Deliver(hooked, b.Eval("document.getElementById('secret').textContent"), `{}`)
	Equal(t, status, 202)

	b.Go(m.URL + "/settings/people")
	b.Fill("field-email", "new@example.com"+kb.Enter)
	b.See("#link", "/join")
	link := b.Eval("document.getElementById('link').textContent")
	b.Do(chromedp.Reload())
	b.See("#link", link)

	b.Go(m.URL + "/settings/tenant")
	b.DoubleClick(b.Labelled("Require review"), 600*time.Millisecond) // The second click comes on the next page.
	b.See("#review", "Required")
	m.Apply(WorkflowYAML("payroll", ConstantSpec("1")))
	b.Go(m.URL + "/workflows/payroll/versions/1")
	twice("Approve")
	b.See("main", "Approved")
	b.Count(".notice[data-tone=bad]", 0)

	b.Go(m.URL + "/settings/tenant")
	b.Fill("field-name", "finance")
	twice("Create tenant")
	b.See(".notice", "This is default/finance")
	b.ClickOn("#tenants > summary")
	b.DoubleClick(b.At("#tenants button"), doubleClickGap)
	b.See("main", "Home")
	b.See("#tenants > summary", "default")

	b.Go(link)
	b.Fill("field-password", Password)
	twice("Join")
	b.See(".account", "new@example.com")
}

func TestBrowserAFormOutlastsTheNetwork(t *testing.T) {
	m, b := signedIn(t)
	name, wire := m.Apply("inputs: [{name: who}]\n"+ConstantSpec(`"{{ inputs.who }}"`)), NewWire(t, m.URL)
	b.Go(wire.URL + "/settings/tokens")
	b.Fill("field-name", "deploy")
	b.Offline()
	b.Click("Create token")
	b.See("#form-notice", "Nothing was sent")
	b.Holds("field-name", "deploy")
	b.Online()
	loseAnswer := func(label string) {
		wire.LoseReplies.Store(1)
		b.Click(label)
		b.Wait(`location.protocol === "chrome-error:"`)
	}
	loseAnswer("Create token")
	b.Do(chromedp.Reload())
	b.See("#token", "mlr_")
	b.Count("#form-notice[hidden]", 1)

	b.Go(wire.URL + "/workflows/" + name + "/run")
	b.Fill("field-input.who", "Ada")
	loseAnswer("Start run")
	b.Eval("history.back()")
	b.See("#form-notice", "No answer came")
	b.Holds("field-input.who", "Ada")
	b.Click("Start run")
	b.See("#run-status", "Completed")
	Equal(t, len(m.Runs(name)), 1)
}

func TestBrowserSignInLeadsBackToWhatWasTyped(t *testing.T) {
	m, b := signedIn(t)
	chat := m.Apply("triggers: {chat: {enabled: true}}\ninputs: [{name: message, type: text}]\n" + ConstantSpec(`"You said {{ inputs.message }}"`))
	b.Latency(slowLine)
	for _, form := range []struct{ page, field, button, outcome string }{
		{page: "/settings/secrets?name=KEY", field: "field-value", button: "Save secret", outcome: "Saved."},
		{page: "/workflows/" + chat + "/chat", field: "message", button: "Send", outcome: "You said some text"},
	} {
		b.Go(m.URL + form.page)
		b.Fill(form.field, "some text")
		m.Exec("DELETE FROM sessions")
		b.Click(form.button)
		b.See("main", "Sign in", "nothing was done")
		b.SignIn(Email)
		b.See(".notice", "nothing was done")
		b.Holds(form.field, "some text")
		b.Click(form.button)
		b.See("main", form.outcome)
		Equal(t, b.Eval("sessionStorage.getItem('typed')"), "null")
	}

	// What one person typed is not given to the next.
	m.AddMember("next@example.com", "admin")
	b.Go(m.URL + "/settings/secrets?name=KEY")
	b.Fill("field-value", "private")
	m.Exec("DELETE FROM sessions")
	b.Click("Save secret")
	b.SignIn("next@example.com")
	b.See(".account", "next@example.com")
	b.Holds("field-value", "")
}

func TestBrowserATabStaysInItsTenant(t *testing.T) {
	m, b := signedIn(t)
	m.Apply(WorkflowYAML("same", ConstantSpec("of-the-first")))
	early := b.NewTab() // It is drawn while there is only one tenant.
	early.Go(m.URL + "/workflows/same")
	b.Go(m.URL + "/settings/tenant")
	b.Fill("field-name", "finance"+kb.Enter)
	b.See("#tenants", "finance")
	admin := m.NewSession()
	admin.SignIn(Email, Password)
	made := admin.PostAndRead("/settings/tokens?tenant=2", url.Values{"name": {"script"}, "days": {"1"}})
	finance := Client{T: t, URL: m.URL, Token: FindAPIToken(made)}
	finance.Apply(WorkflowYAML("same", ConstantSpec("of-the-second")))

	early.Latency(slowLine)
	early.Wait(`location.search === "?tenant=1"`)
	early.Click("Run")
	early.Click("Start run")
	early.See("#tenants > summary", "default")
	early.See("#run-status", "Completed")
	Equal(t, string(m.WaitForRun(m.Runs("same")[0].ID, run.Completed).Result), `"of-the-first"`)

	b.Go(m.URL + "/workflows/same") // An address without a tenant means the one that was last chosen.
	b.See("#tenants > summary", "finance")
	early.ClickOn("#tenants > summary")
	early.ClickOn("#tenants button")
	early.See("h1", "Home")
	b.Do(chromedp.Reload())
	b.See("#tenants > summary", "finance")
	b.Eval(`fetch(document.querySelector("a[href*=export]").href).then(r => r.text()).then(text => window.exported = text)`)
	b.Wait(`window.exported?.includes("of-the-second")`)
	b.Click("Edit")
	b.See("#wizard-bar", "finance")

	b.Go(m.URL + "/settings/secrets?tenant=2&name=KEY")
	b.Fill("field-value", "v")
	b.Click("Save secret")
	b.Click("Replace")
	b.See("#tenants > summary", "finance")
	_, secrets := m.Call("GET", "/secrets", "")
	Equal(t, strings.Contains(secrets, "KEY"), false)
	Equal(t, len(Must[api.List[api.RunSummary]](finance, "GET", "/runs", "").Items), 0)
}
