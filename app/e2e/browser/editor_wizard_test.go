package browser

import (
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

// helpdesk has a model that drafts a reply, and an API that takes one at /replies alone.
func helpdesk(t *testing.T, m *Server) (model, desk *Peer) {
	model = NewPeer(t, Completion("We have refunded it.", "stop"))
	desk = NewPeer(t, func(w http.ResponseWriter, r *http.Request) {
		Reply(map[bool]int{true: 201, false: 404}[r.URL.Path == "/replies"], `{"path": "`+r.URL.Path+`"}`)(w, r)
	})
	m.Applyf(AssistantYAML(model.URL)+"kind: ApiCredential\nmetadata: {name: desk}\nspec: {baseUrl: %q, auth: {type: none}}", desk.URL)
	return model, desk
}

func spec(m *Server, workflow string) string {
	return string(Must[api.Resource](m.Client, "GET", "/workflows/"+workflow, "").Spec)
}

// name finishes the adding of a step whose type has been chosen.
func name(b *Browser, text, id string) {
	b.Focused("#set-name")
	b.Keys(text)
	b.Holds("rename-", id)
}

const triageSpec = `{"inputs":[{"name":"ticket","required":true}],"triggers":{"webhook":{"enabled":true}},"steps":[` +
	`{"id":"triage","type":"agent","name":"Triage","agent":{"playbook":"assistant","prompt":"Answer: {{ inputs.ticket }}"},"next":"review"},` +
	`{"id":"review","type":"approval","name":"Review","approval":{"message":"{{ steps.triage.output.text }}"},"ifTrue":"publish"},` +
	`{"id":"publish","type":"http","name":"Publish","http":{"method":"POST","apiCredential":"desk","url":"/replies","body":{"text":"{{ steps.triage.output.text }}"}}}]}`

func TestBrowserBuildsRunsAndFixesAWorkflow(t *testing.T) {
	m, b := signedIn(t)
	model, desk := helpdesk(t, m)
	b.Click("New workflow")
	b.Fill("set-metadata.title", "Ticket triage")
	b.Holds("set-metadata.name", "ticket-triage")
	b.Click("Settings")
	b.Click("Add input")
	b.Focused(`[id="set-spec.inputs.0.name"]`)
	b.Keys("ticket")
	b.Click("Required")
	b.Click("REST webhook")
	b.Click("Back")

	b.Click("Choose a step")
	b.Click("Playbook")
	name(b, "Triage", "triage")
	b.Choose(`[id="set-agent.playbook"]`, "assistant")
	b.Fill("set-agent.prompt", "Answer: ")
	b.Click("Insert data into Prompt")
	b.Click("ticket")
	b.Holds("set-agent.prompt", "Answer: {{ inputs.ticket }}")

	b.ClickOn("#node-triage [data-exit=next]")
	b.Click("HTTP request")
	name(b, "Publish", "publish")
	b.Hover(middleOf(b, "triage", "publish"))
	b.Click("Insert a step here")
	b.Keys("appro" + kb.Enter)
	name(b, "Review", "review")
	b.Click("Insert data into Message")
	b.Click("output.text")

	// A save that is refused loses nothing, and neither does going back or a reload in the middle of a word.
	b.Click("Next")
	b.Click("Create workflow")
	b.See("#wizard-notices", "Nothing was saved")
	b.See("#problems", "URL is required")
	b.Click("Publish")
	b.Focused(`[id="set-http.url"]`)
	b.Keys("/repl")
	b.Do(chromedp.Reload())
	b.Holds("set-http.url", "/repl")
	b.Click("Overview")
	b.Holds("set-metadata.title", "Ticket triage")
	b.Do(chromedp.Evaluate[chromedp.Void]("history.back()"))
	b.Choose(`[id="set-http.method"]`, "POST")
	b.Choose(`[id="set-http.apiCredential"]`, "desk")
	b.Choose(`[id="retype-http.body"]`, "Fields")
	b.Click("Add field")
	b.Focused(".member-key")
	b.Keys("text")
	b.Click("Insert data into Body 1")
	b.Click("output.text")
	b.Click("Next")
	b.Click("Create workflow")
	b.See(".notice", "Saved as version 1")

	b.Click("Run")
	b.Type("input.ticket", "Charged twice")
	b.Click("Start run")
	b.See(".approval", "We have refunded it.")
	b.Count("#node-triage[data-tone=completed], #node-review[data-tone=waiting], #node-publish.dimmed, .edge.taken", 5)
	b.Click("Approve")
	b.See("#timeline", "Attempt 1", "404", `path: "/repl"`)
	Equal(t, desk.Next().URL.Path, "/repl")

	b.Click("Fix the step")
	b.See("#panel", "We have refunded it.", "404")
	b.Fill("set-http.url", "/replies")
	b.Click("Save")
	b.See(".notice", "Saved as version 2")
	b.Click("Retry")
	b.See("#run-status", "Completed")
	Equal(t, desk.Next().Text, `{"text":"We have refunded it."}`)
	Contains(t, model.Next().Text, "Answer: Charged twice")
	Equal(t, model.Count(), 1)
	Equal(t, spec(m, "ticket-triage"), triageSpec)
}

func TestBrowserBuildsAWorkflowByKeyboardAlone(t *testing.T) {
	m, b := signedIn(t)
	_, desk := helpdesk(t, m)
	press := func(label string, held ...kb.Modifier) {
		t.Helper()
		b.TabTo(label, held...)
		b.Keys(kb.Enter)
	}
	add := func(search, title, id string) {
		t.Helper()
		b.Focused("#palette input")
		b.Keys(search + kb.Enter)
		name(b, title, id)
	}
	pick := func(search string) {
		t.Helper()
		b.Keys(" ", kb.ModifierCtrl)
		b.Focused("#picker input")
		b.Keys(search + kb.Enter)
		b.Wait(`document.activeElement.value?.endsWith("}}")`)
	}
	press("New workflow")
	b.Focused(`[id="set-metadata.title"]`)
	b.Keys("Ticket triage")
	press("Next")
	b.Focused("#first-step button")
	b.Keys(kb.Enter)
	add("playbook", "Triage", "triage")

	b.Keys(kb.Escape + kb.ArrowLeft)
	b.Focused(`[step="(start)"] a`)
	b.Keys(kb.Enter)
	b.Focused(`[id="append-spec.inputs"]`)
	b.Keys(kb.Enter)
	b.Focused(`[id="set-spec.inputs.0.name"]`)
	b.Keys("ticket")
	b.TabTo("Required")
	b.Keys(" ")
	b.Keys(kb.Escape + kb.ArrowRight + kb.Enter)
	b.Focused("#set-name")
	b.TabTo("Playbook")
	b.Keys("assistant")
	b.TabTo("Prompt")
	b.Keys("Answer: ")
	pick("ticket")

	b.Keys(kb.Escape + "a")
	add("approval", "Review", "review")
	b.TabTo("Message")
	pick("triage text")
	b.Keys(kb.Escape)
	press("Add a step after Review · approved")
	add("http", "Publish", "publish")
	for _, field := range [][2]string{{"Method", "POST"}, {"API credential", "desk"}, {"URL", "/replies"}, {"Type of Body", "F"}} {
		b.TabTo(field[0])
		b.Keys(field[1])
	}
	press("Add field")
	b.Focused(".member-key")
	b.Keys("text")
	b.TabTo("Body 1")
	pick("triage text")

	press("Next", kb.ModifierShift)
	b.TabTo("REST webhook")
	b.Keys(" ")
	b.Keys("s", kb.ModifierCtrl)
	b.See(".notice", "Saved as version 1")
	Equal(t, spec(m, "ticket-triage"), triageSpec)

	press("Run Ticket triage")
	b.See("h1", "Start a run")
	b.TabTo("ticket")
	b.Keys("Charged twice" + kb.Enter)
	b.See(".approval", "We have refunded it.")
	press("Approve")
	b.See("#run-status", "Completed")
	Equal(t, desk.Next().Text, `{"text":"We have refunded it."}`)
}
