package browser

import (
	"testing"

	. "millrace/app/e2e/apptest"
)

func TestBrowserSetsARateLimitAndShowsTheWait(t *testing.T) {
	m, b := signedIn(t)
	peer := NewPeer(t)
	b.Open(m.URL + "/credentials")
	b.Click("New API credential")
	b.Fill("set-metadata.title", "Ledger")
	b.Fill("set-spec.baseUrl", peer.URL)
	b.Select(`[id="set-spec.auth.type"]`, "none")
	b.Fill("set-spec.rateLimit.requests", "2")
	b.Click("Create")
	b.ExpectText("#card-spec", "Give the length of the period")
	b.Fill("set-spec.rateLimit.perSeconds", "3600")
	b.Click("Create")
	b.ExpectText("table", "Ledger")

	name := m.Apply("steps: [{id: a, type: http, foreach: [1, 2, 3], http: {apiCredential: ledger, url: /}}]")
	id := m.StartRun(name, `{}`)
	m.WaitUntilWaiting(id)
	b.Open(m.URL + "/runs/" + id)
	b.ExpectText("main", `waiting for the rate limit of the credential "ledger"`)
	Equal(t, peer.Count(), 2)
}
