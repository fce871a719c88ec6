package browser

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	. "millrace/app/e2e/apptest"
)

func TestBrowserSecrets(t *testing.T) {
	m, b := signedIn(t)
	peer := NewPeer(t)
	b.Go(m.URL + "/settings/secrets")
	b.Type("name", "<b>CRM KEY")
	b.Type("value", "first-value")
	b.Click("Save secret")
	b.See("form.card", "letters, digits")
	Equal(t, b.Eval(`document.querySelector("[name=name]").value`), "<b>CRM KEY")
	b.Do(chromedp.SetValue(chromedp.CSS("[name=name]"), "CRM_KEY"))
	b.Click("Save secret")
	b.See("table", "CRM_KEY", Email)
	name := m.Apply(HTTPSpec(`url: "` + peer.URL + `", headers: {X-Key: "{{ secret.CRM_KEY }}"}`))
	m.RunForResult(name, `{}`)
	Equal(t, peer.Next().Header.Get("X-Key"), "first-value")

	b.Click("Replace")
	Until(t, "the value to have the focus", func() bool { return b.Eval("document.activeElement.name") == "value" })
	b.Type("value", "second-value\n")
	b.Click("Save secret")
	b.See(".notice", "{{ secret.CRM_KEY }}")
	if strings.Contains(b.Eval("document.body.innerHTML"), "second-value") {
		t.Error("the secret is shown again")
	}
	m.RunForResult(name, `{}`)
	Equal(t, peer.Next().Header.Get("X-Key"), "second-value")

	confirm(b, "Delete CRM_KEY")
	b.See(".notice", "Deleted CRM_KEY")
	m.RunToFailure(name, `{}`, "CRM_KEY")
}
