package e2e

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/access"
	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

// owned has one of everything, each named "ours".
const owned = `
{kind: ApiCredential, metadata: {name: ours}, spec: {baseUrl: %q, auth: {type: none}}}
---
{kind: Model, metadata: {name: ours}, spec: {provider: openai, model: m, apiCredential: ours}}
---
{kind: McpServer, metadata: {name: ours}, spec: {apiCredential: ours}}
---
{kind: Skill, metadata: {name: ours}, spec: {manifest: Be brief.}}
---
{kind: Agent, metadata: {name: ours}, spec: {instruction: i}}
---
{kind: Playbook, metadata: {name: ours}, spec: {flow: {nodes: [{id: a, ref: ours}]}}}
---
kind: AgenticWorkflow
metadata: {name: ours}
spec:
  workspace: {}
  triggers: {webhook: {enabled: true}, schedule: {enabled: true, cron: %q}, poll: {enabled: true, intervalSeconds: 9999, http: {url: %[1]q}}}
  steps: [{id: p, type: prompt, prompt: {prompt: hi}, next: ask}, {id: ask, type: approval, approval: {}}]
---
{kind: Evaluation, metadata: {name: ours}, spec: {workflow: ours, cases: [{name: c, expect: result}]}}`

// bodies has what a call needs to get past the check of its shape, by the end of its pattern.
var bodies = map[string]string{
	"approvals/{id}": `{"approved": true}`, "review": `{"approved": true}`, "{person}": `{"role": "viewer"}`, "{name}/chat": `{"message": "hi"}`, "generate": `{"prompt": "p"}`, "{environment}": `{"version": 1}`, "gate": `{"evaluation": "ours"}`,
	"secrets/{name}": `{"value": "v"}`,
}

type walker struct {
	*testing.T
	ids *strings.Replacer
}

// try gives a status, with a page's way of asking for a sign-in as 401.
func (w walker) try(who member, route string) string {
	method, pattern, _ := strings.Cut(route, " ")
	path, body := w.ids.Replace(pattern), "{}"
	for end, text := range bodies {
		if strings.HasSuffix(pattern, end) && (method == "POST" || method == "PUT") {
			body = text
		}
	}
	if rest, isCall := strings.CutPrefix(path, api.Prefix); isCall {
		status, _ := who.Call(method, rest, body)
		return fmt.Sprint(status)
	}
	if path == api.MCPPath || path == "/metrics" {
		status, _ := who.Send(method, path, body, "Authorization", "Bearer "+who.Token)
		return fmt.Sprint(status)
	}
	got := who.send(method, path, url.Values{"decision": {"approve"}, "role": {"viewer"}})
	if strings.HasPrefix(got, "/sign-in") {
		return "401"
	}
	return got
}

// oneOfEverything fills a tenant. It returns what turns a pattern into a path, and the run and the member that it made.
func oneOfEverything(m *Server) (*strings.Replacer, string, member) {
	m.Applyf(owned, NewPeer(m.T, Completion("ok", "stop")).URL, DistantCron())
	Must[any](m.Client, "PUT", "/secrets/ours", `{"value": "v"}`)
	id, spare := m.StartRun("ours", `{}`), invited(m, m.Client, "spare@example.com", "viewer")
	ids := strings.NewReplacer(
		"runs/{id}", "runs/"+id, "approvals/{id}", "approvals/"+m.WaitForApprovals(id, 1)[0].ID, "{person}", spare.email,
		"tokens/{id}", "tokens/"+Must[api.List[api.APIToken]](spare.Client, "GET", "/tokens", "").Items[0].ID.String(),
		"invitations/{id}", "invitations/"+Must[api.Invitation](m.Client, "POST", "/invitations", `{"email": "later@example.com", "role": "admin"}`).ID.String(),
		"results/{id}", "results/"+evaluated(m.Client, "ours", 0).ID.String(), "{template}", Must[api.Template](m.Client, "POST", "/workflows/ours/template", "").ID, "{environment}", "dev",
		"{kind}", "Model", "{name}", "ours", "{workflow}", "ours", "{visit}", "1", "{version}", "1", "{number}", "1")
	return ids, id, spare
}

func TestEveryRouteChecksItsRoleAndTenant(t *testing.T) {
	t.Parallel()
	m, rows := Serve(t), RouteRoles()
	for _, route := range m.App.Routes {
		if rows[route] == "" {
			t.Errorf("%s has no row in apptest/routes.txt", route)
		}
	}
	for route, role := range rows {
		if !slices.Contains(m.App.Routes, route) {
			t.Errorf("%s is not served", route)
		} else if role == "anyone" {
			delete(rows, route)
		}
	}
	ids, id, spare := oneOfEverything(m)
	w := walker{t, ids}
	routes, conn := slices.Sorted(maps.Keys(rows)), dbtest.Connect(t, m.Settings.DatabaseURL)
	members := map[access.Role]member{"": {visitor: newVisitor(t, m), Client: Client{T: t, URL: m.URL, Token: "wrong"}}}
	for _, role := range access.Roles {
		members[role] = invited(m, m.Client, string(role)+"@example.com", string(role))
	}
	rival := outsider(m)

	changes := func() int { return Count(t, conn, "SELECT count(*) FROM audit WHERE tenant_id = 1") }
	before := changes()
	w.refusals(routes, rows, members, rival)
	Equal(t, changes(), before)
	w.leaks(routes, rival, "ours", id, spare.email, "later@example.com")

	// Reading comes first, while all is still there. That it works shows that the ids were good.
	for _, reads := range []bool{true, false} {
		for _, route := range routes {
			if strings.HasPrefix(route, "GET") == reads {
				w.allowed(route, rows[route], members)
			}
		}
	}
}

func (w walker) refusals(routes []string, rows map[string]access.Role, members map[access.Role]member, rival member) {
	for _, route := range routes {
		for role, who := range members {
			if want := map[bool]string{true: "401", false: "403"}[role == ""]; !role.Covers(rows[route]) && w.try(who, route) != want {
				w.Errorf("%s as %q: %s, want %s", route, role, w.try(who, route), want)
			}
		}
		// Setting a secret makes one of the caller's own.
		if strings.Contains(strings.TrimSuffix(route, "{kind}"), "{") && route != "PUT /api/v1/secrets/{name}" && w.try(rival, route) != "404" {
			w.Errorf("%s with another tenant's ids: %s", route, w.try(rival, route))
		}
	}
}

// leaks reads every list as another tenant.
func (w walker) leaks(routes []string, rival member, private ...string) {
	whole := regexp.MustCompile(`\b(` + strings.Join(private, "|") + `)\b`)
	for _, route := range routes {
		pattern, isRead := strings.CutPrefix(route, "GET ")
		if !isRead || strings.Contains(strings.TrimSuffix(pattern, "{kind}"), "{") || pattern == "/signals" {
			continue
		}
		_, text := rival.Call("GET", strings.TrimPrefix(w.ids.Replace(pattern), api.Prefix), "")
		if found := whole.FindString(text + rival.read("GET", pattern, nil)); found != "" {
			w.Errorf("%s shows another tenant's %s", route, found)
		}
	}
}

func (w walker) allowed(route string, least access.Role, members map[access.Role]member) {
	for _, role := range access.Roles[slices.Index(access.Roles, least):] {
		got := w.try(members[role], route)
		if slices.Contains([]string{"401", "403", "500"}, got) || strings.HasPrefix(route, "GET") && got != "200" {
			w.Errorf("%s as %s: %s", route, role, got)
		}
	}
}
