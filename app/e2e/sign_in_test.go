package e2e

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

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
	response := v.open(method, path, form, headers...)
	response.Body.Close()
	return cmp.Or(response.Header.Get("Location"), response.Status[:3])
}

func (v visitor) read(method, path string, form url.Values) string {
	v.Helper()
	response := v.open(method, path, form)
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return html.UnescapeString(string(text))
}

func (v visitor) open(method, path string, form url.Values, headers ...string) *http.Response {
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
	return response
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

// member is a person, with a session and a token.
type member struct {
	visitor
	Client
	email string
}

// joined takes up an invitation.
func joined(m *Server, link, email string) member {
	m.T.Helper()
	v := newVisitor(m.T, m)
	_, token, _ := strings.Cut(link, "token=")
	Equal(m.T, v.send("POST", "/join", url.Values{"token": {token}, "password": {Password}}), "/")
	secret := regexp.MustCompile(`mlr_\w+`).FindString(v.read("POST", "/settings/tokens", url.Values{"name": {"script"}, "days": {"1"}}))
	return member{v, Client{T: m.T, URL: m.URL, Token: secret}, email}
}

func invited(m *Server, by Client, email, role string) member {
	m.T.Helper()
	return joined(m, Must[api.Invitation](by, "POST", "/invitations", fmt.Sprintf(`{"email": %q, "role": %q}`, email, role)).Link, email)
}

// outsider is the admin of another organization.
func outsider(m *Server) member {
	m.T.Helper()
	const email = "rival@example.com"
	return joined(m, Must[api.NewTenant](m.Client, "POST", "/tenants", fmt.Sprintf(`{"organization": "rival", "name": "main", "email": %q}`, email)).Invitation, email)
}
