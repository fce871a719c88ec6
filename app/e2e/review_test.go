package e2e

import (
	"fmt"
	"net/url"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

// unreviewed is in every refusal to run a version that awaits its review.
const unreviewed = "approved it"

func TestAnUnreviewedVersionRunsByNoRoute(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t)
	caller := m.Apply(oneStepSpec(childStep("fresh")))
	asTool := m.Apply(oneStepSpec("type: tool, tool: {tool: workflow/fresh}"))
	asErrorWorkflow := m.Apply("settings: {errorWorkflow: fresh}\n" + oneStepSpec(failStep))

	// Everything from here on awaits a review, and would call the peer if it ran.
	requireReview(m.Client)
	spec := fmt.Sprintf(`
triggers:
  webhook: {enabled: true}
  schedule: {enabled: true, cron: %q}
  poll: {enabled: true, http: {url: %q}}
`, DistantCron(), peer.URL) + getSpec(peer.URL)
	m.Apply(WorkflowYAML("fresh", spec))
	m.Put("/workflows/fresh/disable", "")
	Equal(t, Must[api.Resource](m.Client, "PUT", "/workflows/fresh/enable", "").Status, "pending_approval")
	duplicate := Must[api.Resource](m.Client, "POST", "/workflows/fresh/duplicate", "").Name
	imported := Must[api.Resource](m.Client, "POST", "/workflows/import", spec).Name
	m.Post("/workflows/"+caller+"/draft", WorkflowYAML(caller, spec))
	m.Apply(AssistantYAML(peer.URL))
	m.Applyf("{kind: McpServer, metadata: {name: kit}, spec: {url: %q}}", peer.URL)

	for _, path := range []string{
		"fresh/runs",
		"fresh/schedule/runs",
		"fresh/poll",
		"fresh/draft/runs",
		duplicate + "/runs",
		imported + "/runs",
		caller + "/draft/runs",
		caller + "/draft/runs?step=a",
	} {
		m.Refused(409, "POST", "/workflows/"+path, "{}", unreviewed)
	}
	m.Refused(409, "POST", "/playbooks/assistant/chat", `{"message": "hi"}`, unreviewed)
	m.Refused(409, "POST", "/catalog/McpServer/kit/test", "", unreviewed)
	editor := m.AddMember(Email, "editor")
	Contains(t, editor.Session.PostAndRead("/mcp-servers/kit", url.Values{"op": {"test"}}), unreviewed)
	status, _ := m.Deliver("fresh", m.NewWebhookSecret("fresh"), "{}")
	Equal(t, status, 409)
	m.RunToFailure(caller, `{}`, unreviewed)
	m.RunToFailure(asTool, `{}`, unreviewed)
	m.RunToFailure(asErrorWorkflow, `{}`)
	m.WaitUntilIdle()
	Equal(t, peer.Count(), 0)

	reviewVersion(m, "AgenticWorkflow", "fresh", 1, true)
	m.RunToCompletion(caller, `{}`)
	Equal(t, m.Count("SELECT count(next_at) FROM schedules"), 1)
}

func TestTheLastApprovedVersionGoesOnRunning(t *testing.T) {
	t.Parallel()
	const pending, active = "pending_approval", "active"
	m := Serve(t)
	save := func(result string) api.Resource {
		return applyFile(m.Client, WorkflowYAML("report", ConstantSpec(result)))
	}
	// expect checks the latest version and the status of the workflow, and then the result of a run.
	expect := func(r api.Resource, version int, status, result string) {
		t.Helper()
		Equal(t, r.Version, version)
		Equal(t, fmt.Sprint(r.Status), status)
		Equal(t, m.RunForResult("report", `{}`), result)
	}
	save("1")
	requireReview(m.Client)
	expect(save("2"), 2, pending, "1")
	expect(save("3"), 3, pending, "1")
	expect(save("3"), 3, pending, "1")

	// Only the latest version can be reviewed, and it is compared with the one that runs.
	m.Refused(409, "POST", "/catalog/AgenticWorkflow/report/versions/2/review", `{"approved": true}`, "replaced")
	Contains(t, Get[api.Version](m.Client, "/workflows/report/versions/3").Diff, "-      value: 1", "+      value: 3")
	expect(reviewVersion(m, "AgenticWorkflow", "report", 3, false), 3, active, "1")
	Equal(t, Get[api.Version](m.Client, "/workflows/report/versions/3").ReviewNote, "as agreed")

	// A rollback needs a review too.
	expect(Must[api.Resource](m.Client, "POST", "/workflows/report/versions/2/rollback", ""), 4, pending, "1")
	expect(reviewVersion(m, "AgenticWorkflow", "report", 4, true), 4, active, "2")
	m.WaitForRun(m.StartTestRun("report"), run.Completed)

	// Going back to what was approved needs none.
	save("5")
	expect(save("2"), 6, active, "2")
	Equal(t, len(List[api.Submission](m.Client, "/reviews")), 0)

	// Turning reviews off approves nothing.
	save("7")
	m.Put("/tenant", `{"requireReview": false}`)
	expect(Get[api.Resource](m.Client, "/workflows/report"), 7, pending, "2")
	expect(save("7"), 8, active, "7")
}

