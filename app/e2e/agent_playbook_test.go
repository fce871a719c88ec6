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

// troupe gives each agent a model of its own.
type troupe struct {
	*Server
	yaml string
}

func (c *troupe) agent(name, spec string, replies ...http.HandlerFunc) *Peer {
	model := NewPeer(c.T, replies...)
	c.yaml += ModelYAML(name, "openai", model.URL) + fmt.Sprintf("kind: Agent\nmetadata: {name: %s}\nspec: {model: %[1]s, %s}\n---\n", name, spec)
	return model
}

// playbook has a node for each of its agents, and takes edges as "parent>child".
func (c *troupe) playbook(nodes, edges, step string) string {
	var list []string
	for edge := range strings.FieldsSeq(edges) {
		source, target, _ := strings.Cut(edge, ">")
		list = append(list, fmt.Sprintf("{source: %s, target: %s}", source, target))
	}
	return c.Applyf("%skind: Playbook\nmetadata: {name: team}\nspec: {flow: {nodes: [%s], edges: [%s]}}\n---\nsteps: [{id: a, type: agent, %s, agent: {playbook: team, prompt: Begin., %s}}]",
		c.yaml, nodes, strings.Join(list, ", "), noRetry, step)
}

func TestAnAgentHandsOffIfItsModelSaysSo(t *testing.T) {
	t.Parallel()
	c := &troupe{Server: Serve(t)}
	front := c.agent("front", "", ModelReply("Billing knows.", "transfer_to_Money_desk", "", "transfer_to_tech", "{}"), ModelReply("I can say myself."))
	billing, tech := c.agent("billing", "runtime_name: Money desk", ModelReply("Refunded.")), c.agent("tech", "instruction: Mend routers.")
	name := c.playbook("{id: f, ref: front}, {id: b, ref: billing, description: Charges and refunds}, {id: t, ref: tech}", "f>b f>t", "")
	r := c.WaitForRun(c.StartRun(name, `{}`), run.Completed)
	Contains(t, string(r.Result), `"text":"Refunded.","agent":"Money desk"`)
	Contains(t, front.Next().Text, "Charges and refunds", "Mend routers.")
	Contains(t, billing.Next().Text, "Begin.", "Billing knows.")
	entries := transcript(c.Server, r.ID)
	Equal(t, [2]any{entries[1].Failed, *entries[2].Handoff}, [2]any{true, "b"})
	Contains(t, c.RunForResult(name, `{}`), `"text":"I can say myself.","agent":"front"`)
	Equal(t, tech.Count(), 0)
}

func TestBranchesRunApartAndWaitTogether(t *testing.T) {
	t.Parallel()
	world := NewPeer(t)
	c := &troupe{Server: Serve(t), yaml: ServeTools(t, "crm", "require_confirmation: true", world, "find")}
	arrived := make(chan struct{})
	meeting := func(meet func(), text string) []http.HandlerFunc {
		return []http.HandlerFunc{func(w http.ResponseWriter, r *http.Request) {
			meet()
			ModelReply("", "crm__find", "{}")(w, r)
		}, ModelReply(text)}
	}
	c.agent("plan", "output_key: plan", ModelReply("Two {ways}."))
	left := c.agent("left", "output_key: l, tools: [crm/find], instruction: 'Do {plan} {r?}'", meeting(func() { arrived <- struct{}{} }, "West.")...)
	right := c.agent("right", "output_key: r, tools: [crm/find]", meeting(func() { <-arrived }, "East.")...)
	sum := c.agent("sum", `instruction: 'Join {l} {r}{none?} as {"a": 1}, {{l}} or ${l}'`, ModelReply("Both."))
	id := c.StartRun(c.playbook("{id: s, type: sequential}, {id: z, ref: sum}, {id: p, type: parallel}, {id: a, ref: plan}, {id: l, ref: left}, {id: r, ref: right}", "s>a s>p s>z p>l p>r", ""), `{}`)
	for _, a := range c.WaitForApprovals(id, 2) {
		c.Decide(a, true, "")
	}
	Contains(t, string(c.WaitForRun(id, run.Completed).Result), `"text":"Both."`, `"outputs":{"plan":"Two {ways}.","l":"West.","r":"East."}`)
	Contains(t, left.Next().Text, `"Do Two {ways}. "`)
	Equal(t, strings.Contains(left.Next().Text, "East") || strings.Contains(right.Next().Text+right.Next().Text, "West"), false)
	Contains(t, sum.Next().Text, `Join West. East. as {\"a\": 1}, {{l}} or ${l}`, `[left] said: West.\n\n[right] said: East.`)
	Equal(t, [3]int{left.Count(), right.Count(), world.Count()}, [3]int{2, 2, 2})
}

