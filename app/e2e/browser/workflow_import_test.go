package browser

import (
	"testing"

	. "millrace/app/e2e/apptest"
)

func TestBrowserImportsEachFormat(t *testing.T) {
	m, b := signedIn(t)
	// Each bad file names, on its second line, a step that doesn't exist.
	files := []struct{ name, good, bad, problemPath, workflow string }{
		{
			name:        "plain.yaml",
			good:        "steps:\n- {id: a, type: transform, transform: {value: 1}}",
			bad:         "steps:\n- {id: a, type: transform, transform: {value: 1}, next: <b>}",
			problemPath: "steps.0.next",
			workflow:    "plain",
		},
		{
			name: "greet.goagents.json",
			good: `{"name": "Greet", "steps": [{"id": "a", "type": "transform", "config": {"value": 1}}]}`,
			bad: `{"name": "Greet", "steps": [
				{"id": "a", "type": "transform", "config": {"value": 1}, "depends_on": ["b"]}]}`,
			problemPath: "steps.0.depends_on",
			workflow:    "greet",
		},
		{
			name:        "sum.yaml",
			good:        "tasks:\n  a: {uses: transform, value: 1}",
			bad:         "tasks:\n  a: {uses: transform, value: 1, else_of: b}",
			problemPath: "tasks.a.else_of",
			workflow:    "sum",
		},
	}
	for _, file := range files {
		b.Open(m.URL + "/workflows")
		chooseFile(t, b, file.name, file.bad)
		b.Click("Import as new")
		b.ExpectText(".notice", file.name+":2", file.problemPath)

		chooseFile(t, b, file.name, file.good)
		b.Click("Import as new")
		b.ExpectText("main", "Imported as "+file.workflow+".", "Disabled")
		Equal(t, m.RunForResult(file.workflow, `{}`), "1")
	}
	b.Click("Enable")
	expectHeadingWithoutBadge(b, "sum")
}

func TestBrowserOffersNoRunThatWouldBeRefused(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply(ConstantSpec("fine"))
	// The stored version becomes invalid. It gets another id, because the server has cached the old one.
	m.Exec(`UPDATE versions SET id = DEFAULT, spec = replace(spec, 'fine', '{{ broken')`)
	b.Open(m.URL + "/workflows")
	b.ExpectText("table", "Can't run")
	b.Click(name)
	b.ExpectText(".notice", "not valid in this version")
	Equal(t, b.Count("a[href$='/run']"), 0)
}

func TestBrowserExportsEachFormat(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply(`
tasks:
  a: {uses: transform, value: 1}
  b: {uses: transform, value: 2, needs: []}`)
	b.Open(m.URL + "/workflows/" + name)
	b.Click("More")
	for _, file := range []struct{ format, suffix, word string }{
		{"native", ".json", `"kind": "AgenticWorkflow"`},
		{"goagents", ".goagents.json", `"config"`},
		{"tasks", ".yaml", "agent-workflow/v1"},
	} {
		b.ExpectText(".menu-items", "Export as "+file.format)
		download := fetchLink(b, ".menu-item[href$="+file.format+"]")
		Contains(t, download, `attachment; filename="`+name+file.suffix+`"`, file.word)
	}

	// The tasks format has no way to write an approval's branch.
	b.Open(m.URL + "/workflows/" + m.Apply(ApprovalSpec("")))
	b.Click("More")
	b.Click("Export as tasks")
	b.ExpectText(".notice", "can't say all of this workflow", "steps.ask")
}
