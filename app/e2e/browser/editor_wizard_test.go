package browser

import (
	"bytes"
	"encoding/json"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	. "millrace/app/e2e/apptest"
)

// setUpHelpdesk saves the playbook "assistant", whose model drafts a reply, and the credential "desk",
// whose API accepts a reply only at /replies.
func setUpHelpdesk(m *Server) (model, desk *Peer) {
	m.T.Helper()
	model = NewPeer(m.T, Completion("We have refunded it.", "stop"))
	desk = NewPeer(m.T, func(w http.ResponseWriter, r *http.Request) {
		status := http.StatusNotFound
		if r.URL.Path == "/replies" {
			status = http.StatusCreated
		}
		Reply(status, `{"path": "`+r.URL.Path+`"}`)(w, r)
	})
	m.Applyf(AssistantYAML(model.URL)+`kind: ApiCredential
metadata: {name: desk}
spec: {baseUrl: %q, auth: {type: none}}`, desk.URL)
	return model, desk
}

// triageSpec is what both tests must build, key for key.
const triageSpec = `{
  "inputs": [{"name": "ticket", "required": true}],
  "triggers": {"webhook": {"enabled": true}},
  "steps": [
    {
      "id": "triage", "type": "agent", "name": "Triage",
      "agent": {"playbook": "assistant", "prompt": "Answer: {{ inputs.ticket }}"},
      "next": "review"
    },
    {
      "id": "review", "type": "approval", "name": "Review",
      "approval": {"message": "{{ steps.triage.output.text }}"},
      "ifTrue": "publish"
    },
    {
      "id": "publish", "type": "http", "name": "Publish",
      "http": {
        "method": "POST", "apiCredential": "desk", "url": "/replies",
        "body": {"text": "{{ steps.triage.output.text }}"}
      }
    }
  ]
}`

func expectTriageSpec(m *Server) {
	m.T.Helper()
	var want bytes.Buffer
	NoError(m.T, json.Compact(&want, []byte(triageSpec)))
	Equal(m.T, savedSpec(m, "ticket-triage"), want.String())
}

func TestBrowserBuildsRunsAndFixesAWorkflow(t *testing.T) {
	m, b := signedIn(t)
	model, desk := setUpHelpdesk(m)

	// Give the workflow a title, an input and a webhook.
	b.Click("New workflow")
	b.Fill("set-metadata.title", "Ticket triage")
	b.ExpectValue("set-metadata.name", "ticket-triage")
	b.Click("Settings")
	b.Click("Add input")
	b.ExpectFocus(`[id="set-spec.inputs.0.name"]`)
	b.Press("ticket")
	b.Click("Required")
	b.Click("REST webhook")
	b.Click("Back")

	// Add the first step.
	b.Click("Choose a step")
	b.Click("Playbook")
	nameNewStep(b, "Triage", "triage")
	b.Select(`[id="set-agent.playbook"]`, "assistant")
	b.Fill("set-agent.prompt", "Answer: ")
	b.Click("Insert data into Prompt")
	b.Click("ticket")
	b.ExpectValue("set-agent.prompt", "Answer: {{ inputs.ticket }}")

	// Add the last step, and insert an approval before it.
	b.ClickOn("#node-triage [data-exit=next]")
	b.Click("HTTP request")
	nameNewStep(b, "Publish", "publish")
	b.Hover(edgeCenter(b, "triage", "publish"))
	b.Click("Insert a step here")
	b.Press("appro" + kb.Enter)
	nameNewStep(b, "Review", "review")
	b.Click("Insert data into Message")
	b.Click("output.text")

	// A save that is refused loses nothing, and neither does going back or a reload in the middle of a word.
	b.Click("Next")
	b.Click("Create workflow")
	b.ExpectText("#wizard-notices", "Nothing was saved")
	b.ExpectText("#problems", "URL is required")
	b.Click("Publish")
	b.ExpectFocus(`[id="set-http.url"]`)
	b.Press("/repl")
	b.Reload()
	b.ExpectValue("set-http.url", "/repl")
	b.Click("Overview")
	b.ExpectValue("set-metadata.title", "Ticket triage")
	b.Do(chromedp.Evaluate[chromedp.Void]("history.back()"))

	b.Select(`[id="set-http.method"]`, "POST")
	b.Select(`[id="set-http.apiCredential"]`, "desk")
	b.Select(`[id="retype-http.body"]`, "Fields")
	b.Click("Add field")
	b.ExpectFocus(".member-key")
	b.Press("text")
	b.Click("Insert data into Body 1")
	b.Click("output.text")
	b.Click("Next")
	b.Click("Create workflow")
	b.ExpectText(".notice", "Saved as version 1")

	// The run fails, because the URL was left half typed.
	b.Click("Run")
	b.Type("input.ticket", "Charged twice")
	b.Click("Start run")
	b.ExpectText(".approval", "We have refunded it.")
	b.ExpectCount("#node-triage[data-tone=completed], #node-review[data-tone=waiting], #node-publish.dimmed, .edge.taken", 5)
	b.Click("Approve")
	b.ExpectText("#timeline", "Attempt 1", "404", `path: "/repl"`)
	Equal(t, desk.Next().URL.Path, "/repl")

	// After the fix, a retry goes on from the failed step, and doesn't ask the model again.
	b.Click("Fix the step")
	b.ExpectText("#panel", "We have refunded it.", "404")
	b.Fill("set-http.url", "/replies")
	b.Click("Save")
	b.ExpectText(".notice", "Saved as version 2")
	b.Click("Retry")
	b.ExpectText("#run-status", "Completed")
	Equal(t, desk.Next().Text, `{"text":"We have refunded it."}`)
	Contains(t, model.Next().Text, "Answer: Charged twice")
	Equal(t, model.Count(), 1)
	expectTriageSpec(m)
}

