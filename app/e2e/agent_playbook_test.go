package e2e

import (
	"net/http"
	"testing"

	. "millrace/app/e2e/apptest"
)

func TestAnAgentHandsOffIfItsModelSaysSo(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	team := &Team{Server: m}
	front := team.AddAgent("front", "",
		ModelReply("Billing knows.", "transfer_to_Money_desk", "", "transfer_to_tech", "{}"),
		ModelReply("I can say myself."),
	)
	billing := team.AddAgent("billing", "runtime_name: Money desk", ModelReply("Refunded."))
	tech := team.AddAgent("tech", "instruction: Mend routers.")
	const nodes = "{id: f, ref: front}, {id: b, ref: billing, description: Charges and refunds}, {id: t, ref: tech}"
	name := team.ApplyPlaybook(nodes, "f>b f>t", "")

	// Of two handoffs in one reply, the first counts.
	r := m.RunToCompletion(name, `{}`)
	Contains(t, string(r.Result), `"text":"Refunded.","agent":"Money desk"`)
	Contains(t, front.Next().Text, "Charges and refunds", "Mend routers.")
	Contains(t, billing.Next().Text, "Begin.", "Billing knows.")
	entries := transcript(m, r.ID)
	Equal(t, entries[1].Failed, true)
	Equal(t, *entries[2].Handoff, "b")

	Contains(t, m.RunForResult(name, `{}`), `"text":"I can say myself.","agent":"front"`)
	Equal(t, tech.Count(), 0)
}

func TestParallelAgentsWorkApartAndWaitForApprovalTogether(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	tools := NewPeer(t)
	team := &Team{Server: m, YAML: ServeTools(t, "crm", "require_confirmation: true", tools, "find")}

	// Neither model answers before the other has been asked, so the two must run at the same time.
	meet := make(chan struct{})
	callTool := ModelReply("", "crm__find", "{}")
	leftCalls := func(w http.ResponseWriter, r *http.Request) {
		meet <- struct{}{}
		callTool(w, r)
	}
	rightCalls := func(w http.ResponseWriter, r *http.Request) {
		<-meet
		callTool(w, r)
	}
	team.AddAgent("plan", "output_key: plan", ModelReply("Two {ways}."))
	left := team.AddAgent("left", "output_key: l, tools: [crm/find], instruction: 'Do {plan} {r?}'", leftCalls, ModelReply("West."))
	right := team.AddAgent("right", "output_key: r, tools: [crm/find]", rightCalls, ModelReply("East."))
	sum := team.AddAgent("sum", `instruction: 'Join {l} {r}{none?} as {"a": 1}, {{l}} or ${l}'`, ModelReply("Both."))
	const nodes = `
  {id: s, type: sequential}, {id: z, ref: sum}, {id: p, type: parallel},
  {id: a, ref: plan}, {id: l, ref: left}, {id: r, ref: right}`

	id := m.StartRun(team.ApplyPlaybook(nodes, "s>a s>p s>z p>l p>r", ""), `{}`)
	for _, approval := range m.WaitForApprovals(id, 2) {
		m.Decide(approval, true, "")
	}
	Contains(t, m.WaitForResult(id), `"text":"Both."`, `"outputs":{"plan":"Two {ways}.","l":"West.","r":"East."}`)

	Contains(t, left.Next().Text, `"Do Two {ways}. "`)
	NotContains(t, left.Next().Text, "East")
	for range 2 {
		NotContains(t, right.Next().Text, "West")
	}
	Contains(t, sum.Next().Text, `Join West. East. as {\"a\": 1}, {{l}} or ${l}`, `[left] said: West.\n\n[right] said: East.`)
	Equal(t, left.Count(), 2)
	Equal(t, right.Count(), 2)
	Equal(t, tools.Count(), 2)
}

