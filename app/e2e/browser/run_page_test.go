package browser

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

// requestPerItemSpec sends one request for each of that many items, one at a time.
func requestPerItemSpec(items int, url string) string {
	return fmt.Sprintf(`
steps:
  - id: each
    type: http
    foreach: "{{ range(%d) }}"
    concurrency: 1
    http: {url: "%s/items/{{ item }}"}`, items, url)
}

// okRepliesThen returns count replies of OK, followed by the others.
func okRepliesThen(count int, then ...http.HandlerFunc) []http.HandlerFunc {
	return append(slices.Repeat([]http.HandlerFunc{OK}, count), then...)
}

func TestBrowserRetryGoesOnFromTheFailedItem(t *testing.T) {
	m, b := signedIn(t)
	held, release := HeldReply()
	refusal := Reply(http.StatusUnprocessableEntity, `"no such customer"`)
	peer := NewPeer(t, okRepliesThen(21, held, refusal, OK)...)
	startAndOpenRun(m, b, requestPerItemSpec(25, peer.URL))
	b.ExpectText("#timeline", "21 of 25 items")
	release()
	b.ExpectText("#timeline", "Failed items", "Item 22", "no such customer")
	b.Click("Show all")
	b.ExpectText("#timeline", "Item 19")

	b.Click("Retry")
	b.ExpectText("#run-status", "Completed")
	Equal(t, peer.Count(), 26)

	// The two runs link to each other, and the first offers no second retry.
	b.Click("Retry of the run")
	b.ExpectText("#run-relatives", "Retried as the run")
	Equal(t, b.Count("[action$='/retry']"), 0)
	b.Click("Retried as the run")
	b.ExpectText("#run-status", "Completed")
}

func TestBrowserKeepsThePageOfItemsWhileTheRunGoesOn(t *testing.T) {
	m, b := signedIn(t)
	held, release := HeldReply()
	peer := NewPeer(t, okRepliesThen(23, held)...)
	startAndOpenRun(m, b, requestPerItemSpec(45, peer.URL))
	b.ExpectText("#timeline", "23 of 45 items")

	// Open the item that is running, on the second page.
	b.Click("each")
	b.ExpectText("#timeline", "Item 19")
	b.Click("Next")
	b.Click("Item 23")
	b.ExpectText("#part-1-24-0", "Running", "23")

	// The page and the open item stay while the run ends.
	release()
	b.ExpectText("#run-status", "Completed")
	b.ExpectText("#part-1-24-0", "Completed", "/items/23", "ok: true")
	b.ExpectText("#timeline", "Item 39")
	b.Click("Next")
	b.ExpectText("#timeline", "Item 44")
	Equal(t, b.Count(".part-line"), 5)
	b.Click("Previous")
	b.ExpectText("#timeline", "Item 20")
}

func TestBrowserPagesRoundsAndAttempts(t *testing.T) {
	m, b := signedIn(t)
	peer := NewPeer(t,
		Reply(http.StatusServiceUnavailable, `"the first"`),
		Reply(http.StatusServiceUnavailable, `"a later one"`),
	)
	name := m.Applyf(`
steps:
  - id: poll
    type: transform
    foreach: [eu, us]
    loop: {maxRounds: 12}
    transform: {value: "{{ item }}-{{ round }}"}
    next: call
  - id: call
    type: http
    retry: {maximumAttempts: 12, initialIntervalSeconds: 0}
    http: {url: %q}`, peer.URL)
	failed := m.RunToFailure(name, `{}`)

	b.Open(m.URL + "/runs/" + failed.ID)
	b.ExpectText("#timeline", "12 attempts", "a later one")
	b.Click("Older")
	b.ExpectText("#timeline", "the first")
	Equal(t, b.Count(".attempt"), 2)

	b.Click("poll")
	b.ExpectText("#timeline", "Item 0, round 12", `1: "us-12"`)
	b.Click("Next")
	b.Click("Item 1, round 11")
	b.ExpectText("#timeline", "us-11")
}

func TestBrowserShowsTheErrorOfALoopThatTheRunSurvived(t *testing.T) {
	m, b := signedIn(t)
	startAndOpenRun(m, b, `
steps:
  - id: poll
    type: transform
    continueOnError: true
    loop: {until: round > 5, maxRounds: 2}
    transform: {value: 1}`)
	b.ExpectText("#run-status", "Completed")
	b.Click("poll")
	b.ExpectText("#timeline", "until never held", "Round 2")
}

