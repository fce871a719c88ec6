package browser

import (
	"testing"

	"github.com/chromedp/chromedp/kb"

	. "millrace/app/e2e/apptest"
)

func TestBrowserTwoPeopleLoseNothing(t *testing.T) {
	m, first, name := openEditor(t, twoStepsSpec)
	second := openAsSecondPerson(m, "/workflows/"+name+"/edit?step=fare")
	second.ExpectValue("rename-", "fare")

	first.ClickOn("#node-total a")
	first.Fill("set-name", "Sum")
	first.Fill("set-transform.value", "first")
	saveDraft(first, "version 2")

	// The second had the page open all along, and begins to type only now.
	second.Fill("set-name", "Price")
	second.ExpectText("#overtaken", Email+" saved version 2")
	second.ClickOn("#node-total a")
	second.ExpectValue("rename-", "total")
	second.Fill("set-transform.value", "second")
	second.Click("Save")
	second.ExpectText("#wizard-notices", "Nothing was saved")
	Equal(t, m.RunForResult(name, `{}`), `"first"`)

	// The merge asks only about the field that both have changed.
	second.Click("Merge into my draft")
	second.ExpectText(".clash", "total › Value", "first", "second")
	second.Click("Keep mine")
	second.Click("Merge into my draft")
	second.ExpectText("#wizard-notices", "Their changes are now in your draft")
	saveDraft(second, "version 3")
	Contains(t, savedSpec(m, name), `"name":"Price"`, `"name":"Sum"`, `"value":"second"`)
}

func TestBrowserKeepsTheDraftWhenTheSessionExpires(t *testing.T) {
	m, b, name := openEditor(t, twoStepsSpec)
	b.ClickOn("#node-total a")
	b.Fill("set-name", "Before")
	b.ExpectText("#node-total", "Before")

	m.Exec(`UPDATE sessions SET expiry = now() - interval '1 second'`)
	b.Fill("set-transform.value", "typed while signed out")
	b.ExpectText("#signed-out", "Your session has ended")

	b.ClickOn("#sign-in-again")
	b.SignIn(Email)
	b.ExpectValue("set-transform.value", "typed while signed out")
	b.ExpectValue("set-name", "Before")
	saveDraft(b, "version 2")
	Equal(t, m.RunForResult(name, `{}`), `"typed while signed out"`)
}

func TestBrowserEditsOutliveAnOutageAndAreMadeOnce(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply(twoStepsSpec)
	proxy := NewProxy(t, m.URL)
	b.Open(proxy.URL + "/workflows/" + name + "/edit?step=total")

	// Edits that are made during an outage arrive after it, though three answers are lost.
	proxy.Disconnect()
	b.Fill("set-name", "Offline")
	at := b.CenterOf("#node-total a")
	b.Drag(at, Point{X: at.X, Y: at.Y + 200})
	b.Expect(`document.querySelector("#node-total").getAttribute("y") > 150`)
	b.ExpectText("#offline", "out of reach")
	proxy.RepliesToLose.Store(3)
	proxy.Reconnect()
	b.ExpectText("#node-total", "Offline")

	// A duplication whose answer is lost is sent again, and makes only one copy.
	proxy.RepliesToLose.Store(1)
	b.ClickOn("#node-total a")
	b.Press("d", kb.ModifierCtrl)
	b.ExpectCount("#editor:not([data-sync]) graph-node", 4)
	Equal(t, proxy.RepliesToLose.Load(), 0)
}

func TestBrowserAPageThatIsBehindOverwritesNothing(t *testing.T) {
	m, b, name := openEditor(t, ConstantSpec("{keep: 1, drop: 2}"))
	tab := b.NewTab()
	other := NewBrowser(t)
	for _, page := range []*Browser{b, tab, other} {
		page.Open(m.URL + "/workflows/" + name + "/edit?step=v")
	}
	other.SignIn(Email)
	other.ExpectCount(".member", 2)

	// Another tab follows by itself. Another browser is behind, and removing the same row there removes no other.
	b.Click("Remove Value 1")
	tab.ExpectCount(".member", 1)
	other.ClickOn(`[id="member-transform.value.0"] .member-remove`)
	other.ExpectCount(".member", 1)
	other.ExpectValue("rekey-transform.value.1", "drop")

	// Nor does it overwrite a name that it has not seen.
	b.Fill("set-name", "First")
	tab.ExpectValue("set-name", "First")
	other.ClickOn("#set-name")
	other.Press("x")
	other.ExpectText("#wizard-notices", "changed in another tab")
	other.ExpectValue("set-name", "First")
}

func TestBrowserTypingOnASlowLineGoesWhereItWasMeant(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply(twoStepsSpec)
	proxy := NewProxy(t, m.URL)
	b.Open(proxy.URL + "/workflows/" + name + "/edit?step=total")

	// Until the next step's panel comes, the old one takes no input.
	proxy.Disconnect()
	b.ClickOn("#node-fare a")
	b.ExpectCount("#panel[inert]", 1)
	proxy.Reconnect()
	b.ExpectValue("rename-", "fare")

	// What is typed before a new step's form comes is that step's name.
	for _, title := range []string{"Wait a bit", "Dawdle"} {
		proxy.Disconnect()
		b.Click("Add step")
		b.Click("Delay")
		b.ExpectFocus("#type-ahead")
		b.Press(title)
		proxy.Reconnect()
		b.ExpectValue("set-name", title)
	}

	b.Fill("set-delay.seconds", "1")
	b.ExpectText("#node-dawdle", "1 second")
	b.ExpectCount("#node-wait_a_bit[data-tone=bad]", 1)
}
