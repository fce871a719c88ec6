package browser

import (
	"testing"

	"github.com/chromedp/chromedp"

	. "millrace/app/e2e/apptest"
)

func TestBrowserCreatesReplacesAndDeletesASecret(t *testing.T) {
	m, b := signedIn(t)
	peer := NewPeer(t)

	// A bad name is refused, and stays in its field.
	b.Open(m.URL + "/settings/secrets")
	b.Type("name", "<b>CRM KEY")
	b.Type("value", "first-value")
	b.Click("Save secret")
	b.ExpectText("form.card", "letters, digits")
	Equal(t, b.Eval(`document.querySelector("[name=name]").value`), "<b>CRM KEY")
	b.Do(chromedp.SetValue(chromedp.CSS("[name=name]"), "CRM_KEY"))
	b.Click("Save secret")
	b.ExpectText("table", "CRM_KEY", Email)

	name := m.Apply(HTTPSpec(`url: "` + peer.URL + `", headers: {X-Key: "{{ secret.CRM_KEY }}"}`))
	m.RunForResult(name, `{}`)
	Equal(t, peer.Next().Header.Get("X-Key"), "first-value")

	// A line break at the end of a value is dropped, and the value is never shown.
	b.Click("Replace")
	b.ExpectFocus("[name=value]")
	b.Type("value", "second-value\n")
	b.Click("Save secret")
	b.ExpectText(".notice", "{{ secret.CRM_KEY }}")
	NotContains(t, b.PageHTML(), "second-value")
	m.RunForResult(name, `{}`)
	Equal(t, peer.Next().Header.Get("X-Key"), "second-value")

	b.ClickAndConfirm("Delete CRM_KEY")
	b.ExpectText(".notice", "Deleted CRM_KEY")
	m.RunToFailure(name, `{}`, "CRM_KEY")
}
