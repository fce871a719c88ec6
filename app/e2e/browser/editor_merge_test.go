package browser

import (
	"fmt"
	"testing"
	"time"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

// openTwoEditors opens PaymentYAML in the editors of two people: the admin, and an editor on a slow connection.
func openTwoEditors(t *testing.T, peerURL, query string) (m *Server, first, second *Browser) {
	m, first = signedIn(t)
	m.Apply(PaymentYAML("pay", peerURL, 5))
	first.Open(m.URL + "/workflows/pay/edit?" + query)
	second = openAsSecondPerson(m, "/workflows/pay/edit?"+query)
	second.SetLatency(slowLatency)
	return m, first, second
}

func TestBrowserAMergeKeepsBothInsertionsOnThePath(t *testing.T) {
	peer := NewPeer(t, OK)
	m, first, second := openTwoEditors(t, peer.URL, "step=ask")
	insertBeforePay := func(b *Browser, stepType string) {
		b.Click("Connections")
		b.Click("Insert a step before Pay")
		b.Click(stepType)
		b.ExpectFocus("#set-name")
	}
	insertBeforePay(second, "Delay")
	second.Fill("set-delay.seconds", "0,01")
	insertBeforePay(first, "Approval")
	saveDraft(first, "version 2")

	second.Click("Save")
	second.Click("Merge into my draft")
	expectEdges(second, "(start)>ask approval>delay ask>approval delay>pay")
	saveDraft(second, "version 3")
	Contains(t, savedSpec(m, "pay"), `"seconds":0.01`)

	// The inserted approval really guards the payment.
	id := m.StartRun("pay", `{}`)
	m.DecideNext(id, true, false)
	m.WaitForRun(id, run.Completed)
	Equal(t, peer.Count(), 0)
}

func TestBrowserAClashShowsBothAndWaitsForAChoice(t *testing.T) {
	m, first, second := openTwoEditors(t, unusedURL, "step=pay")
	second.Fill("set-http.body.1", "99")
	second.ExpectText("#save-state", "Draft saved")
	first.Click("Delete step")
	expectEdges(first, "(start)>ask")
	saveDraft(first, "version 2")

	// One changed the step that the other deleted.
	second.Click("Save")
	second.Click("Merge into my draft")
	second.ExpectText(".clash", "What becomes of “Pay”", "Keep “Pay”, with amount: 99", "Delete “Pay”")
	second.CheckAccessibility("a clash")
	second.Click("Save")
	second.ExpectText("#wizard-notices", "Nothing was saved")

	second.Click("Keep mine")
	second.ExpectText("#overtaken", "You have chosen")
	second.DoubleClick(second.CenterOfLabel("Merge into my draft"), 100*time.Millisecond)
	expectEdges(second, "(start)>ask ask>pay")
	saveDraft(second, "version 3")
	Contains(t, savedSpec(m, "pay"), `"amount":99`)
}

func TestBrowserTagsAndDescriptionsOfTwoPeopleAreNotLost(t *testing.T) {
	m, first, second := openTwoEditors(t, unusedURL, "part=overview")
	describeAndSave := func(b *Browser, word string) {
		b.Fill("set-metadata.description", "Written by "+word)
		b.Click("Add tag")
		b.Fill("set-metadata.tags.0", word)
		b.Click("Save")
	}

	// The first saves before the second has typed anything. Descriptions and tags make no new version.
	describeAndSave(first, "one")
	first.ExpectText("main .notice", "still version 1")
	describeAndSave(second, "two")

	second.Click("Merge into my draft")
	second.ExpectText(".clash", "Description", "Written by one", "Written by two")
	second.Click("Keep theirs")
	second.Click("Merge into my draft")
	second.ExpectValue("set-metadata.description", "Written by one")
	saveDraft(second, "still version 1")

	saved := Get[api.Resource](m.Client, "/workflows/pay")
	Equal(t, saved.Description, "Written by one")
	Equal(t, fmt.Sprint(saved.Tags), "[two one]")
}

func TestBrowserOffersAnEditorNoNewCredential(t *testing.T) {
	_, admin, editor := openTwoEditors(t, unusedURL, "step=pay")
	admin.ExpectText("#panel", "New API credential")
	editor.ExpectCount(`#panel a[href^="/new/"]`, 0)
}
