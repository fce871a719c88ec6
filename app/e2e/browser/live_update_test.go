package browser

import (
	"testing"

	"github.com/chromedp/chromedp"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

// A browser opens six connections to a site. With a stream in each tab, the seventh would never load.
func TestBrowserTenTabsStayLive(t *testing.T) {
	m, b := signedIn(t)
	name, tabs := m.Apply(ApprovalSpec("")), map[string]*Browser{}
	for range 10 {
		id := m.StartRun(name, `{}`)
		tabs[id] = b.NewTab()
		tabs[id].Go(m.URL + "/runs/" + id)
		tabs[id].See("#run-status", "Waiting")
		Equal(t, tabs[id].Eval("document.visibilityState"), "visible")
	}
	b.Go(m.URL)
	b.Count(".approval", 10)
	for id, tab := range tabs {
		m.Decide(m.WaitForApprovals(id, 1)[0], true, "")
		tab.Count("#node-go[data-tone=completed]", 1)
	}
	b.Count(".approval[data-closed]", 10)
	b.See(".totals", "10\nCompleted")
}

func TestBrowserCatchesUpAfterLosingItsStream(t *testing.T) {
	m, b := signedIn(t)
	name, wire := m.Apply(ConstantSpec("1")), NewWire(t, m.URL)
	b.Go(wire.URL + "/runs")
	m.RunForResult(name, `{}`)
	b.Count("tbody tr", 1)
	wire.Cut()
	b.See("#offline", "out of reach")
	m.RunForResult(name, `{}`)
	wire.Mend()
	b.See(".new-rows", "1 new")
	b.Count("#offline[hidden]", 1)
	m.RunForResult(name, `{}`)
	b.Click("2 new")
	b.Count("tbody tr", 3)

	m.Exec(`DELETE FROM sessions`)
	b.See("h1", "Sign in")
}

func TestBrowserFiltersRunsInTheAddress(t *testing.T) {
	m, b := signedIn(t)
	m.Apply("kind: AgenticWorkflow\nmetadata: {name: hooked, title: Hooked}\nspec: {triggers: {webhook: {enabled: true}}, steps: [{id: v, type: transform, transform: {value: 1}}]}")
	broken, secret := m.Apply(ConstantSpec(`"{{ 'a' > 1 }}"`)), m.NewWebhookSecret("hooked")
	m.RunToFailure(broken, `{}`)
	m.RunForResult("hooked", `{}`)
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
	m.WaitForRun(id, run.Completed)
	b.Count("#run-"+id, 1)
	Equal(t, b.Eval("location.search"), "?workflow=hooked&trigger=webhook&since=1h")
	b.Do(chromedp.Reload())
	b.Count("tbody tr", 1)
	b.Choose("[name=status]", "Failed")
	b.Click("Clear the filters")
	b.Count("tbody tr", 3)
}
