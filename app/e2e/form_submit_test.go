package e2e

import (
	"bytes"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/net/html"

	"millrace/app"
	"millrace/app/api"
	. "millrace/app/e2e/apptest"
	formstore "millrace/app/service/once"
	"millrace/db/dbtest"
)

var tokenPattern = regexp.MustCompile(`mlr_\w+`)

// pageRoutes lists the patterns of the pages or forms that need a sign-in.
func pageRoutes(m *Server, method string) (patterns []string) {
	roles := RouteRoles()
	for _, route := range slices.Sorted(slices.Values(m.App.Routes)) {
		pattern, found := strings.CutPrefix(route, method+" ")
		isPage := !strings.HasPrefix(pattern, "/api/") && !slices.Contains([]string{api.MCPPath, "/metrics", "/signals"}, pattern)
		if found && isPage && roles[route] != "anyone" {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// answerTo gives all that a browser would see of an answer.
func answerTo(v visitor, path string, form url.Values, headers ...string) string {
	response := v.open("POST", path, form, headers...)
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s\n%s", response.StatusCode, response.Header.Get("Location"), body)
}

func TestEveryFormActsOnce(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	ids, _, _ := oneOfEverything(m)
	admin, conn := invited(m, m.Client, Email, "admin"), dbtest.Connect(t, m.Settings.DatabaseURL)
	changes := func() int { return Count(t, conn, "SELECT count(*) FROM audit") }
	form := url.Values{
		"_once": {"key"}, "decision": {"approve"}, "role": {"operator"}, "name": {"fresh"}, "days": {"7"}, "value": {"v"},
		"email": {"new@example.com"}, "to": {"1"}, "current": {Password}, "password": {Password}, "required": {"false"},
	}
	carriedOut := 0
	for _, pattern := range pageRoutes(m, "POST") {
		path := ids.Replace(pattern) + "?tenant=1"
		first := answerTo(admin.visitor, path, form)
		before := changes()
		second := answerTo(admin.visitor, path, form)
		if changes() != before {
			t.Errorf("%s acted twice", pattern)
		}
		if first[0] == '4' { // A refusal is worked out again.
			Equal(t, pattern+second[:3], pattern+first[:3])
			continue
		}
		carriedOut++
		Equal(t, pattern+second, pattern+first)
	}
	if carriedOut < 40 {
		t.Errorf("only %d forms were carried out", carriedOut)
	}
}

func TestEveryFormLeadsBackAfterASignIn(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	ids, _, _ := oneOfEverything(m)
	admin := invited(m, m.Client, Email, "admin")
	m.Exec("DELETE FROM sessions")
	form := url.Values{"_once": {"key"}, "name": {"late"}, "days": {"7"}}
	for _, pattern := range pageRoutes(m, "POST") {
		Equal(t, admin.send("POST", ids.Replace(pattern), form, "Referer", m.URL+"/runs?status=failed"), "/sign-in?next=%2Fruns%3Fstatus%3Dfailed")
	}
	Equal(t, admin.send("POST", "/settings/tokens", form), "/sign-in?next=%2Fsettings%2Ftokens")
	Equal(t, admin.send("POST", "/example", form), "/sign-in?next=%2F")
	Contains(t, admin.read("GET", "/sign-in", nil), "nothing was done")
	admin.send("POST", "/sign-in", credentials(Email, Password))
	Contains(t, admin.read("GET", "/settings/tokens", nil), "nothing was done")
	Contains(t, admin.read("POST", "/settings/tokens", form), "mlr_")
}

func TestEveryPageNamesItsTenantAndKeysItsForms(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	ids, _, _ := oneOfEverything(m)
	admin := invited(m, m.Client, Email, "admin")
	Equal(t, admin.send("POST", "/settings/tenant", url.Values{"name": {"second"}}), "/settings/people?tenant=2")
	forms := 0
	for _, pattern := range pageRoutes(m, "GET") {
		response := admin.open("GET", ids.Replace(pattern)+"?tenant=1", nil)
		page, err := html.Parse(response.Body)
		response.Body.Close()
		Equal(t, fmt.Sprint(pattern, response.StatusCode, err), fmt.Sprint(pattern, 200, nil))
		for node := range page.Descendants() {
			attributes := attributesOf(node)
			for _, name := range []string{"href", "action", "formaction", "hx-get"} {
				address := attributes[name]
				if strings.HasPrefix(address, "/") && !strings.HasPrefix(address, "/static/") && !strings.Contains(address, "tenant=1") {
					t.Errorf("%s leads to %s", pattern, address)
				}
			}
			if attributes["method"] == "post" {
				forms++
				Equal(t, pattern+attributesOf(node.FirstChild)["name"], pattern+"_once")
				Contains(t, attributes["action"], "tenant=1")
			}
		}
	}
	if forms < 50 {
		t.Errorf("only %d forms were found", forms)
	}
	Equal(t, admin.send("POST", "/workflows/ours/reset?tenant=1", nil), "/workflows/ours?tenant=1")
	Equal(t, admin.send("GET", "/workflows/ours", nil), "404") // The session is still in the tenant that it chose.
}

func attributesOf(node *html.Node) map[string]string {
	all := map[string]string{}
	for _, a := range node.Attr {
		all[a.Key] = a.Val
	}
	return all
}

func TestAnAddressOfALostTenantLeadsToTheRemainingOne(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	rival, person := outsider(m), invited(m, m.Client, "both@example.com", "editor")
	person.send("POST", "/join", url.Values{"token": {linkToken(rival.Client, person.email, "editor")}})
	Must[any](rival.Client, "DELETE", "/people/"+person.email, "")
	Equal(t, person.send("POST", "/example?tenant=2", nil), "/")
	Contains(t, person.read("GET", "/", nil), "don't belong to the tenant", "default/default", "Nothing was done")
	Equal(t, person.send("POST", "/example", nil, "HX-Request", "true", "X-Tenant", "2"), "403")
	Equal(t, len(Must[api.List[api.RunSummary]](m.Client, "GET", "/runs", "").Items), 0)

	v, form := newVisitor(t, m), credentials(person.email, Password)
	form.Set("next", "/runs?tenant=2")
	Equal(t, v.send("GET", v.send("POST", "/sign-in", form), nil), "/")
	Contains(t, v.read("GET", "/", nil), "don't belong to the tenant", "default/default")
}

func TestARepeatWaitsForTheFirstRequestAtAnotherServer(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	other := Serve(t, func(s *app.Settings) { *s = m.Settings })
	admin := invited(m, m.Client, Email, "admin")
	watcher := dbtest.Connect(t, m.Settings.DatabaseURL)
	lock, err := dbtest.Connect(t, m.Settings.DatabaseURL).Begin(t.Context())
	Equal(t, err, nil)
	execute(t, lock.Conn(), "LOCK tokens IN SHARE MODE")

	form := url.Values{"_once": {"key"}, "name": {"deploy"}, "days": {"7"}}
	var secrets [2]string
	var both sync.WaitGroup
	both.Go(func() { secrets[0] = tokenPattern.FindString(admin.read("POST", "/settings/tokens", form)) })
	Until(t, "the first request", func() bool { return Count(t, watcher, "SELECT count(*) FROM form_submissions") == 1 })
	elsewhere := visitor{t, admin.client, other.URL}
	both.Go(func() { secrets[1] = tokenPattern.FindString(elsewhere.read("POST", "/settings/tokens", form)) })
	Until(t, "the repeat", func() bool {
		return Count(t, watcher, `SELECT count(*) FROM pg_stat_activity
			WHERE datname = current_database() AND query LIKE '-- name: GetFormSubmission%'`) > 0
	})
	Equal(t, lock.Commit(t.Context()), nil)
	both.Wait()
	Contains(t, secrets[0], "mlr_")
	Equal(t, secrets[1], secrets[0])
}

func TestAStoredSecretIsForOneBrowserAndExpires(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	admin, conn := invited(m, m.Client, Email, "admin"), dbtest.Connect(t, m.Settings.DatabaseURL)
	deputy := invited(m, m.Client, "deputy@example.com", "admin")
	form := url.Values{"_once": {"key"}, "name": {"deploy"}, "days": {"7"}}
	shown := func(v visitor) string { return tokenPattern.FindString(v.read("POST", "/settings/tokens", form)) }
	secret := shown(admin.visitor)
	Contains(t, secret, "mlr_")
	Equal(t, Count(t, conn, "SELECT count(*) FROM form_submissions WHERE position('Body' IN outcome) = 0 AND position('mlr_' IN outcome) = 0"), 1)

	second := newVisitor(t, m)
	second.send("GET", "/sign-in", nil)
	second.send("POST", "/sign-in", credentials(Email, Password))
	Equal(t, shown(second), "")
	admin.send("POST", "/sign-out", nil)
	Equal(t, admin.send("POST", "/settings/tokens", form), "/settings/tokens")
	admin.send("POST", "/sign-in", credentials(deputy.email, Password))
	Equal(t, admin.send("POST", "/settings/tokens", form), "/settings/tokens")
	admin.send("POST", "/sign-in", credentials(Email, Password))
	Equal(t, shown(admin.visitor), secret)

	pool, err := pgxpool.New(t.Context(), m.Settings.DatabaseURL)
	Equal(t, err, nil)
	defer pool.Close()
	ageBy := func(interval string) {
		execute(t, conn, "UPDATE form_submissions SET created_at = now() - $1::text::interval", interval)
		Equal(t, formstore.NewStore(pool, m.App.Hub).Clean(t.Context()), nil)
	}
	ageBy("31 minutes")
	Equal(t, Count(t, conn, "SELECT count(outcome) FROM form_submissions"), 0)
	Equal(t, admin.send("POST", "/settings/tokens", form), "/settings/tokens")
	Contains(t, admin.read("GET", "/settings/tokens", nil), "carried out earlier")

	execute(t, conn, "UPDATE form_submissions SET running_until = now()") // As a server leaves it that has died.
	Contains(t, admin.read("POST", "/settings/tokens", form), "may or may not")
	ageBy("15 days")
	Equal(t, Count(t, conn, "SELECT count(*) FROM form_submissions"), 0)
}

func TestARepeatGetsTheSessionThatALostAnswerHad(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	v, token := newVisitor(t, m), linkToken(m.Client, Email, "admin")
	v.send("GET", "/join?token="+token, nil)
	address, _ := url.Parse(m.URL)
	repeat := func(path string, form url.Values, want string) {
		t.Helper()
		form.Set("_once", "key")
		deaf := newVisitor(t, m)
		deaf.client.Jar.SetCookies(address, v.client.Jar.Cookies(address))
		Equal(t, deaf.send("POST", path, form), want)
		Equal(t, v.send("POST", path, form), want)
	}
	repeat("/join", url.Values{"token": {token}, "password": {Password}}, "/")
	Equal(t, v.send("GET", "/", nil), "200")
	repeat("/settings", url.Values{"current": {Password}, "password": {"another long one"}}, "/settings")
	Contains(t, v.read("GET", "/settings", nil), "The password is changed")
}

func TestAnUploadActsOnce(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	admin, conn := invited(m, m.Client, Email, "admin"), dbtest.Connect(t, m.Settings.DatabaseURL)
	importAs := func(key string) string {
		var body bytes.Buffer
		parts := multipart.NewWriter(&body)
		Equal(t, parts.WriteField("_once", key), nil)
		file, _ := parts.CreateFormFile("file", "flow.yaml")
		fmt.Fprintf(file, constant+"\n#%s", "1", strings.Repeat(" padding", 5000))
		Equal(t, parts.Close(), nil)
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, m.URL+"/workflows?as=new", &body)
		request.Header.Set("Content-Type", parts.FormDataContentType())
		response, err := admin.client.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		return response.Header.Get("Location")
	}
	Equal(t, importAs("first"), importAs("first"))
	Equal(t, Count(t, conn, "SELECT count(*) FROM resources"), 1)
	importAs("second")
	Equal(t, Count(t, conn, "SELECT count(*) FROM resources"), 2)
}