func TestBrowserLinksParentAndChildren(t *testing.T) {
	m, b := signedIn(t)
	child := m.Apply("inputs: [{name: what}]\n" + ApprovalSpec(`message: "Pay for {{ inputs.what }}?"`))
	id := startAndOpenRun(m, b, fmt.Sprintf(`
steps:
  - id: each
    type: subworkflow
    foreach: [taxi, hotel]
    subworkflow: {workflow: %s, inputs: {what: "{{ item }}"}}`, child))
	b.ExpectText("main", "Pay for taxi?", "Pay for hotel?")

	// Approve the first child on its own page, and the second on its parent's.
	b.Click("Open the child run")
	b.ExpectText("h1", child)
	b.Click("Approve")
	b.ExpectText("#run-status", "Completed")
	b.Click("Child of the run")
	b.ExpectText("#timeline", "1 of 2 items")
	b.Click("Approve")
	m.WaitForRun(id, run.Completed)

	b.ExpectText("#run-status", "Completed")
	b.Click("each")
	b.Click("Item 1")
	b.ClickOn(`#part-1-2-0 a[href^="/runs/"]`) // The decided card above has a link with the same label.
	b.ExpectText("h1", child)
	b.Click("Input")
	b.ExpectText("#run-input", "hotel")
}

func TestBrowserSaysWhichItemWaitsAndWhichLackedAValue(t *testing.T) {
	m, b := signedIn(t)
	startAndOpenRun(m, b, `
steps:
  - {id: read, type: transform, foreach: [{fare: 9}, {}], transform: {value: "{{ item.fare }}"}, next: ask}
  - {id: ask, type: delay, delay: {seconds: 600}, foreach: [taxi, hotel]}`)
	b.ExpectText("#run-status", "Waiting")
	b.Click("read")
	b.ExpectText("#part-1-2-0", "missing value")
	Equal(t, b.Eval(`document.querySelector("#part-1-1-0").innerText.includes("missing")`), "false")
	b.Click("ask")
	b.ExpectText("#part-2-2-0", "hotel", "Waiting")
}

func TestBrowserSaysWhyStepsDidNotRun(t *testing.T) {
	m, b := signedIn(t)
	startAndOpenRun(m, b, `
steps:
  - {id: tier, type: switch, switch: {value: gold, cases: [gold, silver]}, onCase: {gold: air, default: road}}
  - {id: air, type: transform, transform: {value: 1}}
  - {id: road, name: <b>By road</b>, type: transform, transform: {value: 1}}
  - {id: upgrade, needs: [{step: tier, branch: silver}], type: transform, transform: {value: 1}}
  - {id: gift, needs: [air], if: "'<b>' == 'x'", type: transform, transform: {value: 1}}
  - {id: wrap, needs: [gift], type: transform, transform: {value: 1}}
  - {id: post, elseOf: air, type: transform, transform: {value: 1}}`)
	b.ExpectText("#timeline",
		`it needs "tier" to be silver, and it was gold`,
		`its condition was false: '<b>' == 'x'`,
		`it needs "gift", which was skipped`,
		`it is the else of "air", which was not skipped`)
	b.ExpectText("#unreached", "<b>By road</b>")
	Equal(t, b.Count("main b"), 0)
}

func TestBrowserLinksOnlyToAWorkflowThatIsNamedOutright(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply(`
inputs: [{name: which}]
steps:
  - {id: fixed, type: subworkflow, subworkflow: {workflow: payroll}}
  - {id: chosen, type: subworkflow, subworkflow: {workflow: "{{ inputs.which }}"}}`)
	b.Open(m.URL + "/workflows/" + name)
	b.ClickOn(".tab[href$=graph]")
	for step, links := range map[string]int{"fixed": 1, "chosen": 0} {
		b.ClickOn("#node-" + step + " a")
		b.ExpectText("#panel", step)
		b.ExpectCount(".panel-body a", links)
	}
}

func TestBrowserCancelsARunAndThenStopsIt(t *testing.T) {
	m, b := signedIn(t)
	peer := NewPeer(t, Hang)
	startAndOpenRun(m, b, HTTPSpec(`url: "`+peer.URL+`"`))
	peer.Next()

	// A cancel lets the request finish.
	b.Click("Cancel")
	b.ExpectCount("dialog[open]", 1)
	b.Click("Cancel this run")
	b.ExpectText("main", "finishes first")

	// Stopping aborts it.
	b.Click("Stop now")
	b.ExpectCount("dialog[open]", 1)
	b.Click("Stop now")
	b.ExpectText("main", "was cancelled")
	b.ExpectText("#run-status", "Cancelled")
}
