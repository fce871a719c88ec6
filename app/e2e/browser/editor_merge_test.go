package browser

import (
	"fmt"
	"testing"
	"time"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

// twoEditors opens Pay in the editors of two people, the second on a slow line.
func twoEditors(t *testing.T, peerURL, query string) (m *Server, first, second *Browser) {
	m, first = signedIn(t)
	m.Apply(PaymentYAML("pay", peerURL, 5))
	first.Go(m.URL + "/workflows/pay/edit?" + query)
	second = secondEditor(t, m, "/workflows/pay/edit?"+query)
	second.Latency(slowLine)
	return m, first, second
}

func secondEditor(t *testing.T, m *Server, path string) *Browser {
	m.Exec(`WITH second AS (INSERT INTO users (id, email, password_hash, vouched)
		SELECT gen_random_uuid(), 'second@example.com', password_hash, vouched FROM users RETURNING id)
		INSERT INTO memberships SELECT id, 1, 1, 'editor', false FROM second`)
	b := NewBrowser(t)
	b.Go(m.URL + path)
	b.SignIn("second@example.com")
	b.Count("#editor", 1)
	return b
}

func TestBrowserAMergeKeepsBothInsertionsOnThePath(t *testing.T) {
	peer := NewPeer(t, OK)
	m, first, second := twoEditors(t, peer.URL, "step=ask")
	insert := func(b *Browser, kind string) {
		b.Click("Connections")
		b.Click("Insert a step before Pay")
		b.Click(kind)
		b.Focused("#set-name")
	}
	insert(second, "Delay")
	second.Fill("set-delay.seconds", "0,01")
	insert(first, "Approval")
	saved(first, "version 2")

	second.Click("Save")
	second.Click("Merge into my draft")
	edges(second, "(start)>ask approval>delay ask>approval delay>pay")
	saved(second, "version 3")
	Contains(t, spec(m, "pay"), `"seconds":0.01`)
	id := m.StartRun("pay", `{}`)
	m.Decide(m.WaitForApprovals(id, 1)[0], true, "")
	m.Decide(m.WaitForApprovals(id, 1)[0], false, "")
	m.WaitForRun(id, run.Completed)
	Equal(t, peer.Count(), 0)
}

func TestBrowserAClashShowsBothAndWaitsForAChoice(t *testing.T) {
	m, first, second := twoEditors(t, "http://127.0.0.1:1", "step=pay")
	second.Fill("set-http.body.1", "99")
	second.See("#save-state", "Draft saved")
	first.Click("Delete step")
	edges(first, "(start)>ask")
	saved(first, "version 2")

	second.Click("Save")
	second.Click("Merge into my draft")
	second.See(".clash", "What becomes of “Pay”", "Keep “Pay”, with amount: 99", "Delete “Pay”")
	second.Audit("a clash")
	second.Click("Save")
	second.See("#wizard-notices", "Nothing was saved")
	second.Click("Keep mine")
	second.See("#overtaken", "You have chosen")
	second.DoubleClick(second.Labelled("Merge into my draft"), 100*time.Millisecond)
	edges(second, "(start)>ask ask>pay")
	saved(second, "version 3")
	Contains(t, spec(m, "pay"), `"amount":99`)
}

func TestBrowserTagsAndDescriptionsOfTwoPeopleAreNotLost(t *testing.T) {
	m, first, second := twoEditors(t, "http://127.0.0.1:1", "part=overview")
	// The first saves before the second has typed anything, and makes no version by it.
	for _, person := range []struct {
		*Browser
		word string
	}{{first, "one"}, {second, "two"}} {
		person.Fill("set-metadata.description", "Written by "+person.word)
		person.Click("Add tag")
		person.Fill("set-metadata.tags.0", person.word)
		person.Click("Save")
		first.See("main .notice", "still version 1")
	}
	second.Click("Merge into my draft")
	second.See(".clash", "Description", "Written by one", "Written by two")
	second.Click("Keep theirs")
	second.Click("Merge into my draft")
	second.Holds("set-metadata.description", "Written by one")
	saved(second, "still version 1")
	w := Must[api.Resource](m.Client, "GET", "/workflows/pay", "")
	Equal(t, fmt.Sprint(w.Description, w.Tags), "Written by one[two one]")
}

func TestBrowserOffersAnEditorNoNewCredential(t *testing.T) {
	_, admin, editor := twoEditors(t, "http://127.0.0.1:1", "step=pay")
	admin.See("#panel", "New API credential")
	editor.Count(`#panel a[href^="/new/"]`, 0)
}
