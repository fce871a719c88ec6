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

const slowLine = 300 * time.Millisecond

func card(a api.Approval) string        { return "#approval-" + a.ID }
func approveOf(a api.Approval) string   { return card(a) + " [value=approve]" }
func amountField(a api.Approval) string { return "field-" + a.ID + "input.amount" }

// places says how far down the page each card and row is.
func places(b *Browser) string {
	return b.Eval(`[...document.querySelectorAll(".approval, tbody > tr")].map(e => e.id + "@" + Math.round(e.getBoundingClientRect().y + scrollY))`)
}

func TestBrowserADoubleTapDecidesOneCard(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply(QuestionSpec)
	var cards []api.Approval
	for i := range 4 {
		cards = append(cards, m.Askf(name, `{"n": "%d"}`, i))
	}
	last := cards[3]
	b.Go(m.URL)
	b.Latency(slowLine)
	before := places(b)
	b.Fill(amountField(last), "44"+kb.Enter)
	for i, gap := range []time.Duration{120 * time.Millisecond, 500 * time.Millisecond, time.Second} {
		b.Fill(amountField(cards[i]), "25")
		b.DoubleClick(b.At(approveOf(cards[i])), gap)
		b.See(card(cards[i]), "Approved", Email)
		Contains(t, string(m.WaitForRun(cards[i].Run, run.Completed).Result), `"amount":25`)
	}
	b.See("#approvals", "1 for you")
	Equal(t, strings.Contains(b.Eval("document.body.innerText"), "saved"), false)
	Equal(t, m.GetRun(last.Run).Status, run.Waiting)
	b.Holds(amountField(last), "44")
	Equal(t, places(b), before)

	b.Fill(amountField(last), "lots")
	b.ClickOn(approveOf(last))
	b.See(card(last), "still open", "Must be a number")
	m.Decide(last, false, "")
	b.See(card(last), "Refused", "by admin token", "Nothing entered here was saved")
	b.Holds(amountField(last), "lots")
	b.Audit("decided cards")
}

func TestBrowserNewcomersAreOffered(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply(QuestionSpec)
	edited, gone := m.Askf(name, `{"n": "edited", "seconds": 9000}`), m.Askf(name, `{"n": "gone", "seconds": 9900}`)
	b.Do(chromedp.EmulateViewport(390, 800))
	b.Go(m.URL)
	b.Latency(slowLine)
	b.Fill(amountField(edited), "25")
	before := places(b)
	for i := range 20 {
		m.Askf(name, `{"n": "%d"}`, i)
	}
	Must[any](m.Client, "POST", "/runs/"+gone.Run+"/cancel", "")
	m.RunToFailure(m.Apply(ConstantSpec(`"{{ 'a' > 1 }}"`)), `{}`)
	b.See("#approvals", "20 new", "21 for you", "Withdrawn")
	b.See("#failures", "1 new")
	b.See("#recent", "5+ new", "Cancelled")
	Equal(t, places(b), before)
	b.Audit("offers")

	for i := range 12 {
		m.Askf(name, `{"n": "%d"}`, 20+i)
	}
	b.Click("30+ new")
	b.Count(".approval", 31) // The edited card is no longer on the first page, and stays all the same.
	b.ClickOn(approveOf(edited))
	Contains(t, string(m.WaitForRun(edited.Run, run.Completed).Result), `"amount":25`)
}

func TestBrowserARunListHoldsStill(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply(ApprovalSpec(""))
	failing := m.Apply(`steps: [{id: ask, type: approval, approval: {}, next: v}, {id: v, type: transform, transform: {value: "{{ 'a' > 1 }}"}}]`)
	older, newer := m.Askf(name, `{}`), m.Askf(failing, `{}`)
	b.Go(m.URL + "/runs?status=waiting")
	b.Latency(slowLine)
	before := places(b)
	m.Decide(newer, true, "")
	b.See("#run-"+newer.Run, "Failed")
	m.Decide(older, true, "")
	b.See("#run-"+older.Run, "Completed")
	third := m.Askf(name, `{}`)
	b.See(".new-rows", "1 new")
	Equal(t, places(b), before)
	b.Click("1 new")
	b.Count("tbody tr", 1)
	b.Focused("#run-" + third.Run + " a")
}

