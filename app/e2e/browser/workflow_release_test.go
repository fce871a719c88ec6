package browser

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp/kb"

	. "millrace/app/e2e/apptest"
)

// proposeQuote is a model's reply with the workflow "quote", whose result is a formula.
func proposeQuote(formula string) http.HandlerFunc {
	return WorkflowReply("quote", fmt.Sprintf(`triggers: {webhook: {enabled: true}}
  inputs: [{name: seats, type: number, default: 3}]
  steps: [{id: v, type: transform, transform: {value: "{{ %s }}"}}]`, formula))
}

func TestBrowserFromASentenceToProduction(t *testing.T) {
	m, b := signedIn(t)
	const discount = "inputs.seats * (8 if inputs.seats > 9 else 10)"
	model := NewPeer(t,
		proposeQuote("inputs.seats * 10"),
		proposeQuote("0"),
		proposeQuote("inputs.seats * 8"),
		proposeQuote(discount),
	)

	// Describing a workflow needs a model.
	b.Open(m.URL + "/workflows")
	b.Click("Describe a workflow")
	b.ExpectText("#ask-panel", "There is no model", "Add a model")
	m.Apply(ModelYAML("m", "openai", model.URL))
	b.Reload()

	// Accept the first proposal, run it, and save the run as a case.
	ask := func(wish, wantInProposal string) {
		t.Helper()
		b.Fill("wish", wish+kb.Enter)
		b.ExpectText("#proposal", wish, wantInProposal)
	}
	ask("Quote 10 a seat", "inputs.seats * 10")
	b.ExpectCount("graph-view .node-card", 2)
	b.CheckAccessibility("a proposal")
	b.Click("Accept")
	b.Click("Settings")
	b.Click("Create workflow")
	b.Click("Run")
	b.Click("Start run")
	b.Click("Save as a case")
	b.Type("name", "Three seats cost 30")
	b.Click("Save case")
	b.ExpectText("#matrix", "Three seats cost 30", "Not evaluated")

	// That case becomes the gate of prod.
	b.Open(m.URL + "/workflows/quote/releases")
	b.Select("#environment-prod select", "quote-cases")
	b.Click("Set the gate of prod")
	b.ExpectText("#environment-prod", "Version 1")

	release := func(version int, verdict, outcome string) {
		t.Helper()
		b.Click("Accept")
		b.Click("Save")
		b.Click(fmt.Sprint("Evaluate version ", version))
		b.ExpectText(fmt.Sprint("#version-", version), verdict)
		b.Click(fmt.Sprintf("Promote version %d to prod", version))
		b.ExpectText("main > .notice", outcome)
	}
	secret := m.NewWebhookSecret("quote")
	quoteForTenSeats := func() string {
		_, id := m.Deliver("quote", secret, `{"seats": 10}`)
		return m.WaitForResult(id)
	}

	// A discount for everybody fails the case, so prod keeps its price.
	b.Open(m.URL + "/workflows/quote/edit?ask=1")
	ask("Make it free", "{{ 0 }}")
	b.Click("Undo it")
	ask("Give a discount", "inputs.seats * 8")
	release(2, "Failed", "The gate of prod stopped version 2")
	Equal(t, quoteForTenSeats(), "100")
	b.Click("Failed")
	b.ExpectText("#remarks", "wanted: 30", "got: 24")
	b.CheckAccessibility("results")

	// A discount from ten seats passes, and goes live.
	b.Open(m.URL + "/workflows/quote/edit?ask=1")
	ask("Only from ten seats", discount)
	release(3, "Passed", "Version 3 is in prod")
	Equal(t, quoteForTenSeats(), "80")
}

func TestBrowserASavedCaseHasAShortForm(t *testing.T) {
	m, b := signedIn(t)
	const order = `{"id": 7, "lines": [{"a": 1, "b": 2}, {"a": 3, "b": 4}], "customer": {"name": "n", "city": "c"}}`
	peer := NewPeer(t, Reply(http.StatusOK, order))
	spec := fmt.Sprintf(`
steps:
  - {id: read, type: http, http: {url: %[1]q}, next: pay}
  - id: pay
    type: http
    http: {method: POST, url: %[1]q, body: {sum: 5, ref: "{{ run.id }}", at: "{{ now }}"}}`, peer.URL)
	m.RunAndSaveCase(m.Apply(WorkflowYAML("order", spec)))

	b.Open(m.URL + "/evaluations/order-cases")
	b.ExpectText("#gaps", "pay.body.ref", "The run's id")
	b.CheckAccessibility("what isn't compared")

	// The mocks are folded away until they are asked for.
	b.Click("Edit cases")
	b.ExpectText("#card-spec", "Mocks", "What must be sent")
	b.Expect("document.documentElement.scrollHeight < 2000")
	b.CheckAccessibility("a saved case")
	b.Click("Mocks")
	b.Expect(`[...document.querySelectorAll("#card-spec input")].some(e => e.value === "city" && e.checkVisibility())`)
}
