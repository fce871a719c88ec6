package e2e

import (
	"testing"

	. "millrace/app/e2e/apptest"
)

func codeSpec(block string) string { return oneStepSpec("type: code, code: {" + block + "}") }

func TestACodeStepReshapesData(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	grouping := m.Apply(WorkflowYAML("grouping", `
inputs: [{name: note}]
steps:
  - {id: get, type: transform, transform: {value: [{c: a, id: 9007199254740993}, {c: b, id: 2}]}, next: group}
  - id: group
    type: code
    code:
      with: {rows: "{{ steps.get.output }}", note: "{{ inputs.note }}"}
      source: return [Object.groupBy(rows, r => r.c).a, note, "{{ inputs.note }}"]`))
	Equal(t, m.RunForResult(grouping, `{"note": "'; throw 1; '"}`),
		`[[{"c":"a","id":9007199254740993}],"'; throw 1; '","{{ inputs.note }}"]`)

	failing := m.Apply(codeSpec(`source: "console.log('so', 'far')\nthrow new Error('no rye')"`))
	r := m.RunToFailure(failing, `{}`, "line 2: Error: no rye")
	Equal(t, r.Steps[0].Attempts, 1)
	Equal(t, m.Count(`select count(*) from attempts where log = $1`, "so far\n"), 1)

	m.ApplyRefused(codeSpec(`source: "let a\nlet b = ;"`), "code.source", "line 2: SyntaxError")
	m.ApplyRefused(codeSpec(`source: return 1, with: {a-b: 1, class: 2}`), "with.a-b", "with.class")
	m.ApplyRefused(codeSpec(`source: return k, with: {k: "{{ secret.KEY }}"}`), "only in what is sent outward")
}

func TestCodeIsAToolForStepsAndAgents(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	Equal(t, m.RunForResult(m.Apply(toolSpec(NoRetry, "code/run", `source: return a * 2, with: {a: "{{ 1 + 2 }}"}`)), `{}`), `6`)
	m.ApplyRefused(toolSpec(NoRetry, "code/run", `source: "return ("`), "with.source", "SyntaxError")
	m.ApplyRefused(toolSpec(NoRetry, "code/run", `source: return k, with: {k: "{{ secret.KEY }}"}`), "only in what is sent outward")

	model := NewPeer(t,
		ModelReply("", "code__run", `{"source": "console.log(6 * 7); return missing"}`),
		ModelReply("", "code__run", `{"source": "return n ** 2n", "with": {"n": 9007199254740993}}`),
		ModelReply("Done."))
	m.RunToCompletion(m.Apply(ModelYAML("m", "anthropic", model.URL)+clerkYAML("tools: [code/run]", NoRetry)), `{}`)
	model.Skip(1)
	Contains(t, model.Next().Text, "line 1: ReferenceError", `It logged:\n42`)
	Contains(t, model.Next().Text, "81129638414606699710187514626049")
}

func TestCodeCannotReadASensitiveValue(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.ApplyRefused(WorkflowYAML("masked", `
steps:
  - {id: make, type: code, code: {source: "return {token: 'abc'.repeat(9)}"}, sensitive: [token], next: step}
  - {id: step, type: code, code: {source: return t.length, with: {t: "{{ steps.make.output.token }}"}}, next: tool}
  - {id: tool, type: tool, tool: {tool: code/run, with: {source: return t.length, with: {t: "{{ steps.make.output.token }}"}}}}`),
		"steps.1.code.with.t", "steps.2.tool.", "is sensitive")
}