func TestBrowserTheCardsOfARunStayInPlace(t *testing.T) {
	m, b := signedIn(t)
	id := m.StartRun(m.Apply(`steps: [{id: ask, type: approval, foreach: [a, b], concurrency: 1, approval: {message: "Item {{ item }}"}}]`), `{}`)
	first := m.WaitForApprovals(id, 1)[0]
	b.Go(m.URL + "/runs/" + id)
	b.Latency(slowLine)
	spot := b.At(approveOf(first))
	b.ClickAt(spot)
	b.See("main", "Item b")
	b.ClickAt(spot)
	b.See(card(first), "Approved")
	b.Click("Refuse")
	b.Count(".approval[data-closed]", 2)
	b.See("#run-status", "Completed")
	Equal(t, b.Eval(`[...document.querySelectorAll(".approval-outcome strong")].map(e => e.innerText)`), "Approved,Refused")
}

func TestBrowserADecisionOutlastsTheNetworkAndTheSession(t *testing.T) {
	m, b := signedIn(t)
	name, wire := m.Apply(QuestionSpec), NewWire(t, m.URL)
	offline, lost, late := m.Askf(name, `{}`), m.Askf(name, `{}`), m.Askf(name, `{}`)
	b.Go(wire.URL)
	b.Fill(amountField(offline), "21")
	b.Offline()
	b.ClickOn(approveOf(offline))
	b.See(card(offline), "No answer came")
	b.Online()
	Equal(t, m.GetRun(offline.Run).Status, run.Waiting)
	b.ClickOn(approveOf(offline))
	Contains(t, string(m.WaitForRun(offline.Run, run.Completed).Result), `"amount":21`)
	b.See(card(offline), "Approved")

	wire.LoseReplies.Store(1)
	b.Fill(amountField(lost), "22")
	b.ClickOn(approveOf(lost))
	b.See(card(lost), "Approved")
	Equal(t, strings.Contains(b.Eval("document.body.innerText"), "saved"), false)

	b.Fill(amountField(late), "23")
	b.Fill("approval-"+late.ID+"-note", "Checked")
	m.Exec("DELETE FROM sessions")
	b.See("#session-ended", "Sign in again")
	b.ClickOn(approveOf(late))
	b.See("main", "Sign in", "nothing was done")
	b.SignIn(Email)
	b.See(".notice", "nothing was done")
	b.Holds(amountField(late), "23")
	b.ClickOn(approveOf(late))
	Contains(t, string(m.WaitForRun(late.Run, run.Completed).Result), `"note":"Checked"`, `"amount":23`)
}

func TestBrowserOnAPhoneACardSaysWhyItHasNoButtons(t *testing.T) {
	m, b := signedIn(t)
	a := m.Askf(m.Apply(QuestionSpec), `{"who": "%s@example.com"}`, strings.Repeat("someone.", 7)+"else")
	b.Do(chromedp.EmulateViewport(320, 700))
	b.Go(m.URL)
	b.See(card(a), "Only these may decide")
	Equal(t, b.Eval(fmt.Sprintf(`[...document.querySelectorAll("%s p")].some(p => p.scrollHeight > p.clientHeight)`, card(a))), "false")
	b.Audit("a card for others")
}

func TestBrowserARowOpenedOfflineFillsLater(t *testing.T) {
	m, b := signedIn(t)
	b.Go(m.URL + "/runs/" + m.WaitForRun(m.StartRun(m.Apply(ConstantSpec("the-output")), `{}`), run.Completed).ID)
	b.Offline()
	b.ClickOn(".visit > summary")
	b.See(".visit", "out of reach")
	b.Online()
	b.See(".visit", "the-output")
}
