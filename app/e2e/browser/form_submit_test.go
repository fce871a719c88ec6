package browser

import (
	"net/http"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	. "millrace/app/e2e/apptest"
)

const doubleClickGap = 120 * time.Millisecond

func TestBrowserADoubleClickOnASlowLineActsOnce(t *testing.T) {
	m, b := signedIn(t)
	hooked := m.Apply("triggers: {webhook: {enabled: true}}\n" + ConstantSpec("1"))
	doubleClick := func(label string) { b.DoubleClick(b.CenterOfLabel(label), doubleClickGap) }
	b.SetLatency(slowLatency)

	b.Open(m.URL + "/settings/tokens")
	b.Fill("field-name", "deploy")
	doubleClick("Create token")
	b.ExpectText("#token", "mlr_")

	b.Open(m.URL + "/workflows/" + hooked + "/webhook")
	doubleClick("Create secret")
	b.ExpectText("main", "Copy the secret now")
	status, _ := m.Deliver(hooked, b.TextOf("#secret"), `{}`)
	Equal(t, status, http.StatusAccepted)

	// A reload repeats the form, and shows the same invitation.
	b.Open(m.URL + "/settings/people")
	b.Fill("field-email", "new@example.com"+kb.Enter)
	b.ExpectText("#link", "/join")
	link := b.TextOf("#link")
	b.Reload()
	b.ExpectText("#link", link)

	b.Open(m.URL + "/settings/tenant")
	b.DoubleClick(b.CenterOfLabel("Require review"), 600*time.Millisecond) // The second click comes on the next page.
	b.ExpectText("#review", "Required")

	m.Apply(WorkflowYAML("payroll", ConstantSpec("1")))
	b.Open(m.URL + "/workflows/payroll/versions/1")
	doubleClick("Approve")
	b.ExpectText("main", "Approved")
	b.ExpectCount(".notice[data-tone=bad]", 0)

	b.Open(m.URL + "/settings/tenant")
	b.Fill("field-name", "finance")
	doubleClick("Create tenant")
	b.ExpectText(".notice", "This is default/finance")
	b.ClickOn("#tenants > summary")
	b.DoubleClick(b.CenterOf("#tenants button"), doubleClickGap)
	b.ExpectText("main", "Home")
	b.ExpectText("#tenants > summary", "default")

	b.Open(link)
	b.Fill("field-password", Password)
	doubleClick("Join")
	b.ExpectText(".account", "new@example.com")
}

func TestBrowserAFormOutlastsTheNetwork(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply("inputs: [{name: who}]\n" + ConstantSpec(`"{{ inputs.who }}"`))
	proxy := NewProxy(t, m.URL)

	// Without a network, nothing is sent and the page stays.
	b.Open(proxy.URL + "/settings/tokens")
	b.Fill("field-name", "deploy")
	b.GoOffline()
	b.Click("Create token")
	b.ExpectText("#form-notice", "Nothing was sent")
	b.ExpectValue("field-name", "deploy")
	b.GoOnline()

	// If the answer is lost, a reload gets it.
	clickAndLoseAnswer := func(label string) {
		proxy.RepliesToLose.Store(1)
		b.Click(label)
		b.Expect(`location.protocol === "chrome-error:"`)
	}
	clickAndLoseAnswer("Create token")
	b.Reload()
	b.ExpectText("#token", "mlr_")
	b.ExpectCount("#form-notice[hidden]", 1)

	// Going back and sending the form again starts no second run.
	b.Open(proxy.URL + "/workflows/" + name + "/run")
	b.Fill("field-input.who", "Ada")
	clickAndLoseAnswer("Start run")
	b.Eval("history.back()")
	b.ExpectText("#form-notice", "No answer came")
	b.ExpectValue("field-input.who", "Ada")
	b.Click("Start run")
	b.ExpectText("#run-status", "Completed")
	Equal(t, len(m.Runs(name)), 1)
}

func TestBrowserSignInLeadsBackToWhatWasTyped(t *testing.T) {
	m, b := signedIn(t)
	chat := m.Apply(`
triggers: {chat: {enabled: true}}
inputs: [{name: message, type: text}]
` + ConstantSpec(`"You said {{ inputs.message }}"`))
	b.SetLatency(slowLatency)
	for _, form := range []struct{ page, field, button, outcome string }{
		{page: "/settings/secrets?name=KEY", field: "field-value", button: "Save secret", outcome: "Saved."},
		{page: "/workflows/" + chat + "/chat", field: "message", button: "Send", outcome: "You said some text"},
	} {
		b.Open(m.URL + form.page)
		b.Fill(form.field, "some text")
		m.Exec("DELETE FROM sessions")
		b.Click(form.button)
		b.ExpectText("main", "Sign in", "nothing was done")
		b.SignIn(Email)
		b.ExpectText(".notice", "nothing was done")
		b.ExpectValue(form.field, "some text")
		b.Click(form.button)
		b.ExpectText("main", form.outcome)
		Equal(t, b.Eval("sessionStorage.getItem('typed')"), "null")
	}

	// What one person typed is not given to the next.
	m.AddMember("next@example.com", "admin")
	b.Open(m.URL + "/settings/secrets?name=KEY")
	b.Fill("field-value", "private")
	m.Exec("DELETE FROM sessions")
	b.Click("Save secret")
	b.SignIn("next@example.com")
	b.ExpectText(".account", "next@example.com")
	b.ExpectValue("field-value", "")
}
