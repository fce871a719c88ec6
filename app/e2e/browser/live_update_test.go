package browser

import (
	"testing"

	. "millrace/app/e2e/apptest"
)

// A browser opens six connections to a site. With a stream in each tab, the seventh would never load.
func TestBrowserTenTabsStayLive(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply(ApprovalSpec(""))
	tabs := map[string]*Browser{} // The keys are the ids of their runs.
	for range 10 {
		id := m.StartRun(name, `{}`)
		tabs[id] = b.NewTab()
		tabs[id].Open(m.URL + "/runs/" + id)
		tabs[id].ExpectText("#run-status", "Waiting")
		Equal(t, tabs[id].Eval("document.visibilityState"), "visible")
	}
	b.Open(m.URL)
	b.ExpectCount(".approval", 10)

	for id, tab := range tabs {
		m.DecideNext(id, true)
		tab.ExpectCount("#node-go[data-tone=completed]", 1)
	}
	b.ExpectCount(".approval[data-closed]", 10)
	b.ExpectText(".totals", "10\nCompleted")
}

func TestBrowserCatchesUpAfterLosingItsStream(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply(ConstantSpec("1"))
	proxy := NewProxy(t, m.URL)
	b.Open(proxy.URL + "/runs")
	m.RunForResult(name, `{}`)
	b.ExpectCount("tbody tr", 1)

	proxy.Disconnect()
	b.ExpectText("#offline", "out of reach")
	m.RunForResult(name, `{}`)
	proxy.Reconnect()
	b.ExpectText(".new-rows", "1 new")
	b.ExpectCount("#offline[hidden]", 1)

	m.RunForResult(name, `{}`)
	b.Click("2 new")
	b.ExpectCount("tbody tr", 3)

	m.Exec(`DELETE FROM sessions`)
	b.ExpectText("h1", "Sign in")
}
