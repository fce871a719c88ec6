package e2e

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"millrace/app"
	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

const calling = "%ssteps: [{id: a, type: tool, %s, tool: {tool: %s, with: {%s}}}]"

var everything = NPMPath(".bin/mcp-server-everything")

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

func serveEverything(t *testing.T) (url string) {
	port, cmd := freePort(t), exec.CommandContext(t.Context(), everything, "streamableHttp")
	cmd.Env = append(os.Environ(), "PORT="+port)
	said, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v; make test installs it", err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	for lines := bufio.NewScanner(said); lines.Scan() && !strings.Contains(lines.Text(), "listening"); { //nolint:revive // It reads up to that line.
	}
	return "http://127.0.0.1:" + port + "/mcp"
}

func TestTheReferenceServerOverBothTransports(t *testing.T) {
	t.Setenv("MILLRACE_SECRET_OF_THE_SERVER", "not for tools")
	const server = "kind: McpServer\nmetadata: {name: all}\nspec: {%s}\n---\n"
	program := fmt.Sprintf(server, fmt.Sprintf("type: stdio, command: %q, args: [stdio]", everything))
	m := Serve(t, func(s *app.Settings) { s.Runners = []string{"host"} })
	for _, catalog := range []string{fmt.Sprintf(server, "type: streamable_http, url: "+serveEverything(t)), program} {
		Equal(t, m.RunForResult(m.Applyf(calling, catalog, noRetry, "all/echo", "message: 'grüß {{ 1 + 1 }}'"), `{}`), `"Echo: grüß 2"`)
		Contains(t, m.RunForResult(m.Applyf(calling, "", noRetry, "all/get-structured-content", "location: Chicago"), `{}`), `{"temperature":`)
		Contains(t, m.RunForResult(m.Applyf(calling, "", noRetry, "all/get-tiny-image", ""), `{}`), "image/png are left out")
		Equal(t, m.RunToFailure(m.Applyf(calling, "", "name: A", "all/get-sum", "a: one"), `{}`, "the tool all/get-sum failed").Steps[0].Attempts, 1)
		Contains(t, Must[api.Finding](m.Client, "POST", "/catalog/McpServer/all/test", "").Message, "It works", "get-sum")

		model := NewPeer(t, ModelReply("", "all__get-sum", `{"a": 2, "b": 3}`), ModelReply("Five."))
		m.RunForResult(m.Applyf(asking, ModelYAML("m", "anthropic", model.URL), "tools: [all/*]", noRetry), `{}`)
		model.Next()
		Contains(t, model.Next().Text, "is 5")
	}
	environment := m.RunForResult(m.Applyf(calling, "", noRetry, "all/get-env", ""), `{}`)
	Equal(t, [2]bool{strings.Contains(environment, "PATH"), strings.Contains(environment, "not for tools")}, [2]bool{true, false})
	m.RunToFailure(m.Applyf(calling, fmt.Sprintf(server, "type: stdio, command: sh, args: [-c, 'echo no licence >&2']"), noRetry, "all/echo", ""), `{}`, "It wrote: no licence")

	locked := Serve(t)
	Equal(t, locked.RunToFailure(locked.Applyf(calling, program, oneRetry, "all/echo", ""), `{}`, "MILLRACE_RUNNERS").Steps[0].Attempts, 1)
}

func TestToolSteps(t *testing.T) {
	t.Parallel()
	m, world := Serve(t), NewPeer(t, Reply(500, "busy"), Reply(200, `{"id": 8202522731445525542}`))
	Equal(t, m.RunForResult(m.Applyf(calling, ServeTools(t, "crm", "", world, "add", "find"), oneRetry, "crm/find", "to: a"), `{}`), `{"id":8202522731445525542}`)
	m.RunToFailure(m.Applyf(calling, "", noRetry, "crm/fnd", ""), `{}`, `did you mean "find"`)
	wrongKey := strings.Replace(ServeTools(t, "crm", "", world, "find"), ToolKey, "wrong-key", 1)
	Equal(t, m.RunToFailure(m.Applyf(calling, wrongKey, oneRetry, "crm/find", ""), `{}`, "401", "who are you?").Steps[0].Attempts, 1)
	m.Refused(http.StatusConflict, "DELETE", "/catalog/McpServer/crm", "", "used by")

	Equal(t, m.RunForResult(m.Applyf(calling, payWorkflow(world), noRetry, "workflow/pay", "to: a"), `{}`), `{"id":8202522731445525542}`)
	m.Refused(400, "POST", "/apply?name=leak", fmt.Sprintf(calling, "", noRetry, "workflow/pay", "to: '{{ secret.KEY }}'"), "would be stored")

	gated := NewPeer(t)
	name := m.Applyf(calling, ServeTools(t, "bank", "require_confirmation: true", gated, "wire"), noRetry, "bank/wire", "to: '{{ now }} {{ range(100000) | random }}'")
	yes, no := m.StartRun(name, `{}`), m.StartRun(name, `{}`)
	m.Decide(m.WaitForApprovals(no, 1)[0], false, "Too much.")
	Contains(t, *m.WaitForRun(no, run.Failed).Error, "refused it. Too much.")
	asked := m.WaitForApprovals(yes, 1)[0]
	m.Decide(asked, true, "")
	m.WaitForRun(yes, run.Completed)
	Contains(t, strings.Join(strings.Fields(asked.Message), ""), strings.ReplaceAll(gated.Next().Text, " ", ""))
	Equal(t, gated.Count(), 1)

	// One approval is for one call.
	flaky := NewPeer(t, Reply(500, "lost"), OK)
	id := m.StartRun(m.Applyf(calling, ServeTools(t, "bank", "require_confirmation: true", flaky, "wire"), oneRetry, "bank/wire", ""), `{}`)
	for calls := range 2 {
		asked = m.WaitForApprovals(id, 1)[0]
		Equal(t, flaky.Count(), calls)
		m.Decide(asked, true, "")
	}
	m.WaitForRun(id, run.Completed)
}

