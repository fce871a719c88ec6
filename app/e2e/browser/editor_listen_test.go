package browser

import (
	"testing"

	. "millrace/app/e2e/apptest"
)

func TestBrowserListensForATestDelivery(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply(`
inputs: [{name: amount, type: number, from: data.amount, required: true}]
triggers: {webhook: {enabled: true, payload: true, auth: stripe}}
` + ConstantSpec(`"{{ inputs.amount * 2 }}"`))
	const secret = "whsec_0123456789abcdef"
	b.Open(m.URL + "/workflows/" + name + "/webhook")
	b.Fill("field-secret", secret)
	b.Click("Save secret")
	b.ExpectText("#curl", "Stripe-Signature")
	b.CheckAccessibility("the Webhook tab for Stripe")
	line := b.TextOf("#curl")

	b.Open(m.URL + "/workflows/" + name + "/edit?test=1")
	b.ClickOn("#listen-for-test")
	b.ExpectText("#listening", "Listening until")
	runInShell(t, "WEBHOOK_SECRET=wrong\n"+line)
	b.ExpectText("#listening", "A request was refused")
	b.CheckAccessibility("the editor while it listens")
	runInShell(t, "WEBHOOK_SECRET="+secret+"\n"+line)
	b.ExpectText("#test-delivery", "POST received", `"amount": 1`, "Start its run")
	b.ExpectValue("field-input.amount", "1")
	b.CheckAccessibility("the editor with a test delivery")
	Equal(t, len(m.Runs(name)), 0)

	b.ClickOn("#run-test")
	b.ExpectText("#drawer", "Completed")
	b.Click("Start its run")
	b.ExpectText("#test-delivery", "Open its run")
}
