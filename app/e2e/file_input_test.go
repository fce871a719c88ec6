package e2e

import (
	"net/http"
	"testing"

	. "millrace/app/e2e/apptest"
)

const fileInputYAML = `
kind: AgenticWorkflow
metadata: {name: inner}
spec:
  inputs: [{name: f, type: file, required: true}]
  triggers: {mcp: {enabled: true}}
  steps: [{id: name, type: transform, transform: {value: "{{ inputs.f.name }}"}}]
---
kind: AgenticWorkflow
metadata: {name: outer}
spec:
  inputs: [{name: f, type: any}]
  steps:
    - {id: call, type: subworkflow, subworkflow: {workflow: inner, inputs: {f: "{{ inputs.f }}"}}}
  result: "{{ steps.call.output.result }}"
---
kind: AgenticWorkflow
metadata: {name: ask}
spec:
  steps: [{id: ask, type: approval, approval: {fields: [{name: f, type: file}]}}]
  result: "{{ steps.ask.output.values.f.name }}"
`

func TestAFileInputTakesOnlyAStoredFileOfTheTenant(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.Apply(fileInputYAML)
	ours := m.Upload("scan.pdf", "ours")
	foreign := m.AddRivalTenant().Upload("scan.pdf", "theirs")
	resized := ours
	resized.Size++

	Equal(t, m.RunForResult("inner", m.FileInput(ours)), `"scan.pdf"`)
	Equal(t, m.RunForResult("outer", m.FileInput(ours)), `"scan.pdf"`)
	id := m.StartRun("ask", "{}")
	decide := "/approvals/" + m.WaitForApproval(id).ID
	for given, cause := range map[string]string{
		m.FileInput(foreign):               "is not stored here",
		m.FileInput(resized):               "is not that of the stored file",
		`{"f":"scan.pdf"}`:                 "must be a file",
		`{"f":{"file":"` + ours.ID + `"}}`: "must be a file",
	} {
		m.Refused(http.StatusBadRequest, http.MethodPost, "/workflows/inner/runs", `{"inputs":`+given+`}`, cause)
		m.RunToFailure("outer", given, cause)
		m.Refused(http.StatusBadRequest, http.MethodPost, decide, `{"approved":true,"values":`+given+`}`, cause)
	}
	m.Post(decide, `{"approved":true,"values":`+m.FileInput(ours)+`}`)
	Equal(t, m.WaitForResult(id), `"scan.pdf"`)

	id = m.StartRun("ask", "{}")
	m.Post("/approvals/"+m.WaitForApproval(id).ID, `{"approved":false,"values":`+m.FileInput(foreign)+`}`)
	m.WaitForEnd(id)
	NotContains(t, m.GetText("/runs/"+id), foreign.ID)
}
