package e2e

import (
	"bufio"
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"millrace/app"
	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

func withProvider(t *testing.T) *Server {
	provider := exec.Command("node", "testdata/provider.mjs", NPMPath("oidc-provider/lib/index.js"))
	input, inErr := provider.StdinPipe()
	output, outErr := provider.StdoutPipe()
	if err := cmp.Or(inErr, outErr, provider.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		input.Close()
		_ = provider.Wait()
	})
	lines := bufio.NewScanner(output)
	says := func(start string) string {
		for lines.Scan() {
			if strings.HasPrefix(lines.Text(), start) {
				return lines.Text()
			}
		}
		t.Fatal("the provider did not start")
		return ""
	}
	m := Serve(t, func(s *app.Settings) {
		s.OIDCSettings = app.OIDCSettings{
			Issuer: says("http"), ClientID: "millrace", ClientSecret: "provider-secret", Scopes: []string{"openid", "email", "profile"}, GroupsClaim: "groups",
			Roles: []string{"staff=viewer", "cn=builders=editor", "staff=rival/main:operator"},
		}
	})
	fmt.Fprintln(input, m.URL)
	says("ready")
	return m
}

// toCallback takes a new visitor to the provider, and as far as the address that it sends them back to.
func toCallback(m *Server, person string) (visitor, string) {
	v := newVisitor(m.T, m)
	address, _ := url.Parse(m.Settings.Issuer)
	v.client.Jar.SetCookies(address, []*http.Cookie{{Name: "person", Value: url.PathEscape(person)}})
	next := v.send("GET", "/sso?next=/runs", nil)
	Contains(m.T, next, "code_challenge_method=S256", "nonce=")
	for there := (visitor{m.T, v.client, m.Settings.Issuer}); !strings.HasPrefix(next, m.URL); {
		if next = there.send("GET", strings.TrimPrefix(next, there.url), nil); len(next) == 3 {
			m.T.Fatalf("the provider answered %s", next)
		}
	}
	return v, strings.TrimPrefix(next, m.URL)
}

func signOn(m *Server, sub, email string, verified bool, groups string) (visitor, string) {
	v, callback := toCallback(m, fmt.Sprintf(`{"sub": %q, "email": %q, "email_verified": %t, "groups": [%s]}`, sub, email, verified, groups))
	return v, v.send("GET", callback, nil)
}

func roles(c Client) (text string) {
	for _, p := range Must[api.List[api.Person]](c, "GET", "/people", "").Items {
		text += strings.TrimSuffix(p.Email, "@example.com") + ":" + string(p.Role) + " "
	}
	return text
}

func TestSingleSignOnFollowsGroupsAndTakesOverNoAccount(t *testing.T) {
	t.Parallel()
	m := withProvider(t)
	rival := outsider(m)
	expect := func(want, sub, email string, verified bool, groups string) visitor {
		t.Helper()
		v, got := signOn(m, sub, email+"@example.com", verified, groups)
		Equal(t, got, want)
		return v
	}
	first := expect("/runs", "1", "Dev", true, `"staff", "cn=builders"`)
	Equal(t, newVisitor(t, m).send("POST", "/setup", setUp(m, Email, Password)), "/") // The link outlasts a sign-in that made no admin.
	Equal(t, roles(m.Client)+"| "+roles(rival.Client), "admin:admin dev:editor | dev:operator rival:admin ")
	expect("/runs", "1", "renamed", false, `"staff"`)
	Equal(t, first.send("GET", "/new/workflows", nil), "403")
	expect("403", "2", "dev", true, `"cn=builders"`)
	expect("403", "1", "dev", true, ``)
	Equal(t, first.send("GET", "/runs", nil)[:8], "/sign-in")

	stranger := expect("403", "3", "admin", false, `"staff"`)
	Equal(t, stranger.send("GET", "/runs", nil)[:8], "/sign-in")
	Equal(t, expect("/runs", "4", "admin", true, ``).send("GET", "/settings/people", nil), "200")
	Equal(t, stranger.send("POST", "/sign-in", credentials(Email, Password)), "/")

	// An admin elsewhere has made an account under somebody's address before they first came.
	squatter := invited(m, rival.Client, "chief@example.com", "viewer")
	expect("/runs", "5", "chief", true, `"cn=builders"`)
	Equal(t, squatter.send("GET", "/runs", nil)[:8]+squatter.send("POST", "/sign-in", credentials(squatter.email, Password)), "/sign-in401")
	squatter.Refused(401, "GET", "/me", "")

	expect("403", "6", "guest", true, `"unknown"`)
	linkToken(m.Client, "guest@example.com", "operator")
	expect("/runs", "6", "guest", true, `"unknown"`)
	Equal(t, roles(m.Client), "admin:admin chief:editor guest:operator ")

	admin := expect("/runs", "4", "admin", true, ``)
	Equal(t, strings.Count(admin.read("GET", "/settings/people", nil), "their group lets them back in"), 1)
	admin.send("POST", "/settings/people/chief@example.com/delete", nil)
	Contains(t, admin.read("GET", "/settings/people", nil), "Removed chief@example.com", "their group lets them back in")

	v, callback := toCallback(m, `{"sub": "4"}`)
	_, foreign := toCallback(m, `{"sub": "4"}`)
	Equal(t, newVisitor(t, m).send("GET", callback, nil), "401")
	// Another browser's code fails even under this one's state, since the verifier differs.
	own, _ := url.Parse(callback)
	stolen, _ := url.Parse(foreign)
	Equal(t, v.send("GET", "/sso/callback?state="+own.Query().Get("state")+"&code="+stolen.Query().Get("code"), nil), "401")
	v, callback = toCallback(m, `{}`)
	Contains(t, v.read("GET", callback, nil), "access_denied")
}
