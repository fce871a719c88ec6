package browser

import (
	"net/http"
	"testing"
	"time"

	. "millrace/app/e2e/apptest"
)

// storedDraft returns the document of the server's only draft.
func storedDraft(m *Server) string {
	m.T.Helper()
	const query = `SELECT state::json ->> 'document' FROM drafts JOIN draft_states ON draft_id = id AND number = current`
	var document string
	NoError(m.T, m.DB().QueryRow(m.T.Context(), query).Scan(&document))
	return document
}

// removeToButton removes the first row, "to", from the body of the step "pay".
const removeToButton = `[id="member-http.body.0"] .member-remove`

func TestBrowserAnEditReachesTheRowThatItWasMadeIn(t *testing.T) {
	m, b := openPayEditor(t)
	connections := []struct{ degrade, restore func() }{
		{degrade: b.GoOffline, restore: b.GoOnline},
		{degrade: func() { b.SetLatency(slowLatency) }, restore: func() { b.SetLatency(0) }},
	}
	for _, connection := range connections {
		b.ExpectReachable(`[id="set-http.body.2"]`)
		remove := b.CenterOf(removeToButton)
		amount := b.CenterOf(`[id="set-http.body.1"]`)

		// The amount is typed in row 1, which is row 0 by the time that the server gets the edit.
		connection.degrade()
		b.ClickAt(remove)
		b.ClickAt(amount)
		b.Press("99")
		connection.restore()
		b.ExpectText("#save-state", "Draft saved")
		b.ExpectCount("#editor:not([data-sync]) [id='members-http.body'] .member", 2)
		Contains(t, storedDraft(m), `"body":{"amount":599,"currency":"EUR"}`)

		b.Click("Discard draft")
		b.Click("Discard draft") // This is the button of the question.
		b.ExpectCount("[id='members-http.body'] .member", 3)
	}
}

func TestBrowserADoubleClickRemovesOneRow(t *testing.T) {
	m, b := openPayEditor(t)
	b.DoubleClick(b.CenterOf(removeToButton), 300*time.Millisecond)
	b.ExpectCount("#editor:not([data-settling]) [id='members-http.body'] .member", 2)

	b.SetLatency(slowLatency)
	b.DoubleClick(b.CenterOf(`[id="member-http.body.1"] .member-remove`), 50*time.Millisecond)
	b.ExpectCount("#editor:not([data-settling]) [id='members-http.body'] .member", 1)
	b.ExpectCount("#unmade[hidden]", 1)
	Contains(t, storedDraft(m), `"body":{"currency":"EUR"}`)
}

func TestBrowserOfflineEditsMeetThoseOfAnotherComputer(t *testing.T) {
	m, b := openPayEditor(t)
	other := openInNewBrowser(m, Email, payEditorPath)
	b.GoOffline()
	b.Fill("set-http.headers.0", "two")
	b.Fill("set-http.body.1", "99")
	b.Fill("set-http.body.2", "CHF")
	b.Fill("set-http.body.0", "baker")
	b.ExpectText("#save-state", "Not saved yet")

	// Meanwhile the other computer changes the currency, removes the row "to", and names another step.
	other.Fill("set-http.body.2", "USD")
	other.ClickOn(removeToButton)
	other.ClickOn("#node-ask a")
	other.ExpectValue("rename-", "ask")
	other.Fill("set-name", "Sure?")
	other.ExpectText("#node-ask", "Sure?")

	// Two of the four edits conflict with that. They are listed, and the other two are made.
	b.GoOnline()
	b.ExpectText("#unmade", "(currency) of Pay was not changed", "CHF", "That row has been removed", "baker")
	b.ExpectText("#save-state", "Not all changes were made")
	b.CheckAccessibility("edits that were not made")
	Contains(t, storedDraft(m), `"name":"Sure?"`, `"X-Ref":"two"`, `"body":{"amount":99,"currency":"USD"}`)

	// Nothing is saved until each listed edit has been used or dismissed.
	b.Click("Save")
	b.ExpectText("#unmade", "First use or dismiss")
	b.Click("Use mine")
	b.ExpectValue("set-http.body.2", "CHF")
	b.Click("Dismiss")
	b.ExpectText("#save-state", "Draft saved")
	saveDraft(b, "version 2")
	Contains(t, savedSpec(m, "pay"), `"body":{"amount":99,"currency":"CHF"}`)
}

