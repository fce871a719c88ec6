package app_test

import (
	"testing"

	"github.com/chromedp/chromedp"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

// A browser opens six connections to a site. With a stream in each tab, the seventh would never load.
func TestBrowserTenTabsStayLive(t *testing.T) {
	m, b := signedIn(t)
	name, tabs := m.Apply(approvalStep, ""), map[string]*Browser{}
	for range 10 {
		id := m.Begin(name, `{}`)
		tabs[id] = b.NewTab()
		tabs[id].Go(m.URL + "/runs/" + id)
		tabs[id].See("#run-status", "Waiting")
		Equal(t, tabs[id].Eval("document.visibilityState"), "visible")
	}
	b.Go(m.URL)
	b.Count(".approval", 10)
	for id, tab := range tabs {
		m.Decide(m.Approvals(id, 1)[0], true, "")
		tab.Count("#node-go[data-tone=completed]", 1)
	}
	b.Count(".approval[data-closed]", 10)
	b.See(".totals", "10\nCompleted")
}

func TestBrowserCatchesUpAfterLosingItsStream(t *testing.T) {
	m, b := signedIn(t)
	name, wire := m.Apply(constant, "1"), NewWire(t, m.URL)
	b.Go(wire.URL + "/runs")
	m.Result(name, `{}`)
	b.Count("tbody tr", 1)
	wire.Cut()
	b.See("#offline", "out of reach")
	m.Result(name, `{}`)
	wire.Mend()
	b.See(".new-rows", "1 new")
	b.Count("#offline[hidden]", 1)
	m.Result(name, `{}`)
	b.Click("2 new")
	b.Count("tbody tr", 3)

	runSQL(t, m, `DELETE FROM sessions`)
	b.See("h1", "Sign in")
}

func TestBrowserFiltersRunsInTheAddress(t *testing.T) {
	m, b := signedIn(t)
	m.Apply("kind: AgenticWorkflow\nmetadata: {name: hooked, title: Hooked}\nspec: {triggers: {webhook: {enabled: true}}, steps: [{id: v, type: transform, transform: {value: 1}}]}")
	broken, secret := m.Apply(constant, `"{{ 'a' > 1 }}"`), m.Secret("hooked")
	m.Failure(broken, `{}`)
	m.Result("hooked", `{}`)
	b.Go(m.URL)
	b.See("#failures", broken)
	b.ClickOn(".total[data-tone=failed]")
	b.Count("tbody tr", 1)
	b.Wait(`document.querySelector("[name=from]").value !== ""`)

	b.Go(m.URL + "/runs")
	b.Choose("[name=workflow]", "Hooked")
	b.Count("tbody tr", 1)
	b.Choose("[name=trigger]", "Webhook")
	b.Choose("[name=since]", "Last hour")
	b.See("main", "No runs match")
	_, id := m.Deliver("hooked", secret, `{}`)
	m.Finish(id, run.Completed)
	b.Count("#run-"+id, 1)
	Equal(t, b.Eval("location.search"), "?workflow=hooked&trigger=webhook&since=1h")
	b.Do(chromedp.Reload())
	b.Count("tbody tr", 1)
	b.Choose("[name=status]", "Failed")
	b.Click("Clear the filters")
	b.Count("tbody tr", 3)
}
