package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/resource"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

// approvedPay is an approval followed by a payment. It takes the id of that step, the peer's address and the amount.
const approvedPay = `kind: AgenticWorkflow
metadata: {name: pay}
spec:
  steps:
  - {id: ask, type: approval, next: %[1]s}
  - {id: %[1]s, name: Pay, type: http, http: {method: POST, url: "%[2]s", headers: {X-Ref: one}, body: {to: shop, amount: %[3]d, currency: EUR}}}
`

func TestAMergedRenamePaysOnce(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, OK)
	m.Applyf(approvedPay, "pay", peer.URL, 5)
	Must[api.Draft](m.Client, "POST", "/workflows/pay/draft", fmt.Sprintf(approvedPay, "pay", peer.URL, 99))
	m.Applyf(approvedPay, "send", peer.URL, 5)
	Equal(t, Must[api.Draft](m.Client, "POST", "/workflows/pay/draft/merge", "").Overtaken, false)
	Must[api.SavedWorkflow](m.Client, "POST", "/workflows/pay/draft/save", "")

	id := m.StartRun("pay", `{}`)
	m.Decide(m.WaitForApprovals(id, 1)[0], true, "")
	Contains(t, Statuses(m.WaitForRun(id, run.Completed)), "send")
	Equal(t, peer.Next().Text, `{"to":"shop","amount":99,"currency":"EUR"}`)
	Equal(t, peer.Count(), 1)
}

func TestAClashIsChosenBeforeSaving(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, OK)
	const merge = "/workflows/pay/draft/merge"
	m.Applyf(approvedPay, "pay", peer.URL, 5)
	mine := Must[api.Draft](m.Client, "POST", "/workflows/pay/draft", fmt.Sprintf(approvedPay, "pay", peer.URL, 99))
	m.Apply("kind: AgenticWorkflow\nmetadata: {name: pay}\nspec: {steps: [{id: ask, type: approval}]}")

	asked := Must[api.Draft](m.Client, "POST", merge, "")
	Equal(t, string(asked.Document), string(mine.Document))
	Equal(t, len(asked.Clashes), 1)
	Contains(t, asked.Clashes[0].Mine, "Keep “Pay”, with amount: 99")
	Equal(t, asked.Clashes[0].Theirs, "Delete “Pay”")
	m.Refused(409, "POST", "/workflows/pay/draft/save", "", "choosing a side")
	choose := func(side string) string { return fmt.Sprintf(`{"choices": {%q: %q}}`, asked.Clashes[0].ID, side) }
	m.Refused(400, "POST", merge, choose("both"), "is no side of a clash")

	Equal(t, Must[api.Draft](m.Client, "POST", merge, choose("mine")).Overtaken, false)
	Must[api.SavedWorkflow](m.Client, "POST", "/workflows/pay/draft/save", "")
	id := m.StartRun("pay", `{}`)
	m.Decide(m.WaitForApprovals(id, 1)[0], false, "")
	m.WaitForRun(id, run.Completed)
	Equal(t, peer.Count(), 0)
}

func TestAnUploadedExportChangesItsOwnWorkflow(t *testing.T) {
	t.Parallel()
	const file = `{"id": "wf_7", "name": "Greet", "steps": [{"id": "a", "type": "transform", "config": {"value": "%s"}}]}`
	for _, format := range []string{"goagents", "tasks"} {
		m := Serve(t)
		apply := func(text string) api.Resource { return Must[api.Applied](m.Client, "POST", "/apply", text).Items[0] }
		export := func(name string) string {
			_, text := m.Call("GET", "/workflows/"+name+"/export?format="+format, "")
			return text
		}
		for _, value := range []string{"original", "copied"} {
			Must[any](m.Client, "POST", "/workflows/import", fmt.Sprintf(file, value))
		}
		Equal(t, apply(strings.Replace(export("greet-2"), "copied", "edited", 1)).Name, "greet-2")
		Equal(t, m.RunForResult("greet-2", `{}`)+m.RunForResult("greet", `{}`), `"edited""original"`)

		retitled := apply(strings.Replace(export("greet-2"), "Greet", "Welcome", 1))
		Equal(t, retitled.Name+" "+retitled.Title, "greet-2 Welcome")

		var document map[string]map[string]any
		_ = json.Unmarshal(Must[api.Draft](m.Client, "GET", "/workflows/greet/draft", "").Document, &document) // Its kind is no map.
		document["metadata"]["title"], document["metadata"]["tags"] = "Hello", []string{"kept"}
		edited, _ := json.Marshal(map[string]any{"kind": "AgenticWorkflow", "metadata": document["metadata"], "spec": document["spec"]})
		apply(string(edited))
		again := apply(export("greet"))
		Equal(t, fmt.Sprint(again.Name, again.Tags), "greet[kept]")
		Equal(t, len(Must[api.List[api.Resource]](m.Client, "GET", "/workflows", "").Items), 2)
	}
}

func TestAnUploadAsksWhenOnlyItsIDPointsToAWorkflow(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const file = `{"id": "wf_7", "name": "%s", "steps": [{"id": "a", "type": "transform", "config": {"value": 1}}]}`
	Must[any](m.Client, "POST", "/apply", fmt.Sprintf(file, "Greet"))
	m.Refused(409, "POST", "/apply", fmt.Sprintf(file, "Welcome"), "the id of the workflow greet", "Import as new")
	Equal(t, Must[api.Applied](m.Client, "POST", "/apply?name=greet", fmt.Sprintf(file, "Welcome")).Items[0].Title, "Welcome")
}

func TestATitleWithAccentsGivesAPlainName(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const file = "title: %s\ntasks: {a: {uses: transform, value: 1}}"
	named := func(title string) string {
		return Must[api.Applied](m.Client, "POST", "/apply", fmt.Sprintf(file, title)).Items[0].Name
	}
	Equal(t, named("Überweisung prüfen"), "uberweisung-prufen")
	Equal(t, named("Straße Łódź Ærø"), "strasse-lodz-aero")
	Equal(t, named("送金") == named("返金"), false)

	// A workflow that has the name with a digest is still the one that its file changes.
	stored := resource.DigestNameFrom("Café öffnen")
	Must[any](m.Client, "POST", "/apply?name="+stored, fmt.Sprintf(file, "Café öffnen"))
	Equal(t, named("Café öffnen"), stored)
}
