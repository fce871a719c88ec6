package browser

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

// cardOf returns the selector of an approval's card.
func cardOf(a api.Approval) string { return "#approval-" + a.ID }

// approveButtonOf returns the selector of an approval's Approve button.
func approveButtonOf(a api.Approval) string { return cardOf(a) + " [value=approve]" }

// amountFieldOf returns the id of the field "amount" in an approval of QuestionSpec.
func amountFieldOf(a api.Approval) string { return "field-" + a.ID + "input.amount" }

func TestBrowserADoubleTapDecidesOneCard(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply(QuestionSpec)
	var cards []api.Approval
	for i := range 4 {
		cards = append(cards, m.Askf(name, `{"n": "%d"}`, i))
	}
	last := cards[3]
	b.Open(m.URL)
	b.SetLatency(slowLatency)
	before := rowPositions(b)

	// Enter in a field of the last card decides nothing. Each of the others gets a double click.
	b.Fill(amountFieldOf(last), "44"+kb.Enter)
	for i, gap := range []time.Duration{120 * time.Millisecond, 500 * time.Millisecond, time.Second} {
		b.Fill(amountFieldOf(cards[i]), "25")
		b.DoubleClick(b.CenterOf(approveButtonOf(cards[i])), gap)
		b.ExpectText(cardOf(cards[i]), "Approved", Email)
		Contains(t, m.WaitForResult(cards[i].Run), `"amount":25`)
	}

	b.ExpectText("#approvals", "1 for you")
	NotContains(t, b.PageText(), "saved")
	Equal(t, m.GetRun(last.Run).Status, run.Waiting)
	b.ExpectValue(amountFieldOf(last), "44")
	Equal(t, rowPositions(b), before)

	// What was typed outlasts a refusal, and a decision by somebody else.
	b.Fill(amountFieldOf(last), "lots")
	b.ClickOn(approveButtonOf(last))
	b.ExpectText(cardOf(last), "still open", "Must be a number")
	m.Decide(last, false, "")
	b.ExpectText(cardOf(last), "Refused", "by admin token", "Nothing entered here was saved")
	b.ExpectValue(amountFieldOf(last), "lots")
	b.CheckAccessibility("decided cards")
}

func TestBrowserNewRowsWaitBehindAButton(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply(QuestionSpec)
	edited := m.Askf(name, `{"n": "edited", "seconds": 9000}`)
	withdrawn := m.Askf(name, `{"n": "gone", "seconds": 9900}`)
	b.UsePhoneViewport()
	b.Open(m.URL)
	b.SetLatency(slowLatency)
	b.Fill(amountFieldOf(edited), "25")
	before := rowPositions(b)

	// All three lists of the home page change, and no row moves.
	for i := range 20 {
		m.Askf(name, `{"n": "%d"}`, i)
	}
	m.Cancel(withdrawn.Run)
	m.RunToFailure(m.Apply(ConstantSpec(failingValue)), `{}`)
	b.ExpectText("#approvals", "20 new", "21 for you", "Withdrawn")
	b.ExpectText("#failures", "1 new")
	b.ExpectText("#recent", "5+ new", "Cancelled")
	Equal(t, rowPositions(b), before)
	b.CheckAccessibility("offers")

	// The button lets the new cards in. They expire sooner, so they fill the first page.
	for i := range 12 {
		m.Askf(name, `{"n": "%d"}`, 20+i)
	}
	b.Click("30+ new")
	b.ExpectCount(".approval", 31) // The edited card is no longer on the first page, and stays all the same.
	b.ClickOn(approveButtonOf(edited))
	Contains(t, m.WaitForResult(edited.Run), `"amount":25`)
}

