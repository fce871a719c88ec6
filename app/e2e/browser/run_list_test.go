package browser

import (
	"net/http"
	"strings"
	"testing"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestBrowserARunListHoldsStill(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply(ApprovalSpec(""))
	// The reason for this failure would take several lines.
	peer := NewPeer(t, Reply(http.StatusBadRequest, strings.Repeat("The account is closed. ", 20)))
	failing := m.Applyf(`
steps:
  - {id: ask, type: approval, approval: {}, next: call}
  - {id: call, type: http, http: {url: %q}}`, peer.URL)
	older := m.Askf(name, `{}`)
	newer := m.Askf(failing, `{}`)
	b.Open(m.URL + "/runs?status=waiting")
	b.SetLatency(slowLatency)
	before := rowPositions(b)

	// Runs that no longer match the filter stay in place, and show how they ended.
	m.Decide(newer, true, "")
	b.ExpectText("#run-"+newer.Run, "Failed")
	m.Decide(older, true, "")
	b.ExpectText("#run-"+older.Run, "Completed")
	third := m.Askf(name, `{}`)
	b.ExpectText(".new-rows", "1 new")
	Equal(t, rowPositions(b), before)

	b.Click("1 new")
	b.ExpectCount("tbody tr", 1)
	b.ExpectFocus("#run-" + third.Run + " a")
}

func TestBrowserFiltersRunsInTheAddress(t *testing.T) {
	m, b := signedIn(t)
	m.Apply(`
kind: AgenticWorkflow
metadata: {name: hooked, title: Hooked}
spec:
  triggers: {webhook: {enabled: true}}
  steps: [{id: v, type: transform, transform: {value: 1}}]`)
	secret := m.NewWebhookSecret("hooked")
	broken := m.Apply(ConstantSpec(failingValue))
	m.RunToFailure(broken, `{}`)
	m.RunForResult("hooked", `{}`)

	// A total on the home page leads to the list, filtered by its status and period.
	b.Open(m.URL)
	b.ExpectText("#failures", broken)
	b.ClickOn(".total[data-tone=failed]")
	b.ExpectCount("tbody tr", 1)
	b.Expect(`document.querySelector("[name=from]").value !== ""`)

	// A filtered list stays live, and its filters outlast a reload.
	b.Open(m.URL + "/runs")
	b.Select("[name=workflow]", "Hooked")
	b.ExpectCount("tbody tr", 1)
	b.Select("[name=trigger]", "Webhook")
	b.Select("[name=since]", "Last hour")
	b.ExpectText("main", "No runs match")
	_, id := m.Deliver("hooked", secret, `{}`)
	m.WaitForRun(id, run.Completed)
	b.ExpectCount("#run-"+id, 1)
	Equal(t, b.Eval("location.search"), "?workflow=hooked&trigger=webhook&since=1h")
	b.Reload()
	b.ExpectCount("tbody tr", 1)

	b.Select("[name=status]", "Failed")
	b.Click("Clear the filters")
	b.ExpectCount("tbody tr", 3)
}

func TestBrowserListsExplainThemselves(t *testing.T) {
	m, b := signedIn(t)
	peer := NewPeer(t, Reply(http.StatusBadRequest, "the account is closed. "+strings.Repeat("More words follow. ", 50)))
	longURL := peer.URL + "/" + strings.Repeat("deep/", 60)
	name := m.Applyf(`steps: [{id: fetch-the-customer-record, type: http, http: {url: %q}}]`, longURL)
	m.RunToFailure(name, `{}`)

	// On a phone, the reason for a failure shows whole, though its URL and text are long.
	b.UsePhoneViewport()
	b.Open(m.URL + "/runs")
	b.ExpectText(".failure-line", "400 Bad Request: the account is closed")
	b.Expect(`((line) => line.scrollHeight <= line.clientHeight)(document.querySelector(".failure-line"))`)
	b.CheckAccessibility("a failed run in a list")

	// Each list says why an impossible period is empty.
	for _, list := range []string{"/runs", "/workflows/" + name + "/runs", "/settings/audit"} {
		b.Open(m.URL + list + "?since=2030-01-02T00:00:00Z&until=2030-01-01T00:00:00Z")
		b.ExpectText("live-region", "ends before it begins")
		b.ExpectCount("[type=datetime-local]", 2)
	}
}
