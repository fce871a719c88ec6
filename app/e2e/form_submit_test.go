package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

// Every form has a field _once with a key. The server carries out a form once for each key, and repeats its answer.

// signedInRoutes lists the patterns of the pages (GET) or the forms (POST) that need a sign-in.
func signedInRoutes(m *Server, method string) []string {
	roles := RouteRoles()
	notPages := []string{api.MCPPath, "/metrics", "/signals", "/files/{id}"}
	var patterns []string
	for _, route := range slices.Sorted(slices.Values(m.App.Routes)) {
		pattern, hasMethod := strings.CutPrefix(route, method+" ")
		isPage := !strings.HasPrefix(pattern, "/api/") && !slices.Contains(notPages, pattern)
		if hasMethod && isPage && roles[route] != "anyone" {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// formAnswer is all that a browser would see of the answer to a form.
type formAnswer struct {
	status         int
	location, body string
}

func submit(s Session, path string, form url.Values) formAnswer {
	s.T.Helper()
	response := s.Do("POST", path, form)
	return formAnswer{status: response.StatusCode, location: response.Header.Get("Location"), body: ReadBody(s.T, response)}
}

// newTokenForm creates an API token. Its key is always the same, so a second submission is a repeat.
var newTokenForm = url.Values{"_once": {"key"}, "name": {"deploy"}, "days": {"7"}}

// createToken submits newTokenForm, and returns the token that the answer shows, or "".
func createToken(s Session) string {
	s.T.Helper()
	return FindAPIToken(s.PostAndRead("/settings/tokens", newTokenForm))
}

func TestEveryFormActsOnce(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	tenant := fillTenant(m)
	admin := m.AddMember(Email, "admin").Session
	// These fields are enough for most forms.
	form := url.Values{
		"_once":    {"key"},
		"current":  {Password},
		"days":     {"7"},
		"decision": {"approve"},
		"email":    {"new@example.com"},
		"name":     {"fresh"},
		"password": {Password},
		"required": {"false"},
		"role":     {"operator"},
		"to":       {"1"},
		"value":    {"v"},
	}

	carriedOut := 0
	for _, pattern := range signedInRoutes(m, "POST") {
		path := tenant.paths.Replace(pattern) + "?tenant=1"
		first := submit(admin, path, form)
		changes := m.Count("SELECT count(*) FROM audit")
		second := submit(admin, path, form)
		if m.Count("SELECT count(*) FROM audit") != changes {
			t.Errorf("%s acted twice", pattern)
		}

		// A refusal isn't stored but worked out again, so only its status has to be the same.
		if first.status >= 400 && first.status < 500 {
			if second.status != first.status {
				t.Errorf("%s was refused with %d, and its repeat got %d", pattern, first.status, second.status)
			}
			continue
		}
		carriedOut++
		if second != first {
			t.Errorf("%s answered %.1000s, and its repeat %.1000s", pattern, fmt.Sprint(first), fmt.Sprint(second))
		}
	}
	if carriedOut < 40 {
		t.Errorf("only %d forms were carried out", carriedOut)
	}
}

func TestEveryFormLeadsBackAfterASignIn(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	tenant := fillTenant(m)
	admin := m.AddMember(Email, "admin").Session
	m.Exec("DELETE FROM sessions")
	for _, pattern := range signedInRoutes(m, "POST") {
		outcome := admin.Post(tenant.paths.Replace(pattern), newTokenForm, "Referer", m.URL+"/runs?status=failed")
		Equal(t, outcome, "/sign-in?next=%2Fruns%3Fstatus%3Dfailed")
	}

	// Without a Referer, the way back is the form's own address if that is a page, and otherwise Home.
	Equal(t, admin.Post("/settings/tokens", newTokenForm), "/sign-in?next=%2Fsettings%2Ftokens")
	Equal(t, admin.Post("/example", newTokenForm), "/sign-in?next=%2F")

	Contains(t, admin.Read("/sign-in"), "nothing was done")
	admin.SignIn(Email, Password)
	Contains(t, admin.Read("/settings/tokens"), "nothing was done")
	NotEqual(t, createToken(admin), "")
}

func TestEveryPageNamesItsTenantAndKeysItsForms(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	tenant := fillTenant(m)
	admin := m.AddMember(Email, "admin").Session
	Equal(t, admin.Post("/settings/tenant", url.Values{"name": {"second"}}), "/settings/people?tenant=2")

	forms := 0
	for _, pattern := range signedInRoutes(m, "GET") {
		response := admin.Do("GET", tenant.paths.Replace(pattern)+"?tenant=1", nil)
		if response.StatusCode != http.StatusOK {
			t.Errorf("%s answers %s", pattern, response.Status)
		}
		page, err := html.Parse(strings.NewReader(ReadBody(t, response)))
		NoError(t, err)

		for node := range page.Descendants() {
			expectLinksNameFirstTenant(t, pattern, node)
			if attribute(node, "method") != "post" {
				continue
			}
			forms++
			if attribute(node.FirstChild, "name") != "_once" {
				t.Errorf("%s has a form that doesn't begin with its key", pattern)
			}
			Contains(t, attribute(node, "action"), "tenant=1")
		}
	}
	if forms < 50 {
		t.Errorf("only %d forms were found", forms)
	}

	Equal(t, admin.Post("/workflows/ours/reset?tenant=1", nil), "/workflows/ours?tenant=1")
	Equal(t, admin.Get("/workflows/ours"), "404") // The session is still in the tenant that it chose.
}

func expectLinksNameFirstTenant(t *testing.T, page string, node *html.Node) {
	t.Helper()
	for _, name := range []string{"href", "action", "formaction", "hx-get"} {
		address := attribute(node, name)
		isPage := strings.HasPrefix(address, "/") && !strings.HasPrefix(address, "/static/")
		if isPage && !strings.Contains(address, "tenant=1") {
			t.Errorf("%s leads to %s", page, address)
		}
	}
}

func attribute(node *html.Node, name string) string {
	for _, a := range node.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}