func TestLoopsEnd(t *testing.T) {
	t.Parallel()
	m, no := Serve(t), ModelReply("NO")
	for _, test := range []struct {
		loop, step string
		reviews    []http.HandlerFunc
		drafts     int
		want       string
	}{
		{"maxIterations: 3", "", []http.HandlerFunc{no}, 3, `"text":"NO"`},
		{"exitWhen: review == APPROVED", "", []http.HandlerFunc{ModelReply("NOT APPROVED"), ModelReply(" APPROVED\n")}, 2, `"draft":"Draft."`},
		{"exitWhen: review.score > 8", "", []http.HandlerFunc{ModelReply(`{"score": 7}`), ModelReply(`{"score": 10}`)}, 2, `"agent":"reviewer"`},
		{"exitWhen: review.score > 8", "", []http.HandlerFunc{ModelReply("```json\n{\"score\": 9}\n```")}, 1, `"agent":"reviewer"`},
		{"label: Polish", "", []http.HandlerFunc{no, ModelReply("", "exit_loop", "{}")}, 2, `"text":"Draft.","agent":"writer"`},
		{"maxIterations: 1", "outputSchema: {type: object, required: [ok]}", []http.HandlerFunc{no, ModelReply(`{"ok": false}`)}, 1, `"data":{"ok":false}`},
	} {
		c := &troupe{Server: m}
		writer := c.agent("writer", "output_key: draft, instruction: 'Heed {review?}'", ModelReply("Draft."))
		c.agent("reviewer", "output_key: review", test.reviews...)
		Contains(t, m.RunForResult(c.playbook("{id: l, type: loop, "+test.loop+"}, {id: w, ref: writer}, {id: r, ref: reviewer}", "l>w l>r", test.step), `{}`), test.want)
		Equal(t, writer.Count(), test.drafts)
	}
	c := &troupe{Server: m}
	m.RunToFailure(c.playbook("{id: l, type: loop, exitWhen: reveiw == OK}, {id: w, ref: writer}, {id: r, ref: reviewer}", "l>w l>r", ""), `{}`, "reads no agent's output_key", "draft, review")
	m.RunToFailure(c.playbook("{id: p, type: parallel}, {id: a, ref: writer}, {id: b, ref: writer}", "p>a p>b", ""), `{}`, `have the output_key "draft"`)
	c.agent("writer", "instruction: 'Heed {review}'")
	m.RunToFailure(c.playbook("{id: w, ref: writer}", "", ""), `{}`, "reads {review}", "{review?}")
}

func TestBrokenPlaybooksAreRefused(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	for flow, words := range map[string]string{
		"nodes: []":                             "from 1 to 100",
		"nodes: [{id: a}]":                      "Name the Agent",
		"nodes: [{id: a, type: parallel}]":      "must have children",
		"nodes: [{id: a, ref: x, exitWhen: y}]": "means nothing",
		"nodes: [{id: a, type: loop, exitWhen: x == LOOKS GOOD}, {id: b, ref: x}], edges: [{source: a, target: b}]": "in quotes",
		"nodes: [{id: a, ref: x}, {id: b, ref: x}], edges: [{source: a, target: b}, {source: b, target: a}]":        "no cycle",
		"nodes: [{id: a, ref: x}, {id: b, ref: x}], edges: [{source: a, target: b}, {source: a, target: b}]":        "one edge into",
		"nodes: [7, {id: a, ref: x}], edges: [3]":                                                                   "must be an object",
	} {
		m.Refused(400, "POST", "/apply", "kind: Playbook\nmetadata: {name: p}\nspec: {flow: {"+flow+"}}", words)
	}
}

func TestAChatRemembersAndAsksBeforeATool(t *testing.T) {
	t.Parallel()
	world := NewPeer(t)
	c := &troupe{Server: Serve(t), yaml: ServeTools(t, "crm", "", world, "wipe")}
	model := c.agent("front", "tools: [crm/wipe]", ModelReply("Hello, north."), ModelReply("", "crm__wipe", "{}"), ModelReply("Left alone."))
	c.playbook("{id: f, ref: front}", "", "")
	first := c.WaitForRun(Must[api.Run](c.Client, "POST", "/playbooks/team/chat", `{"message": "I am {{ north }}."}`).ID, run.Completed)
	second := Must[api.Run](c.Client, "POST", "/playbooks/team/chat", `{"message": "Wipe it.", "after": "`+first.ID+`"}`).ID
	c.Decide(c.WaitForApprovals(second, 1)[0], false, "")
	c.WaitForRun(second, run.Completed)
	model.Next()
	Contains(t, model.Next().Text, "I am {{ north }}.", "Hello, north.", "Wipe it.")
	Equal(t, world.Count(), 0)
	c.Refused(400, "POST", "/playbooks/team/chat", `{"message": " "}`, "empty")
}
