package e2e

import (
	"strings"
	"testing"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestARetryOfAnAgentGoesOnFromItsTranscript(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	tools := NewPeer(t, OK, Hang, OK)
	model := NewPeer(t,
		ModelReply("", "crm__find", "{}"),
		Reply(529, "overloaded"),
		ModelReply("", "workflow__pay", `{"to": "north"}`),
		Reply(400, "not today"),
		ModelReply("Done."),
	)
	catalog := ModelYAML("m", "anthropic", model.URL) + payToolYAML(tools) + ServeTools(t, "crm", "", tools, "find")
	clerk := clerkYAML("tools: [crm/find, workflow/pay]", OneRetry)

	// The first run is cancelled while the payment hangs.
	first := m.StartRun(m.Apply(catalog+clerk), `{}`)
	tools.Skip(1)
	paymentKey := nextKey(tools)
	m.ForceCancel(first)
	Equal(t, m.WaitForRun(first, run.Cancelled).Usage.InputTokens, 200)

	// The second repeats the payment under the same key, and then the model refuses.
	second := m.WaitForFailure(m.Retry(first))
	Equal(t, nextKey(tools), paymentKey)

	// An edit reaches the model, and the tools that have run don't run again.
	m.Apply(strings.Replace(clerk, "Go.", "Go on.", 1))
	third := m.WaitForRun(m.Retry(second.ID), run.Completed)
	model.Skip(4)
	Contains(t, model.Next().Text, "Go on.", "call_0_0", "call_1_0")
	Equal(t, tools.Count(), 3)
	Equal(t, model.Count(), 5)
	Equal(t, third.Usage.InputTokens, 100)
}

func TestARetryAfterAnEditKeepsFinishedCallsAndDropsPendingOnes(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	held, release := HeldReply()
	tools := NewPeer(t, held)
	model := NewPeer(t,
		ModelReply("No JSON."),
		ModelReply("", "crm__find", "{}", "crm__pay", `{"to": "wrong"}`),
		ModelReply("{}"),
	)
	file := ModelYAML("m", "anthropic", model.URL) +
		ServeTools(t, "crm", "", tools, "find", "pay") +
		strings.Replace(clerkYAML("tools: [crm/*]", NoRetry), "Go.", "Go., outputSchema: {type: object}", 1)

	// The run is cancelled between its two calls.
	first := m.StartRun(m.Apply(file), `{}`)
	tools.Next()
	m.Cancel(first)
	release()
	m.WaitForRun(first, run.Cancelled)

	m.Apply(strings.Replace(file, "Go.", "Pay the right one.", 1))
	m.WaitForRun(m.Retry(first), run.Completed)
	model.Skip(2)
	Contains(t, model.Next().Text, "Pay the right one.", `{\"ok\":true}`, "the request has changed")
	Equal(t, tools.Count(), 1)
	Equal(t, model.Count(), 3)
}

func TestARetryAsksAnEditedAgentAgain(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	team := &Team{Server: m}
	front := team.AddAgent("front", "", ModelReply("", "transfer_to_back", "{}"), ModelReply("Myself."))
	team.AddAgent("back", "", Reply(400, "no"))
	name := team.ApplyPlaybook("{id: f, ref: front}, {id: b, ref: back}", "f>b", "")
	first := m.RunToFailure(name, `{}`, "400")

	// After an edit of the second agent, the first one's handoff stands.
	m.Apply(AgentYAML("back", "model: back, maxTurns: 3"))
	second := m.WaitForFailure(m.Retry(first.ID))
	Equal(t, front.Count(), 1)

	m.Apply(AgentYAML("front", "model: front, instruction: Answer yourself."))
	Contains(t, m.WaitForResult(m.Retry(second.ID)), `"text":"Myself."`)
}
