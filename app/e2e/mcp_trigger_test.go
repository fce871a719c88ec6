package e2e

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestTheOfficialClientCallsWorkflowsAsTools(t *testing.T) {
	t.Parallel()
	m, offered := Serve(t), "triggers: {mcp: {enabled: true}}\n"
	m.Apply(named("double", offered+`description: Doubles it.
inputs: [{name: n, type: number, required: true}]
steps:
- {id: rest, type: delay, delay: {seconds: 0.05}, next: large}
- {id: large, type: condition, condition: {expression: 100 / inputs.n < 1}, ifTrue: ask}
- {id: ask, type: approval, approval: {}}
result: "{{ inputs.n * 2 }}"`))
	m.Applyf("%s\n---\n%s", named("private", fmt.Sprintf(constant, "1")), named("off", offered+fmt.Sprintf(constant, "1")))
	Must[any](m.Client, "PUT", "/workflows/off/disable", "")
	outsider(m).Apply(named("theirs", offered+fmt.Sprintf(constant, "1")))

	sdk, _ := filepath.Abs(NPMPath("@modelcontextprotocol/sdk"))
	out, err := exec.CommandContext(t.Context(), "node", "testdata/client.mjs", sdk, m.URL, invited(m, m.Client, Email, "operator").Client.Token).CombinedOutput()
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	if err != nil || len(lines) != 8 {
		t.Fatalf("%v: %s", err, out)
	}
	Equal(t, strings.Count(lines[0], "inputSchema"), 2)
	for i, words := range [][]string{
		{"Doubles it.", `"n":{"type":"number"}`, `"required":["n"]`}, {`"result":8`}, {`"isError":true`, "must be a number"}, {`"isError":true`, `"status":"failed"`},
		{`"status":"waiting"`, "getRun"}, {`"result":1000`}, {`"isError":true`, "no such run"}, {"unknown tool"},
	} {
		Contains(t, lines[i], words...)
	}
	Equal(t, m.Runs("double")[0].Trigger, "mcp")
}

func TestAChatRemembersItsEarlierMessages(t *testing.T) {
	t.Parallel()
	m, model := Serve(t), NewPeer(t, ModelReply("Oslo"), ModelReply("Bergen"))
	name := m.Apply(ModelYAML("m", "openai", model.URL) + `
triggers: {chat: {enabled: true}}
inputs: [{name: tone, default: plain}, {name: message}]
steps: [{id: a, type: agent, agent: {prompt: "{{ inputs.message }}", system: "{{ trigger.history | map('content') | join('/') }}", shareSession: true}}]`)
	say := func(text, after string) string {
		body, _ := json.Marshal(api.Message{Start: api.Start{Inputs: json.RawMessage(`{"message": "` + text + `"}`)}, After: after})
		return m.WaitForRun(Must[api.Run](m.Client, "POST", "/workflows/"+name+"/chat", string(body)).ID, run.Completed).ID
	}
	say("Another?", say("A city?", ""))
	model.Next()
	Contains(t, model.Next().Text, "A city?/Oslo", `{"role":"user","content":"A city?"}`)
	say("Anew", "")
	Equal(t, strings.Contains(model.Next().Text, "Oslo"), false)

	other := m.Applyf(constant, "1")
	m.Refused(400, "POST", "/workflows/"+name+"/chat", `{"inputs": {"message": " "}}`, "empty")
	m.Refused(400, "POST", "/workflows/"+name+"/chat", `{"inputs": {"message": "x"}, "after": "`+m.StartRun(other, `{}`)+`"}`, "no message of this chat")
	m.Refused(409, "POST", "/workflows/"+other+"/chat", `{}`, "triggers.chat")
}