func TestBrowserTheCardsOfARunStayInPlace(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply(`
steps:
  - id: ask
    type: approval
    foreach: [a, b]
    concurrency: 1
    approval: {message: "Item {{ item }}"}`)
	id := m.StartRun(name, `{}`)
	first := m.WaitForApproval(id)
	b.Open(m.URL + "/runs/" + id)
	b.SetLatency(slowLatency)

	// A second click on the same spot must not approve the next item.
	spot := b.CenterOf(approveButtonOf(first))
	b.ClickAt(spot)
	b.ExpectText("main", "Item b")
	b.ClickAt(spot)
	b.ExpectText(cardOf(first), "Approved")

	b.Click("Refuse")
	b.ExpectCount(".approval[data-closed]", 2)
	b.ExpectText("#run-status", "Completed")
	outcomes := b.Eval(`[...document.querySelectorAll(".approval-outcome strong")].map((e) => e.innerText)`)
	Equal(t, outcomes, "Approved,Refused")
}

func TestBrowserADecisionOutlastsTheNetworkAndTheSession(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply(QuestionSpec)
	proxy := NewProxy(t, m.URL)
	offline := m.Askf(name, `{}`)
	lost := m.Askf(name, `{}`)
	late := m.Askf(name, `{}`)
	b.Open(proxy.URL)

	// The first is decided without a network, and then again.
	b.Fill(amountFieldOf(offline), "21")
	b.GoOffline()
	b.ClickOn(approveButtonOf(offline))
	b.ExpectText(cardOf(offline), "No answer came")
	b.GoOnline()
	Equal(t, m.GetRun(offline.Run).Status, run.Waiting)
	b.ClickOn(approveButtonOf(offline))
	Contains(t, m.WaitForResult(offline.Run), `"amount":21`)
	b.ExpectText(cardOf(offline), "Approved")

	// The second is decided, but its answer is lost.
	proxy.RepliesToLose.Store(1)
	b.Fill(amountFieldOf(lost), "22")
	b.ClickOn(approveButtonOf(lost))
	b.ExpectText(cardOf(lost), "Approved")
	NotContains(t, b.PageText(), "saved")

	// The third is decided after the session has ended.
	b.Fill(amountFieldOf(late), "23")
	b.Fill("approval-"+late.ID+"-note", "Checked")
	m.Exec("DELETE FROM sessions")
	b.ExpectText("#session-ended", "Sign in again")
	b.ClickOn(approveButtonOf(late))
	b.ExpectText("main", "Sign in", "nothing was done")
	b.SignIn(Email)
	b.ExpectText(".notice", "nothing was done")
	b.ExpectValue(amountFieldOf(late), "23")
	b.ClickOn(approveButtonOf(late))
	Contains(t, m.WaitForResult(late.Run), `"note":"Checked"`, `"amount":23`)
}

func TestBrowserOnAPhoneACardSaysWhyItHasNoButtons(t *testing.T) {
	m, b := signedIn(t)
	longAddress := strings.Repeat("someone.", 7) + "else@example.com"
	a := m.Askf(m.Apply(QuestionSpec), `{"who": %q}`, longAddress)
	b.SetViewport(320, 700)
	b.Open(m.URL)
	b.ExpectText(cardOf(a), "Only these may decide")
	const isClipped = `[...document.querySelectorAll(%q)].some((p) => p.scrollHeight > p.clientHeight)`
	Equal(t, b.Eval(fmt.Sprintf(isClipped, cardOf(a)+" p")), "false")
	b.CheckAccessibility("a card for others")
}

func TestBrowserUpdatesLeaveTypingAlone(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply(QuestionSpec)
	first := m.Askf(name, `{"n": "one"}`)
	b.Open(m.URL)
	b.Type("note", "half a thou")

	second := m.Askf(name, `{"n": "two"}`)
	b.ExpectText("#approvals", "1 new", "2 for you")
	Equal(t, b.Eval("document.activeElement.value"), "half a thou")
	m.Decide(second, true, "")
	b.ExpectCount("#approvals .new-rows", 0)

	b.Do(chromedp.KeyEvent("ght"))
	b.Click("Refuse")
	Contains(t, m.WaitForResult(first.Run), `"approved":false,"note":"half a thought"`)
}
