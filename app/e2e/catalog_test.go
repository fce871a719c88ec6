package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestVersionsFollowContentAndRunsKeepTheirs(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	original := WorkflowYAML("flow", ApprovalSpec("onTimeout: reject, message: Go?"))
	reformatted := "# a note\n" + WorkflowYAML("flow", ApprovalSpec(`message: "Go?", onTimeout: reject`))
	Equal(t, applyFile(m.Client, original).Version, 1)
	Equal(t, applyFile(m.Client, reformatted).Version, 1)

	// A run that is under way stays with the version that it began with.
	id := m.StartRun("flow", `{}`)
	approval := m.WaitForApproval(id)
	Equal(t, applyFile(m.Client, WorkflowYAML("flow", ConstantSpec("new"))).Version, 2)
	m.Decide(approval, true, "")
	old := m.WaitForRun(id, run.Completed)
	Equal(t, old.Version, 1)
	Equal(t, string(old.Result), `"went"`)
	Equal(t, m.RunForResult("flow", `{}`), `"new"`)

	Equal(t, applyFile(m.Client, original).Version, 3)
	versions := List[api.Revision](m.Client, "/workflows/flow/versions")
	Equal(t, len(versions), 3)
	Equal(t, versions[0].Hash, versions[2].Hash)
	NotEqual(t, versions[0].Hash, versions[1].Hash)

	byName := Get[api.Resource](m.Client, "/workflows/flow")
	Equal(t, Get[api.Resource](m.Client, "/workflows/"+byName.ID).Name, "flow")
}

func TestApplyIsAllOrNothing(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	good := WorkflowYAML("good", ConstantSpec("1"))
	badWorkflow := WorkflowYAML("bad", "start: v\nsteps: [{id: v, type: delay, delay: {secnds: 1}, next: w}]")
	const badCredential = "kind: ApiCredential\nmetadata: {name: c}\nspec: {baseUrl: 'https://a.test', auth: {type: bearer}}"
	m.Refused(400, "POST", "/apply", good+badWorkflow, `"line":11`, `did you mean \"seconds\"`, "steps.0.next")
	m.Refused(400, "POST", "/apply", good+badCredential, "auth.secret")
	m.Refused(400, "POST", "/apply", ConstantSpec("1"), "?name=")
	m.Refused(413, "POST", "/apply", good+strings.Repeat("#", 20<<20), "2 MiB")
	Equal(t, len(List[api.Resource](m.Client, "/workflows")), 0)

	// A reference to something that doesn't exist yet is only a warning.
	early := oneStepSpec("type: agent, agent: {playbook: later, prompt: Hi}")
	applied := Must[api.Applied](m.Client, "POST", "/apply?name=early", early)
	Contains(t, fmt.Sprint(applied.Warnings), `no Playbook named "later"`)
}

func TestConcurrentSavesEachMakeAVersion(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	var saves []func() int
	for i := range 6 {
		saves = append(saves, postCall(m.Client, "/apply?name=busy", ConstantSpec(strconv.Itoa(i))))
	}
	Equal(t, concurrently(saves...), "200 200 200 200 200 200")
	Equal(t, Get[api.Resource](m.Client, "/workflows/busy").Version, 6)
}

func TestRollbackArchiveAndDelete(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	saveInner := func(prompt string) {
		m.Apply(WorkflowYAML("inner", "steps: [{id: v, type: agent, agent: {name: critic, prompt: "+prompt+"}}]"))
	}
	m.Apply(AssistantYAML(NewPeer(t).URL))
	saveInner("one")
	saveInner("two")
	Contains(t, Get[api.Version](m.Client, "/workflows/inner/versions/2").Diff, "-      prompt: one", "+      prompt: two")
	m.Refused(404, "GET", "/workflows/inner/versions/99999999999", "", "Its latest is 2")
	Equal(t, Must[api.SavedWorkflow](m.Client, "POST", "/workflows/inner/versions/1/rollback", "").Version, 3)

	// What is in use can be neither archived nor deleted.
	outer := m.Apply(`
steps:
  - id: c
    type: subworkflow
    subworkflow: {inline: {steps: [{id: d, type: subworkflow, subworkflow: {workflow: inner}}]}}`)
	m.Refused(409, "PUT", "/workflows/inner/archive", "", outer)
	m.Delete("/catalog/Playbook/assistant")
	m.Refused(409, "DELETE", "/catalog/Agent/critic", "", "inner")
	m.Refused(409, "DELETE", "/catalog/AgenticWorkflow/inner", "", "Archive it")

	// An archived workflow doesn't run, and no longer counts as a user of anything.
	m.Put("/workflows/"+outer+"/archive", "")
	Equal(t, Must[api.Resource](m.Client, "PUT", "/workflows/inner/archive", "").Status, "archived")
	m.Refused(409, "POST", "/workflows/inner/runs", "{}", "is archived")
	m.Refused(409, "PUT", "/workflows/inner/enable", "", "is archived")
	Equal(t, len(List[api.Resource](m.Client, "/workflows?archived=true&q=INN")), 1)
	m.Delete("/catalog/Agent/critic")

	restored := Must[api.Resource](m.Client, "PUT", "/workflows/inner/restore", "")
	Equal(t, restored.Status, "active")
	Equal(t, restored.Enabled, false)
}
