package e2e

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/access"
	. "millrace/app/e2e/apptest"
)

// validBodies has what a call needs to get past the check of its shape, by the end of its pattern.
var validBodies = map[string]string{
	"approvals/{id}": `{"approved": true}`,
	"review":         `{"approved": true}`,
	"{person}":       `{"role": "viewer"}`,
	"{name}/chat":    `{"message": "hi"}`,
	"generate":       `{"prompt": "p"}`,
	"{environment}":  `{"version": 1}`,
	"gate":           `{"evaluation": "ours"}`,
	"secrets/{name}": `{"value": "v"}`,
}

func TestEveryRouteChecksItsRoleAndTenant(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	w := routeWalker{
		t:          t,
		leastRoles: protectedRoutes(m),
		tenant:     fillTenant(m),
		members:    map[access.Role]Member{},
	}
	for _, role := range access.Roles {
		w.members[role] = m.AddMember(string(role)+"@example.com", string(role))
	}
	stranger := Member{Client: m.WithToken("wrong"), Session: m.NewSession()}
	rival := m.AddRivalTenant()
	routes := slices.Sorted(maps.Keys(w.leastRoles))

	const countChanges = "SELECT count(*) FROM audit WHERE tenant_id = 1"
	before := m.Count(countChanges)
	for _, route := range routes {
		w.expect("401", stranger, route)
		w.expectLesserRolesRefused(route)
		// Setting a secret makes one of the caller's own.
		if namesSomething(route) && route != "PUT /api/v1/secrets/{name}" {
			w.expect("404", rival, route)
		}
	}
	Equal(t, m.Count(countChanges), before)

	// Reading comes first, while all is still there. That it works shows that the ids were good.
	for _, route := range routes {
		if isRead(route) {
			w.expectNoLeak(route, rival)
			w.expectAllowed(route)
		}
	}
	for _, route := range routes {
		if !isRead(route) {
			w.expectAllowed(route)
		}
	}
}

// protectedRoutes checks that routes.txt has exactly the routes that are served, and returns those that need a role.
func protectedRoutes(m *Server) map[string]access.Role {
	m.T.Helper()
	roles := RouteRoles()
	for _, route := range m.App.Routes {
		if roles[route] == "" {
			m.T.Errorf("%s has no row in apptest/routes.txt", route)
		}
	}
	for route, role := range roles {
		if !slices.Contains(m.App.Routes, route) {
			m.T.Errorf("%s is not served", route)
		}
		if role == "anyone" {
			delete(roles, route)
		}
	}
	return roles
}

func isRead(route string) bool { return strings.HasPrefix(route, "GET ") }

// namesSomething reports whether a route's path has the name or the id of something that belongs to a tenant.
func namesSomething(route string) bool {
	return strings.Contains(strings.TrimSuffix(route, "{kind}"), "{")
}

// routeWalker tries routes, such as "GET /runs/{id}", on the things in a tenant.
type routeWalker struct {
	t          *testing.T
	tenant     filledTenant
	leastRoles map[string]access.Role
	members    map[access.Role]Member
}

// try uses a route, and returns the status or where a redirect leads. A redirect to the sign-in page counts as 401.
func (w routeWalker) try(who Member, route string) string {
	method, pattern, _ := strings.Cut(route, " ")
	path := w.tenant.paths.Replace(pattern)
	body := "{}"
	for end, valid := range validBodies {
		if strings.HasSuffix(pattern, end) && (method == "POST" || method == "PUT") {
			body = valid
		}
	}

	takesAToken := strings.HasPrefix(path, api.Prefix) || path == api.MCPPath || path == "/metrics"
	if takesAToken {
		status, _ := who.Send(method, path, body, "Authorization", "Bearer "+who.Token)
		return strconv.Itoa(status)
	}
	outcome := who.Session.Send(method, path, url.Values{"decision": {"approve"}, "role": {"viewer"}})
	if strings.HasPrefix(outcome, "/sign-in") {
		return "401"
	}
	return outcome
}

func (w routeWalker) expect(want string, who Member, route string) {
	if got := w.try(who, route); got != want {
		w.t.Errorf("%s as %q: got %s, want %s", route, who.Email, got, want)
	}
}

func (w routeWalker) expectLesserRolesRefused(route string) {
	for role, member := range w.members {
		if !role.Covers(w.leastRoles[route]) {
			w.expect("403", member, route)
		}
	}
}

// expectAllowed tries a route with its least role and each greater one. A change may still be refused for its content.
func (w routeWalker) expectAllowed(route string) {
	least := slices.Index(access.Roles, w.leastRoles[route])
	for _, role := range access.Roles[least:] {
		if isRead(route) {
			w.expect("200", w.members[role], route)
			continue
		}
		got := w.try(w.members[role], route)
		if got == "401" || got == "403" || got == "500" {
			w.t.Errorf("%s as %s: %s", route, role, got)
		}
	}
}

// expectNoLeak reads a list as the admin of another tenant, and checks that it has nothing of this one.
func (w routeWalker) expectNoLeak(route string, rival Member) {
	pattern := strings.TrimPrefix(route, "GET ")
	if namesSomething(route) || pattern == "/signals" {
		return
	}
	_, answer := rival.Call("GET", strings.TrimPrefix(w.tenant.paths.Replace(pattern), api.Prefix), "")
	page := rival.Session.Read(pattern)
	private := regexp.MustCompile(`\b(` + strings.Join(w.tenant.private, "|") + `)\b`)
	if found := private.FindString(answer + page); found != "" {
		w.t.Errorf("%s shows another tenant's %s", route, found)
	}
}

func TestOnlyAnAdminIsOfferedANewCredential(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	editor := m.AddMember("editor@example.org", "editor")
	admin := m.AddMember("admin@example.org", "admin")
	for _, page := range []string{"/credentials", "/new/models", "/new/mcp-servers"} {
		NotContains(t, editor.Session.Read(page), "New API credential")
		Contains(t, admin.Session.Read(page), "New API credential")
	}
}