func TestBrowserOfflineEditsFindTheirRowsAfterASaveElsewhere(t *testing.T) {
	m, b := openPayEditor(t)
	b.Fill("set-http.headers.0", "two")
	b.ExpectText("#save-state", "Draft saved")
	other := openInNewBrowser(m, Email, payEditorPath)

	b.GoOffline()
	b.Fill("set-http.body.1", "99")
	other.ClickOn(removeToButton)
	saveDraft(other, "version 2")

	// The amount has moved up a row, and the focus moves with it.
	b.GoOnline()
	b.ExpectValue("set-http.body.1", "EUR")
	b.ExpectFocus(`[id="set-http.body.0"]`)
	saveDraft(b, "version 3")
	Contains(t, savedSpec(m, "pay"), `"X-Ref":"two"`, `"body":{"amount":99,"currency":"EUR"}`)
}

func TestBrowserWithTheNetworkOffTheEditorSaysWhatWaits(t *testing.T) {
	m, b := openPayEditor(t)

	// The data picker fills once the network is back.
	b.GoOffline()
	b.Fill("set-http.body.1", "99")
	b.ClickOn(`[id="data-http.body.0"]`)
	b.Press("ask")
	b.ExpectText("#picker", "can't be listed")
	b.ExpectCount("#picker .chooser-none:not([hidden])", 1)
	b.GoOnline()
	b.Click("output.approved")
	b.ExpectValue("set-http.body.0", "shop{{ steps.ask.output.approved }}")

	// A new step and a save wait, and leaving asks first.
	b.GoOffline()
	b.Click("Add step")
	b.Click("Approval")
	b.ExpectFocus("#type-ahead")
	b.Press("Prüfen")
	b.ExpectText("#waiting", "Add Approval “Prüfen”")
	b.Click("Close the editor")
	b.ExpectText("#confirm", "have not reached the server")
	b.Click("Go back")
	b.Click("Save")
	b.ExpectText("#waiting", "Save")
	b.GoOnline()
	b.ExpectText("main .notice", "version 2")
	Contains(t, savedSpec(m, "pay"), `"amount":99`, `"id":"prufen"`)
}

func TestBrowserASaveWhoseAnswerIsLostIsRecognised(t *testing.T) {
	m, b := signedIn(t)
	proxy := NewProxy(t, m.URL)
	b.Open(proxy.URL + "/new/workflows?part=workflow")
	b.Click("Choose a step")
	b.Click("Approval")
	b.Click("Overview")
	b.Fill("set-metadata.title", "W")
	b.ExpectValue("set-metadata.name", "w")
	proxy.RepliesToLose.Store(1)
	b.Click("Create workflow")
	b.ExpectText("main .notice", "Saved as version 1")

	b.Open(proxy.URL + "/workflows/w/edit?step=approval")
	b.SetLatency(slowLatency)
	b.Fill("set-name", "Sure?")
	b.ExpectText("#node-approval", "Sure?")
	proxy.RepliesToLose.Store(2)
	saveDraft(b, "Saved as version 2")
	b.Open(proxy.URL + "/workflows/w/edit")
	b.ExpectText("#save-state", "Version 2")
}

func TestBrowserAnEditThatTheServerFailsAtIsSentAgain(t *testing.T) {
	m, b := openPayEditor(t)
	proxy := NewProxy(t, m.URL)
	b.Open(proxy.URL + payEditorPath)
	proxy.RejectNextPost(http.StatusInternalServerError)
	proxy.RejectNextPost(http.StatusTooManyRequests)

	b.Fill("set-http.body.1", "99")
	b.ExpectText("#save-state", "Not saved yet")
	b.Fill("set-http.body.2", "CHF")
	b.ExpectText("#save-state", "Draft saved")
	Contains(t, storedDraft(m), `"amount":99,"currency":"CHF"`)
}
