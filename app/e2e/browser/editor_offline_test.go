package browser

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"
	"time"

	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

const payEditor = "/workflows/pay/edit?step=pay"

func editingPay(t *testing.T) (*Server, *Browser) {
	m, b := signedIn(t)
	m.Apply(PaymentYAML("pay", "http://127.0.0.1:1", 5))
	b.Go(m.URL + payEditor)
	return m, b
}

// storedDraft is the document of the only draft that there is.
func storedDraft(t *testing.T, m *Server) (document string) {
	t.Helper()
	const query = `SELECT state::json ->> 'document' FROM drafts JOIN draft_states ON draft_id = id AND number = current`
	if err := dbtest.Connect(t, m.Settings.DatabaseURL).QueryRow(t.Context(), query).Scan(&document); err != nil {
		t.Fatal(err)
	}
	return document
}

// secondComputer is the same person in another browser.
func secondComputer(t *testing.T, m *Server, path string) *Browser {
	b := NewBrowser(t)
	b.Go(m.URL + path)
	b.SignIn(Email)
	b.Count("#editor", 1)
	return b
}

const removeTo = `[id="member-http.body.0"] .member-remove`

func TestBrowserAnEditReachesTheRowThatItWasMadeIn(t *testing.T) {
	m, b := editingPay(t)
	for _, line := range []struct{ drop, mend func() }{
		{b.Offline, b.Online},
		{func() { b.Latency(slowLine) }, func() { b.Latency(0) }},
	} {
		b.At(`[id="set-http.body.2"]`)
		remove, amount := b.At(removeTo), b.At(`[id="set-http.body.1"]`)
		line.drop()
		b.ClickAt(remove)
		b.ClickAt(amount)
		b.Keys("99")
		line.mend()
		b.See("#save-state", "Draft saved")
		b.Count("#editor:not([data-sync]) [id='members-http.body'] .member", 2)
		Contains(t, storedDraft(t, m), `"body":{"amount":599,"currency":"EUR"}`)
		b.Click("Discard draft")
		b.Click("Discard draft")
		b.Count("[id='members-http.body'] .member", 3)
	}
}

func TestBrowserADoubleClickRemovesOneRow(t *testing.T) {
	m, b := editingPay(t)
	b.DoubleClick(b.At(removeTo), 300*time.Millisecond)
	b.Count("#editor:not([data-settling]) [id='members-http.body'] .member", 2)
	b.Latency(slowLine)
	b.DoubleClick(b.At(`[id="member-http.body.1"] .member-remove`), 50*time.Millisecond)
	b.Count("#editor:not([data-settling]) [id='members-http.body'] .member", 1)
	b.Count("#unmade[hidden]", 1)
	Contains(t, storedDraft(t, m), `"body":{"currency":"EUR"}`)
}

func TestBrowserOfflineEditsMeetThoseOfAnotherComputer(t *testing.T) {
	m, b := editingPay(t)
	other := secondComputer(t, m, payEditor)
	b.Offline()
	b.Fill("set-http.headers.0", "two")
	b.Fill("set-http.body.1", "99")
	b.Fill("set-http.body.2", "CHF")
	b.Fill("set-http.body.0", "baker")
	b.See("#save-state", "Not saved yet")

	other.Fill("set-http.body.2", "USD")
	other.ClickOn(removeTo)
	other.ClickOn("#node-ask a")
	other.Holds("rename-", "ask")
	other.Fill("set-name", "Sure?")
	other.See("#node-ask", "Sure?")
	b.Online()
	b.See("#unmade", "(currency) of Pay was not changed", "CHF", "That row has been removed", "baker")
	b.See("#save-state", "Not all changes were made")
	b.Audit("edits that were not made")
	Contains(t, storedDraft(t, m), `"name":"Sure?"`, `"X-Ref":"two"`, `"body":{"amount":99,"currency":"USD"}`)

	b.Click("Save")
	b.See("#unmade", "First use or dismiss")
	b.Click("Use mine")
	b.Holds("set-http.body.2", "CHF")
	b.Click("Dismiss")
	b.See("#save-state", "Draft saved")
	saved(b, "version 2")
	Contains(t, spec(m, "pay"), `"body":{"amount":99,"currency":"CHF"}`)
}

