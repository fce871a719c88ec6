package e2e

import (
	"os/exec"
	"strings"
	"testing"

	. "millrace/app/e2e/apptest"
)

func TestTheOfficialMCPClientCallsWorkflowsAsTools(t *testing.T) {
	t.Parallel()
	const mcpTrigger = "triggers: {mcp: {enabled: true}}\n"
	m := Serve(t)
	m.Apply(WorkflowYAML("double", mcpTrigger+`
description: Doubles it.
inputs: [{name: n, type: number, required: true}]
steps:
  - {id: rest, type: delay, delay: {seconds: 0.05}, next: large}
  - {id: large, type: condition, condition: {expression: 100 / inputs.n < 1}, ifTrue: ask}
  - {id: ask, type: approval, approval: {}}
result: "{{ inputs.n * 2 }}"`))

	// None of these three may be offered.
	m.Apply(WorkflowYAML("private", ConstantSpec("1")))
	m.Apply(WorkflowYAML("off", mcpTrigger+ConstantSpec("1")))
	m.Put("/workflows/off/disable", "")
	m.AddRivalTenant().Apply(WorkflowYAML("theirs", mcpTrigger+ConstantSpec("1")))

	// The script makes eight requests, and prints each answer on a line.
	sdk := NPMPath("@modelcontextprotocol/sdk")
	operator := m.AddMember(Email, "operator")
	out, err := exec.CommandContext(t.Context(), "node", "testdata/client.mjs", sdk, m.URL, operator.Token).CombinedOutput()
	answers := strings.Split(strings.TrimSpace(string(out)), "\n")
	if err != nil || len(answers) != 8 {
		t.Fatalf("%v: %s", err, out)
	}
	Equal(t, strings.Count(answers[0], "inputSchema"), 2) // The tools are double and getRun.
	Contains(t, answers[0], "Doubles it.", `"n":{"type":"number"}`, `"required":["n"]`)
	Contains(t, answers[1], `"result":8`)
	Contains(t, answers[2], `"isError":true`, "must be a number")
	Contains(t, answers[3], `"isError":true`, `"status":"failed"`)
	Contains(t, answers[4], `"status":"waiting"`, "getRun")
	Contains(t, answers[5], `"result":1000`)
	Contains(t, answers[6], `"isError":true`, "no such run")
	Contains(t, answers[7], "unknown tool")
	Equal(t, m.Runs("double")[0].Trigger, "mcp")
}