func TestBrowserBuildsAWorkflowByKeyboardAlone(t *testing.T) {
	m, b := signedIn(t)
	_, desk := setUpHelpdesk(m)
	activate := func(label string, modifiers ...kb.Modifier) {
		t.Helper()
		b.TabTo(label, modifiers...)
		b.Press(kb.Enter)
	}
	addStep := func(search, title, id string) {
		t.Helper()
		b.ExpectFocus("#palette input")
		b.Press(search + kb.Enter)
		nameNewStep(b, title, id)
	}
	insertData := func(search string) {
		t.Helper()
		b.Press(" ", kb.ModifierCtrl)
		b.ExpectFocus("#picker input")
		b.Press(search + kb.Enter)
		b.Expect(`document.activeElement.value?.endsWith("}}")`)
	}

	// Give the workflow a title and its first step.
	activate("New workflow")
	b.ExpectFocus(`[id="set-metadata.title"]`)
	b.Press("Ticket triage")
	activate("Next")
	b.ExpectFocus("#first-step button")
	b.Press(kb.Enter)
	addStep("playbook", "Triage", "triage")

	// Go left to the start node to add an input, and back to fill in the step.
	b.Press(kb.Escape + kb.ArrowLeft)
	b.ExpectFocus(`[step="(start)"] a`)
	b.Press(kb.Enter)
	b.ExpectFocus(`[id="append-spec.inputs"]`)
	b.Press(kb.Enter)
	b.ExpectFocus(`[id="set-spec.inputs.0.name"]`)
	b.Press("ticket")
	b.TabTo("Required")
	b.Press(" ")
	b.Press(kb.Escape + kb.ArrowRight + kb.Enter)
	b.ExpectFocus("#set-name")
	b.TabTo("Playbook")
	b.Press("assistant")
	b.TabTo("Prompt")
	b.Press("Answer: ")
	insertData("ticket")

	// Add the next step by its shortcut, and the last by a port.
	b.Press(kb.Escape + "a")
	addStep("approval", "Review", "review")
	b.TabTo("Message")
	insertData("triage text")
	b.Press(kb.Escape)
	activate("Add a step after Review · approved")
	addStep("http", "Publish", "publish")
	b.TabTo("Method")
	b.Press("POST")
	b.TabTo("API credential")
	b.Press("desk")
	b.TabTo("URL")
	b.Press("/replies")
	b.TabTo("Type of Body")
	b.Press("F") // This selects the type Fields.
	activate("Add field")
	b.ExpectFocus(".member-key")
	b.Press("text")
	b.TabTo("Body 1")
	insertData("triage text")

	// Go back to the bar, switch the webhook on, and save.
	activate("Next", kb.ModifierShift)
	b.TabTo("REST webhook")
	b.Press(" ")
	b.Press("s", kb.ModifierCtrl)
	b.ExpectText(".notice", "Saved as version 1")
	expectTriageSpec(m)

	activate("Run Ticket triage")
	b.ExpectText("h1", "Start a run")
	b.TabTo("ticket")
	b.Press("Charged twice" + kb.Enter)
	b.ExpectText(".approval", "We have refunded it.")
	activate("Approve")
	b.ExpectText("#run-status", "Completed")
	Equal(t, desk.Next().Text, `{"text":"We have refunded it."}`)
}
