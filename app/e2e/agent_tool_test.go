package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

// asking is a workflow whose one step asks an agent with the given spec.
const asking = `%s
kind: Agent
metadata: {name: clerk}
spec: {%s}
---
kind: AgenticWorkflow
metadata: {name: desk}
spec: {steps: [{id: ask, type: agent, agent: {name: clerk, prompt: Go.}, %s}]}`

const noRetry, oneRetry = "retry: {maximumAttempts: 1}", "retry: {maximumAttempts: 2, initialIntervalSeconds: 0}"

func payWorkflow(peer *Peer) string {
	return `
kind: AgenticWorkflow
metadata: {name: pay, description: Sends money.}
spec:
  inputs: [{name: to, required: true, description: Who gets it.}, {name: cents, type: number}]
  steps: [{id: send, type: http, http: {method: POST, url: "` + peer.URL + `/pay", body: {to: "{{ inputs.to }}", cents: "{{ inputs.cents }}"}}}]
  result: "{{ steps.send.output.body }}"
---
`
}

func transcript(m *Server, id string) []api.Entry {
	return Must[api.Transcript](m.Client, "GET", "/runs/"+id+"/steps/1/transcript", "").Items
}

func inEachProtocol(t *testing.T, test func(t *testing.T, m *Server, provider string)) {
	t.Parallel()
	for _, provider := range Protocols {
		t.Run(provider, func(t *testing.T) { test(t, Serve(t), provider) })
	}
}

func TestEveryCallGetsOneResult(t *testing.T) {
	inEachProtocol(t, func(t *testing.T, m *Server, provider string) {
		long := "files.read." + strings.Repeat("x", 70)
		world := NewPeer(t, Reply(200, `{"id": 8202522731445525542}`), Reply(500, "no such row; you sent "+ToolKey), Reply(200, `{"paid": true}`))
		model := NewPeer(t, ModelReply("Looking.", "crm__find", `{"to": "a"}`, "crm__find", "", "crm__fnd", "{}", "crm__find", `{"to": 1}`, "crm__find", `{"to":`,
			"crm__hidden", "{}", "workflow__pay", `{"cents": 1}`, "workflow__pay", `{"to": "b", "cent": 1}`, "workflow__pay", `{"to": "b", "cents": 1.50}`), ModelReply("Done."))
		r := m.WaitForRun(m.StartRun(m.Applyf(asking, ModelYAML("m", provider, model.URL)+payWorkflow(world)+ServeTools(t, "crm", "tool_filter: [find, a.b, a_b, "+long+"]", world, "find", "hidden", "a.b", "a_b", long),
			"tools: [crm/*, crm/find, workflow/pay]", noRetry), `{}`), run.Completed)

		first := model.Next().Text
		Contains(t, first, "Does "+long, "Does a.b", "Does a_b", "Sends money.", "Who gets it.", `"required":["to"]`)
		Equal(t, strings.Contains(first, "hidden"), false)
		Contains(t, model.Next().Text, "thought through", `{\"id\":8202522731445525542}`, "no such row; you sent [secret]", `did you mean \"crm__find\"`,
			"to: got number, want string", "not JSON", `no tool \"crm__hidden\"`, "inputs.to: is required", `did you mean \"cents\"`, `{\"paid\":true}`)
		Equal(t, world.Next().Text+world.Next().Text+world.Next().Text, `{"to":"a"}{}{"to":"b","cents":1.50}`)
		Equal(t, [3]int{world.Count(), model.Count(), r.Steps[0].Attempts}, [3]int{3, 2, 1})
		Equal(t, r.Usage, api.Usage{InputTokens: 200, OutputTokens: 40, USD: 0.0012})
		Equal(t, m.GetRun(*transcript(m, r.ID)[1].Child).Parent != nil, true)
	})
}

