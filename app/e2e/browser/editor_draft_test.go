package browser

import (
	"testing"

	"github.com/chromedp/chromedp/kb"

	. "millrace/app/e2e/apptest"
)

func TestBrowserTwoPeopleLoseNothing(t *testing.T) {
	m, first, name := editing(t, twoSteps)
	second := secondEditor(t, m, "/workflows/"+name+"/edit?step=fare")
	second.Holds("rename-", "fare")

	first.ClickOn("#node-total a")
	first.Fill("set-name", "Sum")
	first.Fill("set-transform.value", "first")
	saved(first, "version 2")

	// The second had the page open all along, and begins to type only now.
	second.Fill("set-name", "Price")
	second.See("#overtaken", Email+" saved version 2")
	second.ClickOn("#node-total a")
	second.Holds("rename-", "total")
	second.Fill("set-transform.value", "second")
	second.Click("Save")
	second.See("#wizard-notices", "Nothing was saved")
	Equal(t, m.RunForResult(name, `{}`), `"first"`)
	second.Click("Merge into my draft")
	second.See(".clash", "total › Value", "first", "second")
	second.Click("Keep mine")
	second.Click("Merge into my draft")
	second.See("#wizard-notices", "Their changes are now in your draft")
	saved(second, "version 3")
	Contains(t, spec(m, name), `"name":"Price"`, `"name":"Sum"`, `"value":"second"`)
}

func TestBrowserKeepsTheDraftWhenTheSessionExpires(t *testing.T) {
	m, b, name := editing(t, twoSteps)
	b.ClickOn("#node-total a")
	b.Fill("set-name", "Before")
	b.See("#node-total", "Before")
	m.Exec(`UPDATE sessions SET expiry = now() - interval '1 second'`)
	b.Fill("set-transform.value", "typed while signed out")
	b.See("#signed-out", "Your session has ended")
	b.ClickOn("#sign-in-again")
	b.SignIn(Email)
	b.Holds("set-transform.value", "typed while signed out")
	b.Holds("set-name", "Before")
	saved(b, "version 2")
	Equal(t, m.RunForResult(name, `{}`), `"typed while signed out"`)
}

func TestBrowserEditsOutliveAnOutageAndAreMadeOnce(t *testing.T) {
	m, b := signedIn(t)
	name, wire := m.Apply(twoSteps), NewWire(t, m.URL)
	b.Go(wire.URL + "/workflows/" + name + "/edit?step=total")
	wire.Cut()
	b.Fill("set-name", "Offline")
	at := b.At("#node-total a")
	b.Drag(at, Point{X: at.X, Y: at.Y + 200})
	b.Wait(`document.querySelector("#node-total").getAttribute("y") > 150`)
	b.See("#offline", "out of reach")
	wire.LoseReplies.Store(3)
	wire.Mend()
	b.See("#node-total", "Offline")

	wire.LoseReplies.Store(1)
	b.ClickOn("#node-total a")
	b.Keys("d", kb.ModifierCtrl)
	b.Count("#editor:not([data-sync]) graph-node", 4)
	Equal(t, wire.LoseReplies.Load(), 0)
}

func TestBrowserAPageThatIsBehindOverwritesNothing(t *testing.T) {
	m, b, name := editing(t, "%s", ConstantSpec("{keep: 1, drop: 2}"))
	tab, other := b.NewTab(), NewBrowser(t)
	for _, page := range []*Browser{b, tab, other} {
		page.Go(m.URL + "/workflows/" + name + "/edit?step=v")
	}
	other.SignIn(Email)
	other.Count(".member", 2)
	b.Click("Remove Value 1")
	tab.Count(".member", 1)
	other.ClickOn(`[id="member-transform.value.0"] .member-remove`)
	other.Count(".member", 1)
	other.Holds("rekey-transform.value.1", "drop")

	b.Fill("set-name", "First")
	tab.Holds("set-name", "First")
	other.ClickOn("#set-name")
	other.Keys("x")
	other.See("#wizard-notices", "changed in another tab")
	other.Holds("set-name", "First")
}

func TestBrowserTypingOnASlowLineGoesWhereItWasMeant(t *testing.T) {
	m, b := signedIn(t)
	name, wire := m.Apply(twoSteps), NewWire(t, m.URL)
	b.Go(wire.URL + "/workflows/" + name + "/edit?step=total")
	wire.Cut()
	b.ClickOn("#node-fare a")
	b.Count("#panel[inert]", 1)
	wire.Mend()
	b.Holds("rename-", "fare")
	for _, title := range []string{"Wait a bit", "Dawdle"} {
		wire.Cut()
		b.Click("Add step")
		b.Click("Delay")
		b.Focused("#type-ahead")
		b.Keys(title)
		wire.Mend()
		b.Holds("set-name", title)
	}
	b.Fill("set-delay.seconds", "1")
	b.See("#node-dawdle", "1 second")
	b.Count("#node-wait_a_bit[data-tone=bad]", 1)
}
