package e2e

import (
	"bytes"
	"fmt"
	"mime/multipart"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	. "millrace/app/e2e/apptest"
	"millrace/app/service/once"
	"millrace/db/dbtest"
)

func TestARepeatWaitsForTheFirstRequestAtAnotherServer(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	other := m.ServeAnother()
	here := m.AddMember(Email, "admin").Session
	elsewhere := here
	elsewhere.URL = other.URL

	// The lock holds the first request up until the repeat has arrived.
	lock := dbtest.Connect(t, m.Settings.DatabaseURL)
	Exec(t, lock, "BEGIN")
	Exec(t, lock, "LOCK tokens IN SHARE MODE")

	var first, repeat string
	var both sync.WaitGroup
	both.Go(func() { first = createToken(here) })
	Until(t, "the first request", func() bool { return m.Count("SELECT count(*) FROM form_submissions") == 1 })
	both.Go(func() { repeat = createToken(elsewhere) })
	Until(t, "the repeat", func() bool {
		return m.Count(`SELECT count(*) FROM pg_stat_activity
			WHERE datname = current_database() AND query LIKE '-- name: GetFormSubmission%'`) > 0
	})
	Exec(t, lock, "COMMIT")
	both.Wait()

	NotEqual(t, first, "")
	Equal(t, repeat, first)
}

func TestAStoredAnswerIsForOneBrowserAndExpires(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	admin := m.AddMember(Email, "admin").Session
	deputy := m.AddMember("deputy@example.com", "admin")
	token := createToken(admin)
	NotEqual(t, token, "")
	encrypted := m.Count(`SELECT count(*) FROM form_submissions
		WHERE position('Body' IN outcome) = 0 AND position('mlr_' IN outcome) = 0`)
	Equal(t, encrypted, 1)

	// The same person in another browser doesn't get the token.
	otherBrowser := m.NewSession()
	otherBrowser.Get("/sign-in")
	otherBrowser.SignIn(Email, Password)
	Equal(t, createToken(otherBrowser), "")

	// Nor does the same browser, unless that person is signed in.
	admin.Post("/sign-out", nil)
	Equal(t, admin.Post("/settings/tokens", newTokenForm), "/settings/tokens")
	admin.SignIn(deputy.Email, Password)
	Equal(t, admin.Post("/settings/tokens", newTokenForm), "/settings/tokens")
	admin.SignIn(Email, Password)
	Equal(t, createToken(admin), token)

	pool, err := pgxpool.New(t.Context(), m.Settings.DatabaseURL)
	NoError(t, err)
	defer pool.Close()
	cleanUpAfter := func(age string) {
		m.Exec("UPDATE form_submissions SET created_at = now() - $1::text::interval", age)
		NoError(t, once.NewStore(pool, m.App.Hub).Clean(t.Context()))
	}

	// The answer is deleted first, and the key much later.
	cleanUpAfter("31 minutes")
	Equal(t, m.Count("SELECT count(outcome) FROM form_submissions"), 0)
	Equal(t, admin.Post("/settings/tokens", newTokenForm), "/settings/tokens")
	Contains(t, admin.Read("/settings/tokens"), "carried out earlier")

	m.Exec("UPDATE form_submissions SET running_until = now()") // A server that dies in a request leaves it so.
	Contains(t, admin.PostAndRead("/settings/tokens", newTokenForm), "may or may not")
	cleanUpAfter("15 days")
	Equal(t, m.Count("SELECT count(*) FROM form_submissions"), 0)
}

func TestARepeatGetsTheSessionThatALostAnswerHad(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	invitation := m.Invite(Email, "admin")
	s := m.NewSession()
	s.Get("/join?token=" + invitation)
	address, err := url.Parse(m.URL)
	NoError(t, err)

	// The first submission goes through a copy of the session, so the cookies in its answer are lost.
	submitTwice := func(path string, form url.Values, want string) {
		t.Helper()
		form.Set("_once", "key")
		lost := m.NewSession()
		lost.HTTP.Jar.SetCookies(address, s.HTTP.Jar.Cookies(address))
		Equal(t, lost.Post(path, form), want)
		Equal(t, s.Post(path, form), want)
	}
	submitTwice("/join", url.Values{"token": {invitation}, "password": {Password}}, "/")
	Equal(t, s.Get("/"), "200")
	submitTwice("/settings", url.Values{"current": {Password}, "password": {"another long one"}}, "/settings")
	Contains(t, s.Read("/settings"), "The password is changed")
}

func TestAnUploadActsOnce(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	admin := m.AddMember(Email, "admin").Session
	file := ConstantSpec("1") + "\n#" + strings.Repeat(" padding", 5000)

	first := uploadAsNew(admin, "first", file)
	Equal(t, uploadAsNew(admin, "first", file), first)
	Equal(t, m.Count("SELECT count(*) FROM resources"), 1)

	uploadAsNew(admin, "second", file)
	Equal(t, m.Count("SELECT count(*) FROM resources"), 2)
}

// uploadAsNew submits the form that imports a file as a new workflow, and returns where the answer leads.
func uploadAsNew(s Session, key, file string) string {
	s.T.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	NoError(s.T, form.WriteField("_once", key))
	part, err := form.CreateFormFile("file", "flow.yaml")
	NoError(s.T, err)
	fmt.Fprint(part, file)
	NoError(s.T, form.Close())

	response, err := s.HTTP.Post(s.URL+"/workflows?as=new", form.FormDataContentType(), &body)
	NoError(s.T, err)
	response.Body.Close()
	return response.Header.Get("Location")
}
