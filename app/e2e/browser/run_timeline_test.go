package browser

import (
	"strings"
	"testing"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestBrowserTimelineSaysWhoDecidedAndWhatFailed(t *testing.T) {
	m, b := signedIn(t)
	held, release := HeldReply()
	peer := NewPeer(t, held)
	// In the step "some", every fourth item divides by zero. In "each", 20 items give 1 MB each.
	name := m.Applyf(`
steps:
  - {id: lapse, type: approval, approval: {timeoutSeconds: 0.01, onTimeout: approve}, next: ask}
  - {id: ask, type: approval, foreach: [a, b], concurrency: 1, next: some}
  - id: some
    type: transform
    foreach: "{{ range(30) }}"
    continueOnError: true
    transform: {value: "{{ 1 / (item %% 4) }}"}
    next: pay
  - {id: pay, type: http, http: {method: POST, url: "%s/payouts", body: {amount: 12}}, next: each}
  - id: each
    type: transform
    foreach: "{{ range(20) }}"
    continueOnError: true
    transform: {value: {n: "{{ item }}", filler: "{{ '' | center(1000000) }}"}}`, peer.URL)
	id := m.StartRun(name, `{}`)
	Until(t, "the timeout", func() bool { return len(m.GetRun(id).Steps) > 1 })
	m.DecideNext(id, true, true)
	peer.Next()

	b.Open(m.URL + "/runs/" + id)
	b.ExpectText("#visit-1", "Approved by timeout", "nobody decided in time")
	b.ExpectText("#visit-2", "Approved", "2 items", "decided by admin token")
	b.ExpectText("#visit-3", "30 items, 8 failed")
	b.ClickOn("#visit-2 > summary")
	b.ExpectText("#part-2-2-0", "approved", "decided by admin token")
	b.ClickOn("#visit-4 > summary")
	b.ExpectText("#visit-4", "waiting for the answer", "/payouts", "amount")
	b.CheckAccessibility("timeline")

	release()
	m.WaitForRun(id, run.Completed)
	b.ClickOn("#visit-5 > summary")
	b.ExpectText("#visit-5", "The output is left out")
	b.Click("Result")
	b.ExpectText("#run-result", "The result is left out")
}

func TestBrowserShowsAViewerNoCallbackAddress(t *testing.T) {
	m, b := signedIn(t)
	peer := NewPeer(t)
	name := m.Applyf(`
steps:
  - {id: tell, type: http, http: {method: POST, url: %q, body: {to: "{{ run.callbacks.hear }}"}}, next: hear}
  - {id: hear, type: wait}`, peer.URL)
	id := m.StartRun(name, `{}`)
	_, token, _ := strings.Cut(strings.Trim(peer.Next().Text, `"}`), "workflow-callbacks/")

	// An admin sees the address that was sent.
	b.Open(m.URL + "/runs/" + id)
	b.ClickOn("#visit-1 > summary")
	b.ExpectText("#visit-1", token)

	m.Exec("UPDATE memberships SET role = 'viewer'")
	b.Open(m.URL + "/runs/" + id)
	b.ClickOn("#visit-1 > summary")
	b.ExpectText("#visit-1", "workflow-callbacks/hidden")
	NotContains(t, b.PageHTML(), token)
}

func TestBrowserARowOpenedOfflineFillsLater(t *testing.T) {
	m, b := signedIn(t)
	completed := m.RunToCompletion(m.Apply(ConstantSpec("the-output")), `{}`)
	b.Open(m.URL + "/runs/" + completed.ID)
	b.GoOffline()
	b.ClickOn(".visit > summary")
	b.ExpectText(".visit", "out of reach")
	b.GoOnline()
	b.ExpectText(".visit", "the-output")
}
