package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/resource"
	. "millrace/app/e2e/apptest"
)

// tasksFile is a file in the tasks format, which takes its name from its title.
func tasksFile(title string) string {
	return "title: " + title + "\ntasks: {a: {uses: transform, value: 1}}"
}

// goagentsFile is a file in the goagents format, which has an id as well as a title.
func goagentsFile(id, title, result string) string {
	const format = `{"id": %q, "name": %q, "steps": [{"id": "a", "type": "transform", "config": {"value": %q}}]}`
	return fmt.Sprintf(format, id, title, result)
}

func TestAnImportIsAlwaysNewAndNotEnabled(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	file := WorkflowYAML("flow", ConstantSpec("1"))
	for _, test := range []struct{ query, wantName string }{
		{"", "flow"},
		{"", "flow-2"},
		{"?name=other", "other"},
	} {
		imported := Must[api.SavedWorkflow](m.Client, "POST", "/workflows/import"+test.query, file)
		Equal(t, imported.Name, test.wantName)
		Equal(t, imported.Version, 1)
		Equal(t, imported.Enabled, false)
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
		names[applyFile(m.Client, tasksFile(title)).Name] = true
	}
	Equal(t, len(names), 5)

	// The id in a file is a name too.
	applyFile(m.Client, goagentsFile("later", "First", "original"))
	m.Refused(409, "POST", "/apply?name=later", ConstantSpec("2"), "first", "another name")
	Equal(t, m.RunForResult("later", `{}`), `"original"`)
}

func TestATitleWithAccentsGivesAPlainName(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	nameFor := func(title string) string { return applyFile(m.Client, tasksFile(title)).Name }
	Equal(t, nameFor("Überweisung prüfen"), "uberweisung-prufen")
	Equal(t, nameFor("Straße Łódź Ærø"), "strasse-lodz-aero")
	NotEqual(t, nameFor("送金"), nameFor("返金"))

	// A workflow that has the name with a digest is still the one that its file changes.
	stored := resource.DigestNameFrom("Café öffnen")
	m.Post("/apply?name="+stored, tasksFile("Café öffnen"))
	Equal(t, nameFor("Café öffnen"), stored)
}

func TestAnUploadedExportChangesItsOwnWorkflow(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"goagents", "tasks"} {
		m := Serve(t)
		export := func(name string) string { return m.GetText("/workflows/" + name + "/export?format=" + format) }
		m.Post("/workflows/import", goagentsFile("wf_7", "Greet", "original"))
		m.Post("/workflows/import", goagentsFile("wf_7", "Greet", "copied"))

		edited := applyFile(m.Client, strings.Replace(export("greet-2"), "copied", "edited", 1))
		Equal(t, edited.Name, "greet-2")
		Equal(t, m.RunForResult("greet-2", `{}`), `"edited"`)
		Equal(t, m.RunForResult("greet", `{}`), `"original"`)

		retitled := applyFile(m.Client, strings.Replace(export("greet-2"), "Greet", "Welcome", 1))
		Equal(t, retitled.Name, "greet-2")
		Equal(t, retitled.Title, "Welcome")

		// After a change of title and tags on the server, its export still names it and keeps the tags.
		var document map[string]any
		NoError(t, json.Unmarshal(Get[api.Draft](m.Client, "/workflows/greet/draft").Document, &document))
		metadata := document["metadata"].(map[string]any)
		metadata["title"] = "Hello"
		metadata["tags"] = []string{"kept"}
		tagged, err := json.Marshal(document)
		NoError(t, err)
		applyFile(m.Client, string(tagged))

		again := applyFile(m.Client, export("greet"))
		Equal(t, again.Name, "greet")
		Equal(t, fmt.Sprint(again.Tags), "[kept]")
		Equal(t, len(List[api.Resource](m.Client, "/workflows")), 2)
	}
}

func TestAnUploadAsksWhenOnlyItsIDPointsToAWorkflow(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	applyFile(m.Client, goagentsFile("wf_7", "Greet", "hello"))
	retitled := goagentsFile("wf_7", "Welcome", "hello")
	m.Refused(409, "POST", "/apply", retitled, "the id of the workflow greet", "Import as new")
	Equal(t, Must[api.Applied](m.Client, "POST", "/apply?name=greet", retitled).Items[0].Title, "Welcome")
}
