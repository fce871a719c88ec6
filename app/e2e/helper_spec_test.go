package e2e

import (
	"fmt"

	. "millrace/app/e2e/apptest"
)

// Steps that do little, for tests in which only the order matters.
const (
	passStep = `type: transform, transform: {value: 1}`
	failStep = `type: transform, transform: {value: "{{ 1 / 0 }}"}`
	trueStep = `type: condition, condition: {expression: "1 < 2"}`
)

// Lines to put in front of a spec.
const (
	noRetrySettings = "settings: {" + NoRetry + "}\n"
	webhookTrigger  = "triggers: {webhook: {enabled: true}}\n"
)

// childStep runs another workflow as a child.
func childStep(workflow string) string {
	return "type: subworkflow, subworkflow: {workflow: " + workflow + "}"
}

// oneStepSpec is a workflow whose only step has the id a.
func oneStepSpec(step string) string {
	return "steps: [{id: a, " + step + "}]"
}

// getSpec is HTTPSpec for a plain GET.
func getSpec(url string) string {
	return HTTPSpec(fmt.Sprintf("url: %q", url))
}

// promptSpec is one prompt step that says "Hello", and has the given fields in its block.
func promptSpec(retry, fields string) string {
	return oneStepSpec(fmt.Sprintf("type: prompt, %s, prompt: {prompt: Hello, %s}", retry, fields))
}

// toolSpec is one step that calls a tool with the given arguments.
func toolSpec(retry, tool, with string) string {
	return oneStepSpec(fmt.Sprintf("type: tool, %s, tool: {tool: %s, with: {%s}}", retry, tool, with))
}

// clerkYAML is the agent "clerk" with the given fields, and the workflow "desk", whose one step says "Go." to it.
func clerkYAML(agentFields, retry string) string {
	spec := fmt.Sprintf("steps: [{id: ask, type: agent, agent: {name: clerk, prompt: Go.}, %s}]", retry)
	return AgentYAML("clerk", agentFields) + WorkflowYAML("desk", spec)
}

// payToolYAML is the workflow "pay", for use as a tool. It posts its inputs to the peer, and gives the answer.
func payToolYAML(peer *Peer) string {
	return fmt.Sprintf(`
kind: AgenticWorkflow
metadata: {name: pay, description: Sends money.}
spec:
  inputs: [{name: to, required: true, description: Who gets it.}, {name: cents, type: number}]
  steps:
    - id: send
      type: http
      http: {method: POST, url: "%s/pay", body: {to: "{{ inputs.to }}", cents: "{{ inputs.cents }}"}}
  result: "{{ steps.send.output.body }}"
---
`, peer.URL)
}
