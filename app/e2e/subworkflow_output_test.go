package e2e

import (
	"fmt"
	"strings"
	"testing"

	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

// leafText is what the workflow "leaf" gives. It is large enough for a parent to refer to it.
var leafText = strings.Repeat("0123456789", 2000)

func leafYAML() string {
	return WorkflowYAML("leaf", oneStepSpec(fmt.Sprintf("type: transform, transform: {value: %q}", leafText)))
}

// storedCopies counts how often leafText is stored as an output or a result.
func storedCopies(m *Server) int {
	const sql = `SELECT sum(length(text) - length(replace(text, $1, '')))::integer / length($1) FROM (
		SELECT output FROM visits UNION ALL SELECT output FROM parts UNION ALL
		SELECT output FROM attempts UNION ALL SELECT result FROM runs) stored (text)`
	return m.Count(sql, leafText)
}

func TestAChildsOutputIsStoredOnceAndReadAtEveryLevel(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.Apply(leafYAML())
	below := "leaf"
	for level := range 4 {
		name := fmt.Sprint("level-", level)
		m.Apply(WorkflowYAML(name, oneStepSpec(childStep(below))))
		below = name
	}
	r := m.RunToCompletion(below, `{}`)
	Equal(t, storedCopies(m), 1)

	// Each level has the one below as its result, and among its outputs.
	Equal(t, strings.Count(string(r.Result), leafText), 16)
	Equal(t, strings.Count(m.GetText("/runs/"+r.ID), leafText), 32)
	Equal(t, string(Get[api.Work](m.Client, "/runs/"+r.ID+"/steps/1").Output), string(r.Result))
	Contains(t, m.AddMember("a@example.com", "admin").Session.Read("/runs/"+r.ID+"/steps/1"), leafText[:100])

	reader := m.Apply(oneStepSpec(childStep(below)) + `
result: "{{ steps.a.output.result.outputs.a.result.outputs.a.result | length }}"`)
	Equal(t, m.RunForResult(reader, `{}`), "20000")
}

func TestItemsRoundsAndToolsReferToTheirChildren(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.Apply(leafYAML())
	r := m.RunToCompletion(m.Applyf(`
steps:
  - {id: each, foreach: "{{ range(30) }}", next: again, %[1]s}
  - {id: again, loop: {until: "round == 2 and output.result == last.outputs.a"}, next: tool, %[1]s}
  - {id: tool, type: tool, tool: {tool: workflow/leaf}}
result:
  - "{{ steps.each.output | map('result') | join | length }}"
  - "{{ steps.again.output.outputs.a | length }}"
  - "{{ steps.tool.output | length }}"`, childStep("leaf")), `{}`)
	Equal(t, string(r.Result), "[600000,20000,20000]")
	Equal(t, storedCopies(m), 33)
	Contains(t, m.GetText("/runs/"+r.ID+"/steps/1?index=29"), leafText)
	Equal(t, strings.Count(m.GetText("/runs/"+r.ID), leafText), 63)
}

func TestLimitsCountWhatAnOutputRefersTo(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.Apply(WorkflowYAML("big", oneStepSpec(`type: transform, transform: {value: "{{ '' | center(5000000) }}"}`)))
	m.Apply(WorkflowYAML("above", oneStepSpec(childStep("big"))))
	m.RunToFailure(m.Apply(oneStepSpec(childStep("above"))), `{}`, "child run's outputs", "16 MiB")

	list := oneStepSpec("foreach: [1, 2], "+childStep("big")) + "\nresult: "
	Equal(t, m.RunForResult(m.Apply(list+`"{{ steps.a.output.1.result | length }}"`), `{}`), "5000000")
	m.RunToFailure(m.Apply(list+`"{{ steps.a.output | map('status') }}"`), `{}`, "can't be read as one list")
}

func TestARetryKeepsAChildsOutputWithoutItsSensitiveParts(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	login := NewPeer(t, Reply(200, fmt.Sprintf(`{"token": %q, "text": %q}`, sessionToken, leafText)))
	service := NewPeer(t, Reply(400, "{}"), OK)
	m.Apply(WorkflowYAML("login", oneStepSpec(fmt.Sprintf("type: http, http: {url: %q}, sensitive: [body.token]", login.URL))))
	m.Apply(WorkflowYAML("broken", fmt.Sprintf("steps: [{id: a, next: b, %s}, {id: b, %s}]", childStep("login"), failStep)))
	failed := m.RunToFailure(m.Applyf(`
steps:
  - {id: in, next: forgiven, %s}
  - {id: forgiven, continueOnError: true, next: use, %s}
  - {id: use, type: http, http: {url: %q}}
result:
  - "{{ steps.in.output.result.body.token }}"
  - "{{ steps.in.output.outputs.a.body.token }}"
  - "{{ steps.forgiven.output.outputs.a.result.body.text | length }}"
  - "{{ steps.forgiven.output.error | length > 0 }}"`, childStep("login"), childStep("broken"), service.URL), `{}`)

	retry := m.Retry(failed.ID)
	Equal(t, m.WaitForResult(retry), `["[secret]","[secret]",20000,true]`)
	Equal(t, login.Count(), 2)
	Equal(t, storedCopies(m), 2)
	for _, path := range []string{retry, retry + "/steps/1", failed.ID + "/steps/2"} {
		text := m.GetText("/runs/" + path)
		Contains(t, text, leafText)
		NotContains(t, text, "sealed", sessionToken)
	}
}

func TestASavedCaseOutlastsTheChildrenOfItsRun(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.Apply(leafYAML())
	m.Apply(WorkflowYAML("top", fmt.Sprintf(`
steps:
  - {id: one, next: each, %[1]s}
  - {id: each, foreach: [1, 2], %[1]s}
result: "{{ (steps.one.output.result + steps.each.output.1.outputs.a) | length }}"`, childStep("leaf"))))
	m.RunAndSaveCase("top")
	m.Exec("DELETE FROM visits")
	expectVerdicts(t, m.Evaluate("top-cases", 1), "passed")
}
