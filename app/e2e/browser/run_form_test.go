package browser

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	. "millrace/app/e2e/apptest"
)

func TestBrowserTheRunFormSendsWhatItShows(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply(`inputs: [{name: amount, type: number, default: 5}, {name: copyTo, default: boss@example.com}]
steps: [{id: a, type: transform, transform: {value: 1}}]`)
	b.Go(m.URL + "/workflows/" + name + "/run")
	b.Fill("field-input.copyTo", "")
	for typed, refusal := range map[string]string{"": "Its default is 5", "1,200": "could mean 1200 or 1.2"} {
		b.Fill("field-input.amount", typed)
		b.Click("Start run")
		b.See("form.card", refusal)
		b.Holds("field-input.amount", typed)
	}
	b.Fill("field-input.amount", "12,5")
	b.Click("Start run")
	b.See("main", "Completed")
	Equal(t, string(m.GetRun(m.Runs(name)[0].ID).Inputs), `{"amount":12.5,"copyTo":""}`)
}

func TestBrowserListsExplainThemselves(t *testing.T) {
	m, b := signedIn(t)
	peer := NewPeer(t, Reply(400, "the account is closed. "+strings.Repeat("More words follow. ", 50)))
	name := m.Applyf(`steps: [{id: fetch-the-customer-record, type: http, http: {url: "%s/%s"}}]`, peer.URL, strings.Repeat("deep/", 60))
	m.RunToFailure(name, `{}`)
	b.Do(chromedp.EmulateViewport(390, 800))
	b.Go(m.URL + "/runs")
	b.See(".failure-line", "400 Bad Request: the account is closed")
	b.Wait(`(e => e.scrollHeight <= e.clientHeight)(document.querySelector(".failure-line"))`)
	b.Audit("a failed run in a list")

	for _, list := range []string{"/runs", "/workflows/" + name + "/runs", "/settings/audit"} {
		b.Go(m.URL + list + "?since=2030-01-02T00:00:00Z&until=2030-01-01T00:00:00Z")
		b.See("live-region", "ends before it begins")
		b.Count("[type=datetime-local]", 2)
	}
}
