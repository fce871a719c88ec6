package e2e

import (
	"net/url"
	"strings"
	"testing"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestTheFirstDecisionWins(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	id := m.StartRun(m.Apply(ApprovalSpec(`message: "Ship {{ run.workflow }}?\0"`)), `{}`)
	approval := m.WaitForApproval(id)
	Equal(t, approval.Message, "Ship "+approval.Workflow+"?\uFFFD")
	Equal(t, m.GetRun(id).Status, run.Waiting)

	path := "/approvals/" + approval.ID
	m.Refused(400, "POST", path, `{"note": "no decision"}`, "approved")
	m.Refused(400, "POST", path, `{"approved": true, "note": "`+strings.Repeat("x", 70_000)+`"}`, "64 KiB")

	approve := postCall(m.Client, path, `{"approved": true, "note": "<b>\u0000"}`)
	Equal(t, concurrently(approve, approve, approve, approve), "200 409 409 409")
	r := m.WaitForRun(id, run.Completed)
	Equal(t, string(r.Outputs), `{"ask":{"approved":true,"note":"<b>\u0000","actor":"admin token"},"go":"went"}`)
	Equal(t, len(m.OpenApprovals(id)), 0)
}

func TestAnApprovalTimesOut(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	approves := m.Apply(ApprovalSpec("timeoutSeconds: 0.05, onTimeout: approve"))
	Equal(t, m.RunForResult(approves, `{}`), `"went"`)

	rejects := m.Apply(ApprovalSpec("timeoutSeconds: 0.05, onTimeout: reject"))
	Contains(t, m.RunForResult(rejects, `{}`), `"approved":false`, `"reason":"timeout"`)

	plain := m.Apply(ApprovalSpec("timeoutSeconds: 0.05"))
	m.RunToFailure(plain, `{}`, "nobody decided")
}

func TestApproversNarrowWhoMayDecide(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	named := m.AddMember("named@example.com", "operator")
	operator := m.AddMember("other@example.com", "operator")
	editor := m.AddMember("editor@example.com", "editor")
	name := m.Apply("inputs: [{name: who, type: any}]\n" + ApprovalSpec(`approvers: ["{{ inputs.who }}"]`))

	for _, test := range []struct {
		who              string
		refused, allowed Client
	}{
		{who: `"Named@example.com"`, refused: m.Client, allowed: named.Client},
		{who: `["editor", "x@example.com"]`, refused: operator.Client, allowed: editor.Client},
		{who: `"editor"`, refused: named.Client, allowed: m.Client},
	} {
		id := m.StartRun(name, `{"who": `+test.who+`}`)
		approval := m.WaitForApproval(id)
		test.refused.Refused(403, "POST", "/approvals/"+approval.ID, `{"approved": true}`, "Only these")
		NotContains(t, operator.Session.Read("/runs/"+id), `value="approve"`)
		Equal(t, approveOnPage(operator.Session, approval), "403")

		test.allowed.Decide(approval, true, "")
		m.WaitForRun(id, run.Completed)
	}

	m.RunToFailure(name, `{}`, "comes to nobody")
	m.RunToFailure(name, `{"who": "a@example.com, b@example.com"}`, "one e-mail address")
	m.ApplyRefused(ApprovalSpec("approvers: [managers]"), "approvers.0", "operator, editor or admin")
}

func TestAnApproverEditsValuesButCannotDecideTheirOwnRun(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	starter := m.AddMember("starter@example.com", "operator")
	other := m.AddMember("other@example.com", "operator")
	const spec = `
steps:
  - id: ask
    type: approval
    approval: {%s, fields: [
      {name: text, required: true, default: "{{ 'dra' ~ 'ft' }}"},
      {name: n, type: number, default: "{{ 2 + 3 }}"},
      {name: why}]}`

	// The rule also holds for an approval in a child of the run.
	child := m.Applyf(spec, "allowSelf: false")
	id := starter.StartRun(m.Apply(oneStepSpec("type: tool, tool: {tool: workflow/"+child+"}")), `{}`)
	approval := m.WaitForApproval(id)
	path := "/approvals/" + approval.ID
	starter.Refused(403, "POST", path, `{"approved": true}`, "You started this run")
	Equal(t, approveOnPage(starter.Session, approval), "403")

	for values, want := range map[string]string{
		`{"txet": "a"}`: "did you mean",
		`{"text": ""}`:  "is required",
		`{"n": "1,5"}`:  "values.n",
		`[1]`:           "must be an object",
	} {
		other.Refused(400, "POST", path, `{"approved": true, "values": `+values+`}`, want)
	}
	invalid := url.Values{"decision": {"approve"}, "note": {"my note"}, "input.text": {"my edit"}, "input.n": {"many"}}
	Contains(t, other.Session.PostAndRead(path, invalid), "This must be a number", "my note", "my edit")

	other.Session.Post(path, url.Values{"decision": {"approve"}, "input.text": {"a\r\nb"}, "input.n": {"5"}, "input.why": {""}})
	Contains(t, m.WaitForResult(id), `"values":{"text":"a\nb","n":5}`)

	// An approval that is granted by its timeout has the defaults as its values.
	timesOut := m.Applyf(spec, "timeoutSeconds: 0.01, onTimeout: approve")
	Contains(t, m.RunForResult(timesOut, `{}`), `"reason":"timeout","values":{"text":"draft","n":5}`)
}

func TestTheFieldsOfAnApprovalAreChecked(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.ApplyRefused(ApprovalSpec("fields: [{name: n, type: number, default: x}, {name: n}]"), "must be a number", "already named")
	m.ApplyRefused(ApprovalSpec("onTimeout: approve, fields: [{name: n, required: true}]"), "approve without it")

	computed := m.Apply(ApprovalSpec(`fields: [{name: n, type: number, default: "{{ 'x' }}"}]`))
	m.RunToFailure(computed, `{}`, "fields.0.default", "must be a number")
}

func TestAnApprovalsValuesCanBeEmptiedAndNeverHoldUpARefusal(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(`
steps: [{id: a, type: approval, approval: {fields: [{name: n, type: number, default: 5}]}}]
result: "{{ steps.a.output.values }}"`)
	for decision, want := range map[string]string{
		`{"approved": true, "values": {"n": ""}}`:   `{}`,
		`{"approved": false, "values": {"n": "x"}}`: `{"n":5}`,
	} {
		id := m.StartRun(name, `{}`)
		m.Post("/approvals/"+m.WaitForApproval(id).ID, decision)
		Equal(t, m.WaitForResult(id), want)
	}
}

func TestARefusalKeepsItsValidValues(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	approval := m.Askf(m.Apply(QuestionSpec), `{}`)
	m.Post("/approvals/"+approval.ID, `{"approved": false, "values": {"amount": "lots", "to": "bank"}}`)
	Contains(t, m.WaitForResult(approval.Run), `"values":{"amount":10,"to":"bank"}`)
}
