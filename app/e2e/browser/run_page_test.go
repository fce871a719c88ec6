package browser

import (
	"net/http"
	"slices"
	"testing"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

// eachRequest sends one request for each of so many items, one at a time.
const eachRequest = `steps:
- {id: each, type: http, foreach: "{{ range(%d) }}", concurrency: 1, http: {url: "%s/items/{{ item }}"}}`

func successes(count int, then ...http.HandlerFunc) []http.HandlerFunc {
	return append(slices.Repeat([]http.HandlerFunc{OK}, count), then...)
}

func TestBrowserRetryGoesOnFromTheFailedItem(t *testing.T) {
	m, b := signedIn(t)
	held, release := HeldReply()
	peer := NewPeer(t, successes(21, held, Reply(422, `"no such customer"`), OK)...)
	b.Go(m.URL + "/runs/" + m.StartRun(m.Applyf(eachRequest, 25, peer.URL), `{}`))
	b.See("#timeline", "21 of 25 items")
	release()
	b.See("#timeline", "Failed items", "Item 22", "no such customer")
	b.Click("Show all")
	b.See("#timeline", "Item 19")

	b.Click("Retry")
	b.See("#run-status", "Completed")
	Equal(t, peer.Count(), 26)
	b.Click("Retry of the run")
	b.See("#run-relatives", "Retried as the run")
	Equal(t, b.Eval(`document.querySelectorAll("[action$='/retry']").length`), "0")
	b.Click("Retried as the run")
	b.See("#run-status", "Completed")
}

func TestBrowserKeepsThePageOfItemsWhileTheRunGoesOn(t *testing.T) {
	m, b := signedIn(t)
	held, release := HeldReply()
	peer := NewPeer(t, successes(23, held)...)
	b.Go(m.URL + "/runs/" + m.StartRun(m.Applyf(eachRequest, 45, peer.URL), `{}`))
	b.See("#timeline", "23 of 45 items")
	b.Click("each")
	b.See("#timeline", "Item 19")
	b.Click("Next")
	b.Click("Item 23")
	b.See("#part-1-24-0", "Running", "23")

	release()
	b.See("#run-status", "Completed")
	b.See("#part-1-24-0", "Completed", "/items/23", "ok: true")
	b.See("#timeline", "Item 39")
	b.Click("Next")
	b.See("#timeline", "Item 44")
	Equal(t, b.Eval(`document.querySelectorAll(".part-line").length`), "5")
	b.Click("Previous")
	b.See("#timeline", "Item 20")
}

func TestBrowserPagesRoundsAndAttempts(t *testing.T) {
	m, b := signedIn(t)
	peer := NewPeer(t, Reply(503, `"the first"`), Reply(503, `"a later one"`))
	failed := m.RunToFailure(m.Applyf(`steps:
- {id: poll, type: transform, foreach: [eu, us], loop: {maxRounds: 12}, transform: {value: "{{ item }}-{{ round }}"}, next: call}
- {id: call, type: http, retry: {maximumAttempts: 12, initialIntervalSeconds: 0}, http: {url: "%s"}}`, peer.URL), `{}`)
	b.Go(m.URL + "/runs/" + failed.ID)
	b.See("#timeline", "12 attempts", "a later one")
	b.Click("Older")
	b.See("#timeline", "the first")
	Equal(t, b.Eval(`document.querySelectorAll(".attempt").length`), "2")

	b.Click("poll")
	b.See("#timeline", "Item 0, round 12", `1: "us-12"`)
	b.Click("Next")
	b.Click("Item 1, round 11")
	b.See("#timeline", "us-11")
}

func TestBrowserShowsTheErrorOfALoopThatTheRunSurvived(t *testing.T) {
	m, b := signedIn(t)
	b.Go(m.URL + "/runs/" + m.StartRun(m.Apply(`steps:
- {id: poll, type: transform, continueOnError: true, loop: {until: round > 5, maxRounds: 2}, transform: {value: 1}}`), `{}`))
	b.See("#run-status", "Completed")
	b.Click("poll")
	b.See("#timeline", "until never held", "Round 2")
}

func TestBrowserLinksParentAndChildren(t *testing.T) {
	m, b := signedIn(t)
	child := m.Apply("inputs: [{name: what}]\n" + ApprovalSpec(`message: "Pay for {{ inputs.what }}?"`))
	id := m.StartRun(m.Applyf(`steps:
- {id: each, type: subworkflow, foreach: [taxi, hotel], subworkflow: {workflow: %s, inputs: {what: "{{ item }}"}}}`, child), `{}`)
	b.Go(m.URL + "/runs/" + id)
	b.See("main", "Pay for taxi?", "Pay for hotel?")
	b.Click("Open the child run")
	b.See("h1", child)
	b.Click("Approve")
	b.See("#run-status", "Completed")
	b.Click("Child of the run")
	b.See("#timeline", "1 of 2 items")
	b.Click("Approve")
	m.WaitForRun(id, run.Completed)

	b.See("#run-status", "Completed")
	b.Click("each")
	b.Click("Item 1")
	b.Click("Open the child run")
	b.See("h1", child)
	b.Click("Input")
	b.See("#run-input", "hotel")
}

func TestBrowserSaysWhichItemWaitsAndWhichLackedAValue(t *testing.T) {
	m, b := signedIn(t)
	b.Go(m.URL + "/runs/" + m.StartRun(m.Apply(`steps:
- {id: read, type: transform, foreach: [{fare: 9}, {}], transform: {value: "{{ item.fare }}"}, next: ask}
- {id: ask, type: delay, delay: {seconds: 600}, foreach: [taxi, hotel]}`), `{}`))
	b.See("#run-status", "Waiting")
	b.Click("read")
	b.See("#part-1-2-0", "missing value")
	Equal(t, b.Eval(`document.querySelector("#part-1-1-0").innerText.includes("missing")`), "false")
	b.Click("ask")
	b.See("#part-2-2-0", "hotel", "Waiting")
}

func TestBrowserSaysWhyStepsDidNotRun(t *testing.T) {
	m, b := signedIn(t)
	b.Go(m.URL + "/runs/" + m.StartRun(m.Apply(`steps:
- {id: tier, type: switch, switch: {value: gold, cases: [gold, silver]}, onCase: {gold: air, default: road}}
- {id: air, type: transform, transform: {value: 1}}
- {id: road, name: <b>By road</b>, type: transform, transform: {value: 1}}
- {id: upgrade, needs: [{step: tier, branch: silver}], type: transform, transform: {value: 1}}
- {id: gift, needs: [air], if: "'<b>' == 'x'", type: transform, transform: {value: 1}}
- {id: wrap, needs: [gift], type: transform, transform: {value: 1}}
- {id: post, elseOf: air, type: transform, transform: {value: 1}}`), `{}`))
	b.See("#timeline",
		`it needs "tier" to be silver, and it was gold`,
		`its condition was false: '<b>' == 'x'`,
		`it needs "gift", which was skipped`,
		`it is the else of "air", which was not skipped`)
	b.See("#unreached", "<b>By road</b>")
	Equal(t, b.Eval(`document.querySelectorAll("main b").length`), "0")
}

func TestBrowserLinksOnlyToAWorkflowThatIsNamedOutright(t *testing.T) {
	m, b := signedIn(t)
	b.Go(m.URL + "/workflows/" + m.Apply(`inputs: [{name: which}]
steps:
- {id: fixed, type: subworkflow, subworkflow: {workflow: payroll}}
- {id: chosen, type: subworkflow, subworkflow: {workflow: "{{ inputs.which }}"}}`))
	b.ClickOn(".tab[href$=graph]")
	for step, links := range map[string]int{"fixed": 1, "chosen": 0} {
		b.ClickOn("#node-" + step + " a")
		b.See("#panel", step)
		b.Count(".panel-body a", links)
	}
}
