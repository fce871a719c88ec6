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
	id := m.StartRun(m.Applyf(`
steps:
  - {id: lapse, type: approval, approval: {timeoutSeconds: 0.01, onTimeout: approve}, next: ask}
  - {id: ask, type: approval, foreach: [a, b], concurrency: 1, next: some}
  - {id: some, foreach: "{{ range(30) }}", continueOnError: true, type: transform, transform: {value: "{{ 1 / (item %% 4) }}"}, next: pay}
  - {id: pay, type: http, http: {method: POST, url: "%s/payouts", body: {amount: 12}}, next: each}
  - %s}`, peer.URL, large), `{}`)
	Until(t, "the timeout", func() bool { return len(m.GetRun(id).Steps) > 1 })
	m.DecideNext(id, true, true)
	peer.Next()

	b.Go(m.URL + "/runs/" + id)
	b.See("#visit-1", "Approved by timeout", "nobody decided in time")
	b.See("#visit-2", "Approved", "2 items", "decided by admin token")
	b.See("#visit-3", "30 items, 8 failed")
	b.ClickOn("#visit-2 > summary")
	b.See("#part-2-2-0", "approved", "decided by admin token")
	b.ClickOn("#visit-4 > summary")
	b.See("#visit-4", "waiting for the answer", "/payouts", "amount")
	b.Audit("timeline")

	release()
	m.WaitForRun(id, run.Completed)
	b.ClickOn("#visit-5 > summary")
	b.See("#visit-5", "The output is left out")
	b.Click("Result")
	b.See("#run-result", "The result is left out")
}

func TestBrowserShowsAViewerNoCallbackAddress(t *testing.T) {
	m, b := signedIn(t)
	peer := NewPeer(t)
	id := m.StartRun(m.Applyf(`
steps:
  - {id: tell, type: http, http: {method: POST, url: %q, body: {to: "{{ run.callbacks.hear }}"}}, next: hear}
  - {id: hear, type: wait}`, peer.URL), `{}`)
	_, token, _ := strings.Cut(strings.Trim(peer.Next().Text, `"}`), "workflow-callbacks/")
	b.Go(m.URL + "/runs/" + id)
	b.ClickOn("#visit-1 > summary")
	b.See("#visit-1", token)

	m.Exec("UPDATE memberships SET role = 'viewer'")
	b.Go(m.URL + "/runs/" + id)
	b.ClickOn("#visit-1 > summary")
	b.See("#visit-1", "workflow-callbacks/hidden")
	Equal(t, strings.Contains(b.Eval("document.documentElement.outerHTML"), token), false)
}

// large is a step whose 20 items give 1 MB each.
const large = `{id: each, foreach: "{{ range(20) }}", continueOnError: true, type: transform,
  transform: {value: {n: "{{ item }}", filler: "{{ '' | center(1000000) }}"}}`
