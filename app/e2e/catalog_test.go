package e2e

import (
	"fmt"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func named(name, spec string) string {
	return "kind: AgenticWorkflow\nmetadata: {name: " + name + "}\nspec:\n  " + strings.ReplaceAll(spec, "\n", "\n  ") + "\n"
}

func TestVersionsFollowContentAndRunsKeepTheirs(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	apply := func(file string) int { return Must[api.Applied](m.Client, "POST", "/apply", file).Items[0].Version }
	first := named("flow", fmt.Sprintf(approvalStep, "onTimeout: reject, message: Go?"))
	Equal(t, apply(first), 1)
	Equal(t, apply("# a note\n"+named("flow", fmt.Sprintf(approvalStep, `message: "Go?", onTimeout: reject`))), 1)
	id := m.StartRun("flow", `{}`)
	approval := m.WaitForApprovals(id, 1)[0]

	Equal(t, apply(named("flow", fmt.Sprintf(constant, "new"))), 2)
	m.Decide(approval, true, "")
	old := m.WaitForRun(id, run.Completed)
	Equal(t, fmt.Sprint(old.Version, string(old.Result), m.RunForResult("flow", `{}`)), `1"went""new"`)

	Equal(t, apply(first), 3)
	history := Must[api.List[api.Revision]](m.Client, "GET", "/workflows/flow/versions", "").Items
	if len(history) != 3 || history[0].Hash != history[2].Hash || history[0].Hash == history[1].Hash {
		t.Errorf("history: %v", history)
	}
	byName := Must[api.Resource](m.Client, "GET", "/workflows/flow", "")
	Equal(t, Must[api.Resource](m.Client, "GET", "/workflows/"+byName.ID, "").Name, "flow")
}

func TestApplyIsAllOrNothing(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	good := named("good", fmt.Sprintf(constant, "1")) + "---\n"
	m.Refused(400, "POST", "/apply", good+named("bad", "start: v\nsteps: [{id: v, type: delay, delay: {secnds: 1}, next: w}]"), `"line":11`, `did you mean \"seconds\"`, "steps.0.next")
	m.Refused(400, "POST", "/apply", good+"kind: ApiCredential\nmetadata: {name: c}\nspec: {baseUrl: 'https://a.test', auth: {type: bearer}}", "auth.secret")
	m.Refused(400, "POST", "/apply", fmt.Sprintf(constant, "1"), "?name=")
	m.Refused(413, "POST", "/apply", good+strings.Repeat("#", 20<<20), "2 MiB")
	Equal(t, len(Must[api.List[api.Resource]](m.Client, "GET", "/workflows", "").Items), 0)

	applied := Must[api.Applied](m.Client, "POST", "/apply?name=early", "start: a\nsteps: [{id: a, type: agent, agent: {playbook: later, prompt: Hi}}]")
	Contains(t, fmt.Sprint(applied.Warnings), `no Playbook named "later"`)
}

func TestSavesAtOnceEachMakeAVersion(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	var saves []func() int
	for i := range 6 {
		saves = append(saves, post(m.Client, "/apply?name=busy", fmt.Sprintf(constant, fmt.Sprint(i))))
	}
	Equal(t, fmt.Sprint(race(saves...)), "[200 200 200 200 200 200]")
	Equal(t, Must[api.Resource](m.Client, "GET", "/workflows/busy", "").Version, 6)
}

func TestAnImportIsAlwaysNewAndNotEnabled(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	file := named("flow", fmt.Sprintf(constant, "1"))
	for _, c := range [][2]string{{"", "flow"}, {"", "flow-2"}, {"?name=other", "other"}} {
		got := Must[api.SavedWorkflow](m.Client, "POST", "/workflows/import"+c[0], file)
		Equal(t, fmt.Sprint(got.Name, " ", got.Version, got.Enabled), c[1]+" 1 false")
	}
	Equal(t, m.RunForResult("flow-2", `{}`), "1")
	m.Refused(400, "POST", "/workflows/import?name=No+Good", file, "lower-case")
}

func TestNoWorkflowTakesAnothersName(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	names := map[string]bool{}
	long := strings.Repeat("long ", 20)
	for _, title := range []string{"Отчёт 1", "Заказ 1", "注文", long + "a", long + "b"} {
		file := "title: " + title + "\ntasks: {a: {uses: transform, value: 1}}"
		names[Must[api.Applied](m.Client, "POST", "/apply", file).Items[0].Name] = true
	}
	Equal(t, len(names), 5)

	Must[api.Applied](m.Client, "POST", "/apply", `{"id": "later", "name": "First", "steps": [{"id": "a", "type": "transform", "config": {"value": 1}}]}`)
	m.Refused(409, "POST", "/apply?name=later", fmt.Sprintf(constant, "2"), "first", "another name")
	Equal(t, m.RunForResult("later", `{}`), "1")
}
