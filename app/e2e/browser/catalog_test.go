package browser

import (
	"strings"
	"testing"

	"millrace/app/api"
	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

func confirm(b *Browser, label string) {
	b.Click(label)
	b.Count("dialog[open]", 1)
	b.ClickOn("#confirm-yes")
}

func TestBrowserFillsTheCatalogByItsForms(t *testing.T) {
	m, b := signedIn(t)
	const key = "sk-typed-into-a-form"
	model := NewPeer(t, Completion("Hello.", "stop"))
	begin := func(path, label, title string) {
		b.Go(m.URL + path)
		b.Click("New " + label)
		b.Fill("set-metadata.title", title)
	}
	begin("/credentials", "API credential", "Local")
	b.Fill("set-spec.baseUrl", model.URL)
	b.Choose(`[id="set-spec.auth.type"]`, "bearer")
	b.Click("Create")
	b.See("#card-spec", "Give the token, key or password")
	b.Fill("set-spec.auth.secret", key)
	b.Fill("set-spec.baseUrl", "localhost")
	b.Click("Create")
	b.See("#card-spec", "must be an http or https address")
	b.Holds("set-spec.auth.secret", key)
	var drafted string
	if err := dbtest.Connect(t, m.Settings.DatabaseURL).QueryRow(t.Context(), `SELECT string_agg(state, '') FROM draft_states`).Scan(&drafted); err != nil ||
		strings.Contains(drafted+b.Eval("JSON.stringify(sessionStorage) + document.body.innerHTML"), key) {
		t.Errorf("the secret is kept in the clear: %v", err)
	}
	b.Fill("set-spec.baseUrl", model.URL)
	b.Click("Create")
	b.See("table", "Local", model.URL)

	begin("/models", "model", "Small")
	b.Choose(`[id="set-spec.provider"]`, "OpenAI")
	b.Fill("set-spec.model", "small-1")
	b.Choose(`[id="set-spec.apiCredential"]`, "local")
	b.Click("Create")
	b.See("table", "small-1")
	begin("/agents", "agent", "Greeter")
	b.Fill("set-spec.instruction", "Greet\npeople.")
	b.Click("Create")
	b.See("table", "Greeter")
	begin("/playbooks", "playbook", "Front desk")
	b.Click("Next")
	b.Click("Add node")
	b.ClickOn("#choice-agent")
	b.Choose("#set-ref", "greeter")
	b.Click("Create")
	b.See("table", "Front desk")

	Contains(t, m.RunForResult(m.Apply("steps: [{id: a, type: agent, agent: {playbook: front-desk, prompt: Hi}}]"), `{}`), "Hello.")
	asked := model.Next()
	Contains(t, asked.Text+asked.Header.Get("Authorization"), `Greet\npeople.`, key)

	b.Go(m.URL + "/credentials/local")
	b.See("main", "Used by", "Small")
	confirm(b, "Delete")
	b.See(".notice", "can't be deleted while it is used by")
	b.Go(m.URL + "/models/small")
	confirm(b, "Delete")
	b.See("main", "Deleted small", "No models yet")
}

func TestBrowserHistoryAndLifecycle(t *testing.T) {
	m, b := signedIn(t)
	for _, answer := range []string{"yes", "no"} {
		m.Applyf("kind: AgenticWorkflow\nmetadata: {name: oracle, title: Oracle}\nspec: {steps: [{id: v, type: transform, transform: {value: say %s}}]}", answer)
	}
	b.Go(m.URL + "/workflows/oracle")
	b.Click("Version 2")
	b.See("#diff [data-tone=bad]", "say yes")
	b.See("#diff [data-tone=good]", "say no")
	b.Click("Version 1")
	confirm(b, "Roll back")
	b.See(".notice", "Version 1 is back, as version 3")
	Equal(t, m.RunForResult("oracle", `{}`), `"say yes"`)

	b.Click("More")
	b.Click("Disable")
	b.See("main header", "Disabled")
	b.Click("More")
	b.Click("Duplicate")
	b.See("h1", "Oracle (copy)")
	b.Click("More")
	confirm(b, "Archive")
	b.See("main header", "Archived")
	b.Go(m.URL + "/workflows")
	b.Count("tbody tr", 1)
	b.Type("q", "copy")
	b.See("main", "Nothing matches")
	b.Choose("[name=archived]", "Archived")
	b.Click("Oracle (copy)")
	b.Click("Restore")
	b.Click("Enable")
	b.Wait(`document.querySelector("h1").parentNode.innerText === "Oracle (copy)"`)
	Equal(t, Must[api.Resource](m.Client, "GET", "/workflows/oracle-copy", "").Enabled, true)
}

func TestBrowserASecretGoesOnlyToTheAddressThatWasSeen(t *testing.T) {
	m, b := signedIn(t)
	const credential = "kind: ApiCredential\nmetadata: {name: bank}\nspec: {baseUrl: 'https://%s.example.com', auth: {type: bearer, secret: old}}"
	m.Applyf(credential, "first")
	b.Go(m.URL + "/credentials/bank")
	b.Fill("set-spec.auth.secret", "new")
	m.Applyf(credential, "second")
	b.Click("Save")
	b.See("#form-notices", "changed after you opened it")
	b.Holds("set-spec.baseUrl", "https://second.example.com")
	b.Click("Save")
	b.See("main", "Saved bank")
}
