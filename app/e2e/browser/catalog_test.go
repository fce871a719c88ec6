package browser

import (
	"testing"

	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

func TestBrowserFillsTheCatalogByItsForms(t *testing.T) {
	m, b := signedIn(t)
	const key = "sk-typed-into-a-form"
	model := NewPeer(t, Completion("Hello.", "stop"))
	startNew := func(path, label, title string) {
		b.Open(m.URL + path)
		b.Click("New " + label)
		b.Fill("set-metadata.title", title)
	}

	// The credential is refused twice, and keeps its secret meanwhile.
	startNew("/credentials", "API credential", "Local")
	b.Fill("set-spec.baseUrl", model.URL)
	b.Select(`[id="set-spec.auth.type"]`, "bearer")
	b.Click("Create")
	b.ExpectText("#card-spec", "Give the token, key or password")
	b.Fill("set-spec.auth.secret", key)
	b.Fill("set-spec.baseUrl", "localhost")
	b.Click("Create")
	b.ExpectText("#card-spec", "must be an http or https address")
	b.ExpectValue("set-spec.auth.secret", key)

	// Neither the server's draft nor the browser keeps the secret in the clear.
	var drafts string
	NoError(t, m.DB().QueryRow(t.Context(), "SELECT string_agg(state, '') FROM draft_states").Scan(&drafts))
	NotContains(t, drafts, key)
	NotContains(t, b.Eval("JSON.stringify(sessionStorage)"), key)
	NotContains(t, b.PageHTML(), key)

	b.Fill("set-spec.baseUrl", model.URL)
	b.Click("Create")
	b.ExpectText("table", "Local", model.URL)

	startNew("/models", "model", "Small")
	b.Select(`[id="set-spec.provider"]`, "OpenAI")
	b.Fill("set-spec.model", "small-1")
	b.Select(`[id="set-spec.apiCredential"]`, "local")
	b.Click("Create")
	b.ExpectText("table", "small-1")

	startNew("/agents", "agent", "Greeter")
	b.Fill("set-spec.instruction", "Greet\npeople.")
	b.Click("Create")
	b.ExpectText("table", "Greeter")

	startNew("/playbooks", "playbook", "Front desk")
	b.Click("Next")
	b.Click("Add node")
	b.ClickOn("#choice-agent")
	b.Select("#set-ref", "greeter")
	b.Click("Create")
	b.ExpectText("table", "Front desk")

	// A run of the playbook uses all four.
	name := m.Apply("steps: [{id: a, type: agent, agent: {playbook: front-desk, prompt: Hi}}]")
	Contains(t, m.RunForResult(name, `{}`), "Hello.")
	asked := model.Next()
	Contains(t, asked.Text, `Greet\npeople.`)
	Contains(t, asked.Header.Get("Authorization"), key)

	b.Open(m.URL + "/credentials/local")
	b.ExpectText("main", "Used by", "Small")
	b.ClickAndConfirm("Delete")
	b.ExpectText(".notice", "can't be deleted while it is used by")
	b.Open(m.URL + "/models/small")
	b.ClickAndConfirm("Delete")
	b.ExpectText("main", "Deleted small", "No models yet")
}

func TestBrowserHistoryAndLifecycle(t *testing.T) {
	m, b := signedIn(t)
	for _, answer := range []string{"yes", "no"} {
		m.Applyf(`
kind: AgenticWorkflow
metadata: {name: oracle, title: Oracle}
spec:
  steps: [{id: v, type: transform, transform: {value: say %s}}]`, answer)
	}

	// Compare two versions, and roll back.
	b.Open(m.URL + "/workflows/oracle")
	b.Click("Version 2")
	b.ExpectText("#diff [data-tone=bad]", "say yes")
	b.ExpectText("#diff [data-tone=good]", "say no")
	b.Click("Version 1")
	b.ClickAndConfirm("Roll back")
	b.ExpectText(".notice", "Version 1 is back, as version 3")
	Equal(t, m.RunForResult("oracle", `{}`), `"say yes"`)

	// Disable the workflow, and archive a copy of it.
	b.Click("More")
	b.Click("Disable")
	b.ExpectText("main header", "Disabled")
	b.Click("More")
	b.Click("Duplicate")
	b.ExpectText("h1", "Oracle (copy)")
	b.Click("More")
	b.ClickAndConfirm("Archive")
	b.ExpectText("main header", "Archived")

	// The copy is listed only among the archived, and can be restored from there.
	b.Open(m.URL + "/workflows")
	b.ExpectCount("tbody tr", 1)
	b.Type("q", "copy")
	b.ExpectText("main", "Nothing matches")
	b.Select("[name=archived]", "Archived")
	b.Click("Oracle (copy)")
	b.Click("Restore")
	b.Click("Enable")
	expectHeadingWithoutBadge(b, "Oracle (copy)")
	Equal(t, Get[api.Resource](m.Client, "/workflows/oracle-copy").Enabled, true)
}

func TestBrowserASecretGoesOnlyToTheAddressThatWasSeen(t *testing.T) {
	m, b := signedIn(t)
	const credential = `
kind: ApiCredential
metadata: {name: bank}
spec: {baseUrl: "https://%s.example.com", auth: {type: bearer, secret: old}}`
	m.Applyf(credential, "first")
	b.Open(m.URL + "/credentials/bank")
	b.Fill("set-spec.auth.secret", "new")

	// Somebody changes the address while the secret is being typed.
	m.Applyf(credential, "second")
	b.Click("Save")
	b.ExpectText("#form-notices", "changed after you opened it")
	b.ExpectValue("set-spec.baseUrl", "https://second.example.com")

	b.Click("Save")
	b.ExpectText("main", "Saved bank")
}