func TestGatedCallsAreAllAskedAtOnceAndExactly(t *testing.T) {
	inEachProtocol(t, func(t *testing.T, m *Server, provider string) {
		world := NewPeer(t, OK)
		model := NewPeer(t, ModelReply("", "crm__find", "{}", "workflow__pay", `{"to": "north\u202e", "cents": 8202522731445525542}`, "workflow__pay", `{"to": "south"}`, "bank__wipe", "{}"), ModelReply(""))
		id := m.StartRun(m.Applyf(asking, ModelYAML("m", provider, model.URL)+payWorkflow(world)+ServeTools(t, "crm", "", world, "find")+ServeTools(t, "bank", "require_confirmation: true", world, "wipe"),
			"tools: [crm/find, workflow/pay, bank/*], confirm: [workflow/*]", noRetry), `{}`)
		open := m.WaitForApprovals(id, 3)
		Equal(t, m.GetRun(id).Status, run.Waiting)
		// The step keeps the definitions that it began with.
		m.Applyf(asking, "", "instruction: Changed.", noRetry)
		for _, a := range open {
			Equal(t, world.Count(), 0)
			if strings.Contains(a.Message, "north") {
				Equal(t, a.Message, "clerk wants to call workflow/pay with:\n{\n  \"to\": \"north\\u202e\",\n  \"cents\": 8202522731445525542\n}")
			}
			m.Decide(a, strings.Contains(a.Message, "north"), "Not this one.")
		}
		Contains(t, string(m.WaitForRun(id, run.Completed).Result), `"text":""`)
		Equal(t, world.Next().URL.Path+world.Next().Text, "/find{\"to\":\"north\u202e\",\"cents\":8202522731445525542}")
		model.Next()
		last := model.Next().Text
		Equal(t, [4]int{world.Count(), model.Count(), strings.Count(last, "Their note: Not this one."), strings.Count(last, "Changed.")}, [4]int{2, 2, 2, 0})
	})
}

func TestASlipInConfirmGuardsNothingAndIsRefused(t *testing.T) {
	t.Parallel()
	m, world, model := Serve(t), NewPeer(t), NewPeer(t, ModelReply("", "crm__delete", "{}"))
	catalog := ModelYAML("m", "openai", model.URL) + ServeTools(t, "crm", "", world, "delete")
	m.Refused(400, "POST", "/apply", fmt.Sprintf(asking, catalog, "tools: [crm/delete], confirm: [crm/delet]", noRetry), "would guard nothing")
	m.RunToFailure(m.Applyf(asking, catalog, "tools: [crm/*], confirm: [crm/delet]", noRetry), `{}`, `did you mean "crm/delete"`)
	Equal(t, model.Count()+world.Count(), 0)
}

func TestRetriesGoOnFromTheJournal(t *testing.T) {
	t.Parallel()
	m, world := Serve(t), NewPeer(t, OK, Hang, OK)
	overloaded, refused := Reply(529, "overloaded"), Reply(400, "not today")
	model := NewPeer(t, ModelReply("", "crm__find", "{}"), overloaded, ModelReply("", "workflow__pay", `{"to": "north"}`), refused, ModelReply("Done."))
	catalog := ModelYAML("m", "anthropic", model.URL) + payWorkflow(world) + ServeTools(t, "crm", "", world, "find")
	first := m.StartRun(m.Applyf(asking, catalog, "tools: [crm/find, workflow/pay]", oneRetry), `{}`)
	world.Next()
	key := world.Next().Header.Get("Idempotency-Key")
	Must[api.Run](m.Client, "POST", "/runs/"+first+"/cancel?force=true", "")
	Equal(t, m.WaitForRun(first, run.Cancelled).Usage.InputTokens, 200)

	second := m.WaitForRun(Must[api.Run](m.Client, "POST", "/runs/"+first+"/retry", "").ID, run.Failed)
	Equal(t, world.Next().Header.Get("Idempotency-Key"), key)

	// An edit reaches the model, and the tools that have run stay run.
	m.Apply(strings.Replace(fmt.Sprintf(asking, "", "tools: [crm/find, workflow/pay]", oneRetry), "Go.", "Go on.", 1))
	third := m.WaitForRun(Must[api.Run](m.Client, "POST", "/runs/"+second.ID+"/retry", "").ID, run.Completed)
	for range 4 {
		model.Next()
	}
	Contains(t, model.Next().Text, "Go on.", "call_0_0", "call_1_0")
	Equal(t, [3]int{world.Count(), model.Count(), int(third.Usage.InputTokens)}, [3]int{3, 5, 100})
}

