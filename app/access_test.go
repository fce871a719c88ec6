package app_test

import (
	"encoding/json"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"millrace/app/access"
	. "millrace/app/apptest"
	"millrace/app/web"
	"millrace/db/dbtest"
)

var placeholder = regexp.MustCompile(`\{\w+\}`)

func TestEveryCallNeedsAToken(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	var described struct{ Paths map[string]map[string]any }
	_, text := m.Send("GET", "/api/v1/openapi.json", "")
	if err := json.Unmarshal([]byte(text), &described); err != nil || len(described.Paths) < 15 {
		t.Fatalf("%d paths: %v", len(described.Paths), err)
	}
	for path, methods := range described.Paths {
		for method := range methods {
			for _, header := range []string{"", "Bearer ", "Bearer wrong", "Basic " + Token} {
				status, _ := m.Send(strings.ToUpper(method), placeholder.ReplaceAllString(path, "x"), "{}", "Authorization", header)
				if strings.HasPrefix(path, "/api/v1/") && status != 401 {
					t.Errorf("%s %s with %q: %d", method, path, header, status)
				}
			}
		}
	}
}

// visitor is a browser without scripts, which doesn't follow redirects.
type visitor struct {
	*testing.T
	client *http.Client
	url    string
}

func newVisitor(t *testing.T, m *Server) visitor {
	jar, _ := cookiejar.New(nil)
	return visitor{t, &http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}, m.URL}
}

// send returns the status, or for a redirect where it leads.
func (v visitor) send(method, path string, form url.Values, headers ...string) string {
	v.Helper()
	request, _ := http.NewRequestWithContext(v.Context(), method, v.url+path, strings.NewReader(form.Encode()))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := v.client.Do(request)
	if err != nil {
		v.Fatal(err)
	}
	response.Body.Close()
	if to := response.Header.Get("Location"); to != "" {
		return to
	}
	return response.Status[:3]
}

func setUp(m *Server, email, password string) url.Values {
	_, token, _ := strings.Cut(m.App.SetupURL, "token=")
	return url.Values{"token": {token}, "email": {email}, "password": {password}}
}

func TestTheSetupLinkWorksOnceAndSignInIsNeeded(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	v := newVisitor(t, m)
	Equal(t, v.send("POST", "/setup", url.Values{"token": {"guess"}, "email": {Email}, "password": {Password}}), "404")
	Equal(t, v.send("POST", "/setup", setUp(m, Email, "short")), "400")
	Equal(t, v.send("POST", "/setup", setUp(m, " Admin@Example.com", Password)), "/")
	Equal(t, v.send("POST", "/setup", setUp(m, "second@example.com", Password)), "404")
	Equal(t, v.send("GET", "/runs", nil), "200")
	Equal(t, v.send("POST", "/example", nil, "Sec-Fetch-Site", "cross-site"), "403")
	Equal(t, v.send("POST", "/sign-out", nil), "/sign-in")
	Equal(t, v.send("GET", "/runs?status=failed", nil), "/sign-in?next=%2Fruns%3Fstatus%3Dfailed")

	Equal(t, v.send("POST", "/sign-in", url.Values{"email": {Email}, "password": {"not the password"}}), "401")
	Equal(t, v.send("POST", "/sign-in", url.Values{"email": {"nobody@example.com"}, "password": {""}}), "401")
	for next, want := range map[string]string{"/runs?status=failed": "/runs?status=failed", "//a.test": "/", `/\a.test`: "/", "https://a.test": "/", "/\t/a.test": "/"} {
		Equal(t, v.send("POST", "/sign-in", url.Values{"email": {Email}, "password": {Password}, "next": {next}}), want)
	}
}

func TestEveryPageChecksItsRoleAndTenant(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(approvalStep, "")
	id := m.Begin(name, `{}`)
	approval := m.Approvals(id, 1)[0]
	stranger, member, conn := newVisitor(t, m), newVisitor(t, m), dbtest.Connect(t, m.Settings.DatabaseURL)
	member.send("POST", "/setup", setUp(m, Email, Password))
	exec := func(sql string, args ...any) {
		if _, err := conn.Exec(t.Context(), sql, args...); err != nil {
			t.Fatal(err)
		}
	}
	walk := func(v visitor, expect func(web.Route, string) bool) {
		t.Helper()
		for _, route := range web.Routes {
			path := strings.NewReplacer("/runs/{id}", "/runs/"+id, "{id}", approval.ID, "{name}", name, "{visit}", "1", "{version}", "1").Replace(route.Pattern)
			for _, suffix := range []string{"", "?live=1"} {
				if !route.Open {
					if got := v.send(route.Method, path+suffix, url.Values{"decision": {"approve"}}); !expect(route, got) {
						t.Errorf("%s %s: %s", route.Method, route.Pattern+suffix, got)
					}
				}
			}
		}
	}
	walk(stranger, func(_ web.Route, got string) bool { return strings.HasPrefix(got, "/sign-in") })

	exec(`WITH other AS (INSERT INTO tenants (organization_id, name) VALUES (1, 'other') RETURNING id) UPDATE memberships SET tenant_id = (TABLE other)`)
	walk(member, func(route web.Route, got string) bool { return !strings.Contains(route.Pattern, "{") || got == "404" })
	Equal(t, m.Approvals(id, 1)[0].ID, approval.ID)

	for _, role := range []access.Role{"", access.Viewer, access.Operator, access.Editor, access.Admin} {
		exec(`UPDATE memberships SET tenant_id = 1, role = $1`, role)
		walk(member, func(route web.Route, got string) bool {
			readOnly := role == access.Viewer && route.Method == http.MethodPost
			return (got == "403") == (readOnly || !access.Caller{Role: role}.Can(route.Permission)) && got != "500"
		})
	}
}
