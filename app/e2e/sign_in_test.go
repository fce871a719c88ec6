package e2e

import (
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"

	"millrace/app"
	. "millrace/app/e2e/apptest"
)

func TestTheSetupLinkWorksOnceAndSignInIsNeeded(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	s := m.NewSession()
	Equal(t, s.Post("/setup", url.Values{"token": {"guess"}, "email": {Email}, "password": {Password}}), "404")
	Equal(t, s.Post("/setup", setupForm(m, Email, "short")), "400")
	Equal(t, s.Post("/setup", setupForm(m, " Admin@Example.com", Password)), "/")
	Equal(t, s.Post("/setup", setupForm(m, "second@example.com", Password)), "404")
	Equal(t, s.Get("/runs"), "200")
	Equal(t, s.Post("/example", nil, "Sec-Fetch-Site", "cross-site"), "403")

	Equal(t, s.Post("/sign-out", nil), "/sign-in")
	Equal(t, s.Get("/runs?status=failed"), "/sign-in?next=%2Fruns%3Fstatus%3Dfailed")
	Equal(t, s.SignIn(Email, "not the password"), "401")
	Equal(t, s.SignIn("nobody@example.com", ""), "401")

	// A sign-in leads on only to a page of this server.
	for next, want := range map[string]string{
		"/runs?status=failed": "/runs?status=failed",
		"//a.test":            "/",
		`/\a.test`:            "/",
		"https://a.test":      "/",
		"/\t/a.test":          "/",
	} {
		Equal(t, s.Post("/sign-in", url.Values{"email": {Email}, "password": {Password}, "next": {next}}), want)
	}
}

func TestPasswordGuessesAreThrottled(t *testing.T) {
	t.Parallel()
	m := Serve(t, func(s *app.Settings) { s.TrustedProxies = []string{"127.0.0.1"} })
	m.AddMember(Email, "viewer")
	s := m.NewSession()
	signInFrom := func(address, email, password string) string {
		return s.SignIn(email, password, "X-Forwarded-For", address)
	}

	// The addresses that the proxy adds are all in one network. An unknown account is treated like a known one.
	for _, email := range []string{Email, "nobody@example.com"} {
		outcomes := make([]string, 12)
		var guesses sync.WaitGroup
		for i := range outcomes {
			address := fmt.Sprintf("192.0.2.%d, 2001:db8::%d", i, i)
			guesses.Go(func() { outcomes[i] = signInFrom(address, email, "a guess") })
		}
		guesses.Wait()
		Equal(t, strings.Count(strings.Join(outcomes, " "), "429"), 7)
	}
	Equal(t, signInFrom("2001:db8::ff", Email, Password), "429")
	Equal(t, signInFrom("198.51.100.1", Email, Password), "/")

	// When the wait is over, that network can sign in again, and a sign-in replaces the session's cookie.
	m.Exec("UPDATE guesses SET until = now()")
	before := sessionCookie(s)
	Equal(t, signInFrom("2001:db8::ff", Email, Password), "/")
	NotEqual(t, sessionCookie(s), before)
}

func sessionCookie(s Session) string {
	s.T.Helper()
	address, err := url.Parse(s.URL)
	NoError(s.T, err)
	for _, cookie := range s.HTTP.Jar.Cookies(address) {
		if cookie.Name == "millrace_session" {
			return cookie.Value
		}
	}
	s.T.Fatal("there is no session cookie")
	return ""
}

func TestAChangeOfPasswordEndsOtherSessions(t *testing.T) {
	t.Parallel()
	const newPassword = "a longer password"
	m := Serve(t)
	own := m.AddMember(Email, "viewer").Session
	other := m.NewSession()
	Equal(t, other.SignIn(Email, Password), "/")
	_, signalsEnded := openSignals(other, "runs")

	change := func(current, password string) string {
		return own.Post("/settings", url.Values{"current": {current}, "password": {password}})
	}
	Equal(t, change("not it at all", newPassword), "400")
	Equal(t, change(Password, "short"), "400")
	Equal(t, change(Password, newPassword), "/settings")

	<-signalsEnded
	Equal(t, own.Get("/runs"), "200")
	expectSignedOut(other)
	Equal(t, other.SignIn(Email, Password), "401")
	Equal(t, other.SignIn(Email, newPassword), "/")
}
