package e2e

import (
	"net/http"
	"strings"
	"testing"

	. "millrace/app/e2e/apptest"
)

func TestWebFetchGivesAPageAsText(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	page := func(contentType, body string) http.HandlerFunc { return Reply(200, body, "Content-Type", contentType) }
	redirect := func(to string) http.HandlerFunc { return Reply(302, "", "Location", to) }
	fetching := func(replies ...http.HandlerFunc) string {
		return m.Apply(toolSpec(OneRetry, "web_fetch/web_fetch", "link_url: "+NewPeer(t, replies...).URL))
	}
	fetch := func(replies ...http.HandlerFunc) string { return m.RunForResult(fetching(replies...), `{}`) }

	withLink := page("text/html", "<script>x()</script><h1>Mühle</h1><a href=b>Next</a>")
	Contains(t, fetch(Reply(301, "", "Location", "/a/"), withLink), `# Mühle\n\n[Next](http://127.0.0.1`)
	Contains(t, fetch(page("text/html", "<meta charset=latin1><p>M\xfchle")), `"content":"Mühle"`)
	Contains(t, fetch(page("text/html", "<p>"+strings.Repeat("a ", 900)+"Mühle")), `a Mühle"`)
	Contains(t, fetch(page("application/json", `{"a": "<b>"}`)), `"content":"{\"a\": \"<b>\"}"`)

	for want, reply := range map[string]http.HandlerFunc{
		"redirects more than 5": redirect("/"),
		"must start with https": redirect(strings.Replace(NewPeer(t).URL, "http:", "ftp:", 1)),
		"not text":              page("image/png", "x"),
		"404":                   Reply(404, "gone"),
		"limit of 5 MiB":        page("text/plain", strings.Repeat("x", 6<<20)),
	} {
		Equal(t, m.RunToFailure(fetching(reply), `{}`, want).Steps[0].Attempts, 1)
	}
}

func TestWebFetchRefusesAPrivateAddress(t *testing.T) {
	t.Parallel()
	m := Serve(t, allowNoHosts)
	site := NewPeer(t)
	name := m.Apply(toolSpec(NoRetry, "web_fetch/web_fetch", "url: "+site.URL))
	m.RunToFailure(name, `{}`, "MILLRACE_ALLOW_HOSTS")
	Equal(t, site.Count(), 0)
}

func TestWebSearchWorksWithSearXNGAndBrave(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(toolSpec(NoRetry, "web_search/web_search", "search_query: 'mills & weirs #1', limit: '1'"))
	m.RunToFailure(name, `{}`, "ApiCredential named web-search")

	useEngine := func(engine string, peer *Peer) {
		m.Applyf(`
kind: ApiCredential
metadata: {name: web-search}
spec: {baseUrl: %q, auth: {type: bearer, secret: search-key}, settings: {engine: %s}}`, peer.URL, engine)
	}
	const hits = `[{"title": "Weirs", "url": "https://example.com", "content": "Low dams.", "description": "Low dams."}, {}]`
	const want = `[{"title":"Weirs","url":"https://example.com","snippet":"Low dams."}]`

	searxng := NewPeer(t, Reply(200, `{"results": `+hits+`}`), Reply(200, "<html>"))
	useEngine("searxng", searxng)
	Equal(t, m.RunForResult(name, `{}`), want)
	Equal(t, searxng.Next().URL.String(), "/search?format=json&q=mills+%26+weirs+%231")
	m.RunToFailure(name, `{}`, "check its baseUrl")

	brave := NewPeer(t, Reply(200, `{"web": {"results": `+hits+`}}`), Reply(200, `{"query": {}}`))
	useEngine("brave", brave)
	Equal(t, m.RunForResult(name, `{}`), want)
	Equal(t, m.RunForResult(name, `{}`), "[]")
	request := brave.Next()
	Equal(t, request.URL.Path, "/res/v1/web/search")
	Equal(t, request.Header.Get("X-Subscription-Token"), "search-key")
	m.Refused(409, "DELETE", "/catalog/ApiCredential/web-search", "", "used by")
}