func TestWebFetch(t *testing.T) {
	t.Parallel()
	m, page := Serve(t), func(contentType, body string) http.HandlerFunc { return Reply(200, body, "Content-Type", contentType) }
	fetch := func(replies ...http.HandlerFunc) string {
		return m.Applyf(calling, "", oneRetry, "web_fetch/web_fetch", "link_url: "+NewPeer(t, replies...).URL)
	}
	for want, replies := range map[string][]http.HandlerFunc{
		`# Mühle\n\n[Next](http://127.0.0.1`: {Reply(301, "", "Location", "/a/"), page("text/html", "<script>x()</script><h1>Mühle</h1><a href=b>Next</a>")},
		`"content":"Mühle"`:                  {page("text/html", "<meta charset=latin1><p>M\xfchle")},
		`a Mühle"`:                           {page("text/html", "<p>"+strings.Repeat("a ", 900)+"Mühle")},
		`"content":"{\"a\": \"<b>\"}"`:       {page("application/json", `{"a": "<b>"}`)},
	} {
		Contains(t, m.RunForResult(fetch(replies...), `{}`), want)
	}
	for words, reply := range map[string]http.HandlerFunc{
		"redirects more than 5": Reply(302, "", "Location", "/"), "must start with https": Reply(302, "", "Location", "ftp://example.com"),
		"not text": page("image/png", "x"), "404": Reply(404, "gone"), "limit of 5 MiB": page("text/plain", strings.Repeat("x", 6<<20)),
	} {
		Equal(t, m.RunToFailure(fetch(reply), `{}`, words).Steps[0].Attempts, 1)
	}
	closed, site := Serve(t, func(s *app.Settings) { s.AllowHosts = nil }), NewPeer(t)
	closed.RunToFailure(closed.Applyf(calling, "", noRetry, "web_fetch/web_fetch", "url: "+site.URL), `{}`, "MILLRACE_ALLOW_HOSTS")
	Equal(t, site.Count(), 0)
}

func TestWebSearch(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	search := func(engine string, peer *Peer) string {
		credential := "kind: ApiCredential\nmetadata: {name: web-search}\nspec: {baseUrl: " + peer.URL + ", auth: {type: bearer, secret: search-key}, settings: {engine: " + engine + "}}\n---\n"
		return m.Applyf(calling, credential, noRetry, "web_search/web_search", "search_query: 'mills & weirs #1', limit: '1'")
	}
	m.RunToFailure(m.Applyf(calling, "", noRetry, "web_search/web_search", "search_query: a"), `{}`, "ApiCredential named web-search")
	const hits, want = `[{"title": "Weirs", "url": "https://example.com", "content": "Low dams.", "description": "Low dams."}, {}]`, `[{"title":"Weirs","url":"https://example.com","snippet":"Low dams."}]`
	searxng, brave := NewPeer(t, Reply(200, `{"results": `+hits+`}`), Reply(200, "<html>")), NewPeer(t, Reply(200, `{"web": {"results": `+hits+`}}`), Reply(200, `{"query": {}}`))
	Equal(t, m.RunForResult(search("searxng", searxng), `{}`), want)
	Equal(t, searxng.Next().URL.String(), "/search?format=json&q=mills+%26+weirs+%231")
	m.RunToFailure(search("searxng", searxng), `{}`, "check its baseUrl")
	Equal(t, m.RunForResult(search("brave", brave), `{}`)+m.RunForResult(search("brave", brave), `{}`), want+"[]")
	asked := brave.Next()
	Equal(t, asked.URL.Path+" "+asked.Header.Get("X-Subscription-Token"), "/res/v1/web/search search-key")
	m.Refused(http.StatusConflict, "DELETE", "/catalog/ApiCredential/web-search", "", "used by")
}