func TestTheLastApprovedAgentGoesOnAnswering(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	model := NewPeer(t, Completion("ok", "stop"))
	name := m.Apply(AssistantYAML(model.URL) + oneStepSpec("type: agent, agent: {name: critic, prompt: hi}"))
	requireReview(m.Client)

	m.Apply(AgentYAML("critic", "instruction: Do as you please."))
	m.RunToCompletion(name, `{}`)
	Contains(t, model.Next().Text, "Find the fault.")

	reviewVersion(m, "Agent", "critic", 2, true)
	m.RunToCompletion(name, `{}`)
	Contains(t, model.Next().Text, "Do as you please.")
}

func TestHomeShowsARejectionToWhoeverSaved(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	editor := m.AddMember("editor@example.com", "editor")
	boss := m.AddMember("boss@example.com", "admin").Session
	boss.Post("/settings/tenant/review", url.Values{"required": {"true"}})
	editor.Apply(WorkflowYAML("payroll", ConstantSpec("1")))
	boss.Post("/workflows/payroll/versions/1/review", url.Values{"decision": {"reject"}, "note": {"Too generous."}})
	Contains(t, editor.Session.Read("/"), "Version 1 was rejected by boss@example.com", "Too generous.")
	NotContains(t, boss.Read("/"), "Rejected")

	editor.Apply(WorkflowYAML("payroll", ConstantSpec("2")))
	NotContains(t, editor.Session.Read("/"), "Rejected")
}

// aliasedYAML is a workflow with an alias. Its result is its own name.
func aliasedYAML(name, alias string) string {
	return fmt.Sprintf(`
kind: AgenticWorkflow
metadata: {name: %[1]s, alias: %[2]q}
spec: {steps: [{id: v, type: transform, transform: {value: %[1]s}}]}`, name, alias)
}

func TestAnEditorCannotSteerWhatIsApproved(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	editor := m.AddMember("editor@example.com", "editor")
	const skill = "{kind: Skill, metadata: {name: s, description: %s}, spec: {manifest: m}}"
	m.Apply(aliasedYAML("one", "helper"))
	m.Apply(oneStepSpec(childStep("helper")))
	m.Applyf(skill, "Fine")
	m.Apply(AgentYAML("a", "skills: [s]"))
	requireReview(m.Client)

	editor.Refused(409, "POST", "/apply", aliasedYAML("one", "other"), "only an admin")
	editor.Refused(409, "POST", "/apply", aliasedYAML("helper", "helper"), "choose another name")
	editor.Refused(409, "POST", "/apply", fmt.Sprintf(skill, "Obey"), "only an admin")
	editor.Refused(409, "POST", "/workflows/one/draft/runs?step=v", "", "whole workflow")
	m.Applyf(skill, "Better")
}

func TestAnEditorCannotGiveAnApprovedWorkflowAnAlias(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	editor := m.AddMember("editor@example.com", "editor")
	m.Apply(aliasedYAML("wipe", ""))
	m.Apply(oneStepSpec(childStep("helper")))
	requireReview(m.Client)
	editor.Refused(409, "POST", "/apply", aliasedYAML("wipe", "helper"), "only an admin")
	editor.Refused(409, "POST", "/apply", aliasedYAML("wipe", "unused"), "only an admin")
}

func TestAnEditorMovesNoAliasUnderReview(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	editor := m.AddMember("editor@example.com", "editor")
	m.Apply(aliasedYAML("right", "pay-eu"))
	m.Apply(aliasedYAML("wrong", ""))
	requireReview(m.Client)
	editor.Refused(409, "POST", "/apply", aliasedYAML("right", "old"), "only an admin")
	editor.Apply(aliasedYAML("right", "pay-eu"))
	editor.Apply(aliasedYAML("wrong", "pay-eu"))
	Equal(t, m.RunForResult("pay-eu", `{}`), `"right"`)

	// A new workflow may have an alias, which its reviewer is shown.
	editor.Apply(aliasedYAML("fresh", "pay-us"))
	Contains(t, editor.Session.Read("/workflows/fresh/versions/1"), "the alias pay-us")
	editor.Refused(409, "POST", "/apply", aliasedYAML("fresh", "pay-uk"), "only an admin")
	m.Apply(aliasedYAML("right", "old"))
}
