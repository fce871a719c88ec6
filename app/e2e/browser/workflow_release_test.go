package browser

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestBrowserFromASentenceToProduction(t *testing.T) {
	m, b := Serve(t), NewBrowser(t)
	quote := func(formula string) http.HandlerFunc {
		return WorkflowReply("quote", "triggers: {webhook: {enabled: true}}\n  inputs: [{name: seats, type: number, default: 3}]\n  "+`steps: [{id: v, type: transform, transform: {value: "{{ `+formula+` }}"}}]`)
	}
	const discount = "inputs.seats * (8 if inputs.seats > 9 else 10)"
	model := NewPeer(t, quote("inputs.seats * 10"), quote("0"), quote("inputs.seats * 8"), quote(discount))
	b.SetUp(m.App.SetupURL)
	b.Go(m.URL + "/workflows")
	b.Click("Describe a workflow")
	b.See("#ask-panel", "There is no model", "Add a model")
	m.Apply(ModelYAML("m", "openai", model.URL))
	b.Do(chromedp.Reload())
	ask := func(wish, diff string) {
		t.Helper()
		b.Fill("wish", wish+kb.Enter)
		b.See("#proposal", wish, diff)
	}
	ask("Quote 10 a seat", "inputs.seats * 10")
	b.Count("graph-view .node-card", 2)
	b.Audit("a proposal")
	b.Click("Accept")
	b.Click("Settings")
	b.Click("Create workflow")
	b.Click("Run")
	b.Click("Start run")
	b.Click("Save as a case")
	b.Type("name", "Three seats cost 30")
	b.Click("Save case")
	b.See("#matrix", "Three seats cost 30", "Not evaluated")

	b.Go(m.URL + "/workflows/quote/releases")
	b.Choose("#environment-prod select", "quote-cases")
	b.Click("Set the gate of prod")
	b.See("#environment-prod", "Version 1")
	release := func(version int, verdict, outcome string) {
		t.Helper()
		b.Click("Accept")
		b.Click("Save")
		b.Click(fmt.Sprint("Evaluate version ", version))
		b.See(fmt.Sprint("#version-", version), verdict)
		b.Click(fmt.Sprintf("Promote version %d to prod", version))
		b.See("main > .notice", outcome)
	}
	secret := m.NewWebhookSecret("quote")
	tenSeats := func() string {
		_, id := m.Deliver("quote", secret, `{"seats": 10}`)
		return string(m.WaitForRun(id, run.Completed).Result)
	}
	b.Go(m.URL + "/workflows/quote/edit?ask=1")
	ask("Make it free", "{{ 0 }}")
	b.Click("Undo it")
	ask("Give a discount", "inputs.seats * 8")
	release(2, "Failed", "The gate of prod stopped version 2")
	Equal(t, tenSeats(), "100")
	b.Click("Failed")
	b.See("#remarks", "wanted: 30", "got: 24")
	b.Audit("results")

	b.Go(m.URL + "/workflows/quote/edit?ask=1")
	ask("Only from ten seats", discount)
	release(3, "Passed", "Version 3 is in prod")
	Equal(t, tenSeats(), "80")
}

func TestBrowserACloneIsChattedWith(t *testing.T) {
	m, b := Serve(t), NewBrowser(t)
	more, handbook := make(chan struct{}), NewPeer(t, Reply(200, "Leave is 28 days.", "Content-Type", "text/plain"))
	model := NewPeer(t, func(w http.ResponseWriter, r *http.Request) {
		EventStream(`{"choices": [{"delta": {"content": "You get "}}]}`)(w, r)
		<-more
		EventStream(`{"choices": [{"delta": {"content": "**28** days."}, "finish_reason": "stop"}]}`, "[DONE]")(w, r)
	}, ModelReply("Yes."))
	release := sync.OnceFunc(func() { close(more) })
	defer release()
	m.Apply(ModelYAML("m", "openai", model.URL))
	b.SetUp(m.App.SetupURL)
	b.Go(m.URL + "/gallery")
	b.ClickOn("#template-handbook-chat")
	b.See("#needs", "A default model", "You have it")
	b.Fill("field-input.handbook", handbook.URL)
	b.Click("Clone")
	b.Click("Enable")
	b.Click("Chat")
	b.Fill("message", "How much leave?"+kb.Enter)
	b.See("#messages .writing", "You get")
	release()
	b.See("#messages strong", "28")
	b.Fill("message", "From the start?"+kb.Enter)
	b.See("#messages", "How much leave?", "Yes.")
	model.Next()
	Contains(t, model.Next().Text, "assistant: You get **28** days.")
	b.Audit("a chat")
}