func TestEachWayOfEndingAPlaybookLoop(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	no := ModelReply("NO")
	for _, test := range []struct {
		loopFields, stepFields string
		reviews                []http.HandlerFunc
		wantDrafts             int
		wantResult             string
	}{
		{
			loopFields: "maxIterations: 3",
			reviews:    []http.HandlerFunc{no},
			wantDrafts: 3,
			wantResult: `"text":"NO"`,
		},
		{
			loopFields: "exitWhen: review == APPROVED",
			reviews:    []http.HandlerFunc{ModelReply("NOT APPROVED"), ModelReply(" APPROVED\n")},
			wantDrafts: 2,
			wantResult: `"draft":"Draft."`,
		},
		{
			loopFields: "exitWhen: review.score > 8",
			reviews:    []http.HandlerFunc{ModelReply(`{"score": 7}`), ModelReply(`{"score": 10}`)},
			wantDrafts: 2,
			wantResult: `"agent":"reviewer"`,
		},
		{
			loopFields: "exitWhen: review.score > 8",
			reviews:    []http.HandlerFunc{ModelReply("```json\n{\"score\": 9}\n```")},
			wantDrafts: 1,
			wantResult: `"agent":"reviewer"`,
		},
		{
			loopFields: "label: Polish",
			reviews:    []http.HandlerFunc{no, ModelReply("", "exit_loop", "{}")},
			wantDrafts: 2,
			wantResult: `"text":"Draft.","agent":"writer"`,
		},
		{
			loopFields: "maxIterations: 1",
			stepFields: "outputSchema: {type: object, required: [ok]}",
			reviews:    []http.HandlerFunc{no, ModelReply(`{"ok": false}`)},
			wantDrafts: 1,
			wantResult: `"data":{"ok":false}`,
		},
	} {
		team := &Team{Server: m}
		writer := team.AddAgent("writer", "output_key: draft, instruction: 'Heed {review?}'", ModelReply("Draft."))
		team.AddAgent("reviewer", "output_key: review", test.reviews...)
		nodes := "{id: l, type: loop, " + test.loopFields + "}, {id: w, ref: writer}, {id: r, ref: reviewer}"
		name := team.ApplyPlaybook(nodes, "l>w l>r", test.stepFields)
		Contains(t, m.RunForResult(name, `{}`), test.wantResult)
		Equal(t, writer.Count(), test.wantDrafts)
	}
}

func TestAMistakeWithAnOutputKeyFailsTheRun(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	team := &Team{Server: m}
	team.AddAgent("writer", "output_key: draft, instruction: 'Heed {review?}'", ModelReply("Draft."))
	team.AddAgent("reviewer", "output_key: review", ModelReply("NO"))

	const misspeltLoop = "{id: l, type: loop, exitWhen: reveiw == OK}, {id: w, ref: writer}, {id: r, ref: reviewer}"
	misspelt := team.ApplyPlaybook(misspeltLoop, "l>w l>r", "")
	m.RunToFailure(misspelt, `{}`, "reads no agent's output_key", "draft, review")

	writtenTwice := team.ApplyPlaybook("{id: p, type: parallel}, {id: a, ref: writer}, {id: b, ref: writer}", "p>a p>b", "")
	m.RunToFailure(writtenTwice, `{}`, `have the output_key "draft"`)

	alone := &Team{Server: m}
	alone.AddAgent("writer", "instruction: 'Heed {review}'")
	neverWritten := alone.ApplyPlaybook("{id: w, ref: writer}", "", "")
	m.RunToFailure(neverWritten, `{}`, "reads {review}", "{review?}")
}

func TestBrokenPlaybooksAreRefused(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const twoNodes = "nodes: [{id: a, ref: x}, {id: b, ref: x}]"
	for _, test := range []struct{ flow, want string }{
		{"nodes: []", "from 1 to 100"},
		{"nodes: [{id: a}]", "Name the Agent"},
		{"nodes: [{id: a, type: parallel}]", "must have children"},
		{"nodes: [{id: a, ref: x, exitWhen: y}]", "means nothing"},
		{"nodes: [{id: a, type: loop, exitWhen: x == LOOKS GOOD}, {id: b, ref: x}], edges: [{source: a, target: b}]", "in quotes"},
		{twoNodes + ", edges: [{source: a, target: b}, {source: b, target: a}]", "no cycle"},
		{twoNodes + ", edges: [{source: a, target: b}, {source: a, target: b}]", "one edge into"},
		{"nodes: [7, {id: a, ref: x}], edges: [3]", "must be an object"},
	} {
		m.ApplyRefused("kind: Playbook\nmetadata: {name: p}\nspec: {flow: {"+test.flow+"}}", test.want)
	}
}