func TestACancelStopsATurnAtItsNextCheckpoint(t *testing.T) {
	t.Parallel()
	held, release := HeldReply()
	m, world, model := Serve(t), NewPeer(t, held), NewPeer(t, ModelReply("", "crm__find", "{}", "crm__find", "{}"))
	id := m.StartRun(m.Applyf(asking, ModelYAML("m", "openai", model.URL)+ServeTools(t, "crm", "", world, "find"), "tools: [crm/find]", oneRetry), `{}`)
	world.Next()
	Must[api.Run](m.Client, "POST", "/runs/"+id+"/cancel", "")
	release()
	m.WaitForRun(id, run.Cancelled)
	Equal(t, [3]any{world.Count(), model.Count(), transcript(m, id)[0].Text}, [3]any{1, 1, `{"ok":true}`})
}

func TestAnOversizedResultIsCutForTheModelAndKeptWhole(t *testing.T) {
	t.Parallel()
	whole := strings.Repeat("é", 200_000) + "\x00the end"
	m, world, model := Serve(t), NewPeer(t, Reply(200, whole)), NewPeer(t, ModelReply("", "crm__dump", "{}"))
	r := m.RunToFailure(m.Applyf(asking, ModelYAML("m", "openai", model.URL)+ServeTools(t, "crm", "", world, "dump"), "tools: [crm/dump], maxTurns: 2", oneRetry), `{}`, "2 times", "maxTurns")
	model.Next()
	sent := model.Next().Text
	Contains(t, sent, "was cut here")
	Equal(t, [2]any{len(sent) < 70_000, model.Count()}, [2]any{true, 2})
	Equal(t, Must[api.EntryText](m.Client, "GET", "/runs/"+r.ID+"/steps/1/transcript/3", "").Text, strings.Replace(whole, "\x00", "\uFFFD", 1))
	m.Refused(404, "GET", "/runs/"+r.ID+"/steps/1/transcript/99", "", "no entry 99")
}

func TestSkillsAreLoadedOnDemand(t *testing.T) {
	t.Parallel()
	m, model := Serve(t), NewPeer(t, ModelReply("", "load_skill", `{"name": "tides"}`, "load_skill", `{"name": "tides", "ref": "neap.md"}`, "load_skill", `{"name": "tide"}`), ModelReply("Low."))
	const skill = "kind: Skill\nmetadata: {name: tides}\nspec: {manifest: %q, refs: {neap.md: Smallest at the quarters.}}\n---\n"
	m.Refused(400, "POST", "/apply", fmt.Sprintf(skill, "---\ndescription: a: b\n---\n"), "in quotes")
	m.RunForResult(m.Applyf(asking, ModelYAML("m", "openai", model.URL)+fmt.Sprintf(skill, "\uFEFF---\r\ndescription: >\r\n  When the sea\r\n  turns.\r\n---\r\nAsk the moon."), "skills: [tides]", noRetry), `{}`)
	first := model.Next().Text
	Contains(t, first, "tides: When the sea turns.")
	Equal(t, strings.Contains(first, "moon"), false)
	Contains(t, model.Next().Text, `Ask the moon.\n\nIts reference files: neap.md`, "Smallest at the quarters.", `did you mean \"tides\"`)
	m.Refused(http.StatusConflict, "DELETE", "/catalog/Skill/tides", "", "clerk")
}
