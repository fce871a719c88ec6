package e2e

import (
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestAMessageNeverOvertakesTheOneBefore(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	slow := m.Apply(ChatTrigger + `
steps: [{id: a, type: delay, delay: {seconds: 0.3}}]
result: "{{ trigger.history | map('content') | join('/') }}!"`)
	first := m.SendMessage(slow, "one", "")
	second := m.SendMessage(slow, "two", first)
	Equal(t, m.WaitForResult(second), `"one/!!"`)

	// If the answer before waits for a person, the next message is refused.
	asking := m.Apply(ChatTrigger + oneStepSpec(ApprovalStep))
	first = m.SendMessage(asking, "one", "")
	next := `{"inputs": {"message": "two"}, "after": "` + first + `"}`
	m.Refused(409, "POST", "/workflows/"+asking+"/chat", next, "not been answered")
	Equal(t, len(m.Runs(asking)), 1)
}

func TestAChatRemembersItsEarlierMessages(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	model := NewPeer(t, ModelReply("Oslo"), ModelReply("Bergen"))
	name := m.Apply(ModelYAML("m", "openai", model.URL) + `
triggers: {chat: {enabled: true}}
inputs: [{name: tone, default: plain}, {name: message}]
steps:
  - id: a
    type: agent
    agent:
      prompt: "{{ inputs.message }}"
      system: "{{ trigger.history | map('content') | join('/') }}"
      shareSession: true`)
	say := func(text, after string) string {
		return m.WaitForRun(m.SendMessage(name, text, after), run.Completed).ID
	}

	first := say("A city?", "")
	say("Another?", first)
	model.Skip(1)
	Contains(t, model.Next().Text, "A city?/Oslo", `{"role":"user","content":"A city?"}`)

	say("Anew", "")
	NotContains(t, model.Next().Text, "Oslo")

	path := "/workflows/" + name + "/chat"
	other := m.Apply(ConstantSpec("1"))
	afterOther := `{"inputs": {"message": "x"}, "after": "` + m.StartRun(other, `{}`) + `"}`
	m.Refused(400, "POST", path, `{"inputs": {"message": " "}}`, "empty")
	m.Refused(400, "POST", path, afterOther, "no message of this chat")
	m.Refused(409, "POST", "/workflows/"+other+"/chat", `{}`, "triggers.chat")
}

func TestAChatWithAPlaybookRemembersAndAsksBeforeATool(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	tools := NewPeer(t)
	team := &Team{Server: m, YAML: ServeTools(t, "crm", "", tools, "wipe")}
	model := team.AddAgent("front", "tools: [crm/wipe]",
		ModelReply("Hello, north."),
		ModelReply("", "crm__wipe", "{}"),
		ModelReply("Left alone."),
	)
	team.ApplyPlaybook("{id: f, ref: front}", "", "")
	const path = "/playbooks/team/chat"

	first := Must[api.Run](m.Client, "POST", path, `{"message": "I am {{ north }}."}`).ID
	m.WaitForRun(first, run.Completed)
	second := Must[api.Run](m.Client, "POST", path, `{"message": "Wipe it.", "after": "`+first+`"}`).ID
	m.DecideNext(second, false)
	m.WaitForRun(second, run.Completed)

	model.Skip(1)
	Contains(t, model.Next().Text, "I am {{ north }}.", "Hello, north.", "Wipe it.")
	Equal(t, tools.Count(), 0)
	m.Refused(400, "POST", path, `{"message": " "}`, "empty")
}