func TestBrowserOfflineEditsFindTheirRowsAfterASaveElsewhere(t *testing.T) {
	m, b := editingPay(t)
	b.Fill("set-http.headers.0", "two")
	b.See("#save-state", "Draft saved")
	other := secondComputer(t, m, payEditor)
	b.Offline()
	b.Fill("set-http.body.1", "99")
	other.ClickOn(removeTo)
	saved(other, "version 2")
	b.Online()
	b.Holds("set-http.body.1", "EUR")
	b.Focused(`[id="set-http.body.0"]`)
	saved(b, "version 3")
	Contains(t, spec(m, "pay"), `"X-Ref":"two"`, `"body":{"amount":99,"currency":"EUR"}`)
}

func TestBrowserWithTheNetworkOffTheEditorSaysWhatWaits(t *testing.T) {
	m, b := editingPay(t)
	b.Offline()
	b.Fill("set-http.body.1", "99")
	b.ClickOn(`[id="data-http.body.0"]`)
	b.Keys("ask")
	b.See("#picker", "can't be listed")
	b.Count("#picker .chooser-none:not([hidden])", 1)
	b.Online()
	b.Click("output.approved")
	b.Holds("set-http.body.0", "shop{{ steps.ask.output.approved }}")

	b.Offline()
	b.Click("Add step")
	b.Click("Approval")
	b.Focused("#type-ahead")
	b.Keys("Prüfen")
	b.See("#waiting", "Add Approval “Prüfen”")
	b.Click("Close the editor")
	b.See("#confirm", "have not reached the server")
	b.Click("Go back")
	b.Click("Save")
	b.See("#waiting", "Save")
	b.Online()
	b.See("main .notice", "version 2")
	Contains(t, spec(m, "pay"), `"amount":99`, `"id":"prufen"`)
}

func TestBrowserASaveWhoseAnswerIsLostIsRecognised(t *testing.T) {
	m, b := signedIn(t)
	wire := NewWire(t, m.URL)
	b.Go(wire.URL + "/new/workflows?part=workflow")
	b.Click("Choose a step")
	b.Click("Approval")
	b.Click("Overview")
	b.Fill("set-metadata.title", "W")
	b.Holds("set-metadata.name", "w")
	wire.LoseReplies.Store(1)
	b.Click("Create workflow")
	b.See("main .notice", "Saved as version 1")

	b.Go(wire.URL + "/workflows/w/edit?step=approval")
	b.Latency(slowLine)
	b.Fill("set-name", "Sure?")
	b.See("#node-approval", "Sure?")
	wire.LoseReplies.Store(2)
	saved(b, "Saved as version 2")
	b.Go(wire.URL + "/workflows/w/edit")
	b.See("#save-state", "Version 2")
}

func TestBrowserAnEditThatTheServerFailsAtIsSentAgain(t *testing.T) {
	m, b := editingPay(t)
	target, _ := url.Parse(m.URL)
	statuses, proxy := make(chan int, 2), httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && len(statuses) > 0 {
			w.WriteHeader(<-statuses)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		front.CloseClientConnections()
		front.Close()
	})
	b.Go(front.URL + payEditor)
	statuses <- http.StatusInternalServerError
	statuses <- http.StatusTooManyRequests
	b.Fill("set-http.body.1", "99")
	b.See("#save-state", "Not saved yet")
	b.Fill("set-http.body.2", "CHF")
	b.See("#save-state", "Draft saved")
	Contains(t, storedDraft(t, m), `"amount":99,"currency":"CHF"`)
	b.Go("about:blank")
}
