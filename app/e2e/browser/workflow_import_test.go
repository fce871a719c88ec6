package browser

import (
	"fmt"
	"testing"

	. "millrace/app/e2e/apptest"
)

func TestBrowserImportsEachFormat(t *testing.T) {
	m, b := signedIn(t)
	for _, file := range []struct{ name, good, bad, path, workflow string }{
		{
			"plain.yaml", "steps:\n- {id: a, type: transform, transform: {value: 1}}",
			"steps:\n- {id: a, type: transform, transform: {value: 1}, next: <b>}", "steps.0.next", "plain",
		},
		{
			"greet.goagents.json", `{"name": "Greet", "steps": [{"id": "a", "type": "transform", "config": {"value": 1}}]}`,
			"{\"name\": \"Greet\", \"steps\": [\n" + `{"id": "a", "type": "transform", "config": {"value": 1}, "depends_on": ["b"]}]}`, "steps.0.depends_on", "greet",
		},
		{
			"sum.yaml", "tasks:\n  a: {uses: transform, value: 1}",
			"tasks:\n  a: {uses: transform, value: 1, else_of: b}", "tasks.a.else_of", "sum",
		},
	} {
		b.Go(m.URL + "/workflows")
		choose(t, b, file.name, file.bad)
		b.Click("Import as new")
		b.See(".notice", file.name+":2", file.path)
		choose(t, b, file.name, file.good)
		b.Click("Import as new")
		b.See("main", "Imported as "+file.workflow+".", "Disabled")
		Equal(t, m.RunForResult(file.workflow, `{}`), "1")
	}
	b.Click("Enable")
	b.Wait(`document.querySelector("h1").parentNode.innerText === "sum"`)
}

func TestBrowserOffersNoRunThatWouldBeRefused(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply(ConstantSpec("fine"))
	// Another id, since the server has the version in its cache.
	m.Exec(`UPDATE versions SET id = DEFAULT, spec = replace(spec, 'fine', '{{ broken')`)
	b.Go(m.URL + "/workflows")
	b.See("table", "Can't run")
	b.Click(name)
	b.See(".notice", "not valid in this version")
	Equal(t, b.Eval(`document.querySelectorAll("a[href$='/run']").length`), "0")
}

func TestBrowserDownloads(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply("tasks: {a: {uses: transform, value: 1}, b: {uses: transform, value: 2, needs: []}}")
	b.Go(m.URL + "/workflows/" + name)
	b.Click("More")
	for _, file := range []struct{ format, suffix, word string }{
		{"native", ".json", `"kind": "AgenticWorkflow"`},
		{"goagents", ".goagents.json", `"config"`},
		{"tasks", ".yaml", "agent-workflow/v1"},
	} {
		b.See(".menu-items", "Export as "+file.format)
		Contains(t, follow(b, ".menu-item[href$="+file.format+"]"), `attachment; filename="`+name+file.suffix+`"`, file.word)
	}

	b.Go(m.URL + "/workflows/" + m.Apply(ApprovalSpec("")))
	b.Click("More")
	b.Click("Export as tasks")
	b.See(".notice", "can't say all of this workflow", "steps.ask")
}

// follow returns what a link would save, under its Content-Disposition.
func follow(b *Browser, link string) string {
	return b.Eval(fmt.Sprintf(`(() => {
		const request = new XMLHttpRequest();
		request.open("GET", document.querySelector(%q).href, false);
		request.send();
		return request.getResponseHeader("Content-Disposition") + request.responseText;
	})()`, link))
}
