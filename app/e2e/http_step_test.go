package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"millrace/app"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

func TestRequestsKeepValuesAsData(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const nasty = `"a\",\"b\":&c=<d> {{ run.id }}"`
	for _, c := range []struct{ block, x, target, contentType, body string }{
		{`body: {n: "{{ inputs.x }}", t: "n={{ inputs.x }}"}`, `8202522731445525542`, "/", "application/json", `{"n":8202522731445525542,"t":"n=8202522731445525542"}`},
		{`body: '{"t": "say {{ inputs.x }}"}'`, nasty, "/", "application/json", `{"t":"say a\",\"b\":&c=<d> {{ run.id }}"}`},
		{`body: "{{ inputs.x }}"`, `{"z": 1, "a": "\u0000"}`, "/", "application/json", `{"z":1,"a":"\u0000"}`},
		{`body: "{{ inputs.x }}"`, `"{\"a\": 1}"`, "/", "text/plain; charset=utf-8", `{"a": 1}`},
		{`body: '{"a":  1}'`, `1`, "/", "application/json", `{"a":  1}`},
		{`body: "q={{ inputs.x }}", headers: {content-type: application/x-www-form-urlencoded}`, `"a&b=c d"`, "/", "application/x-www-form-urlencoded", "q=a%26b%3Dc%20d"},
		{`body: "<q>{{ inputs.x }}</q>", headers: {Content-Type: text/xml}`, `"</q>&"`, "/", "text/xml", "<q>&lt;/q&gt;&amp;</q>"},
		{`body: {optional: "{{ inputs.x }}"}`, `null`, "/", "application/json", `{"optional":null}`},
	} {
		peer := NewPeer(t)
		m.RunForResult(m.Applyf(httpStep, `method: post, url: "`+peer.URL+`", `+c.block), `{"x": `+c.x+`}`)
		got := peer.Next()
		Equal(t, [3]string{got.RequestURI, got.Header.Get("Content-Type"), got.Text}, [3]string{c.target, c.contentType, c.body})
	}

	peer := NewPeer(t)
	name := m.Applyf(httpStep, `url: "`+peer.URL+`/f/{{ inputs.x }}?q={{ inputs.x }}&typed=é b", headers: {X-Note: "{{ inputs.x }}"}`)
	m.RunForResult(name, `{"x": "a/b?c#d"}`)
	got := peer.Next()
	Equal(t, got.RequestURI, "/f/a/b%3Fc%23d?q=a%2Fb%3Fc%23d&typed=%C3%A9%20b")
	Equal(t, got.Header.Get("Idempotency-Key"), "")
	m.RunToFailure(name, `{"x": "a\r\nX-Admin: 1"}`, "X-Note", "one line")
	m.RunToFailure(name, `{"x": "../admin"}`, "climb")
	m.RunToFailure(name, `{}`, "empty")
	Equal(t, peer.Count(), 1)
}

func TestReplies(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	for _, c := range []struct{ contentType, body, want string }{
		{"application/json", `{"z": 1.10, "a": 8202522731445525542}`, `[{"z":1.10,"a":8202522731445525542},true]`},
		{"text/plain", "\uFEFF[1]", `[[1],true]`},
		{"text/plain", "42", `["42",false]`},
		{"application/problem+json", "42", `[42,true]`},
		{"application/json", `{"cut": `, `["{\"cut\": ",false]`},
		{"text/plain; charset=ISO-8859-1", "caf\xe9", `["café",false]`},
		{"application/octet-stream", "\xff\x00", "[\"\uFFFD\\u0000\",false]"},
		{"application/json", "", `["",false]`},
	} {
		peer := NewPeer(t, Reply(200, c.body, "Content-Type", c.contentType))
		Equal(t, m.RunForResult(m.Applyf(httpStep+"\nresult: ['{{ steps.a.output.body }}', '{{ steps.a.output.json }}']", `url: "`+peer.URL+`"`), `{}`), c.want)
	}
}

func TestWhichFailuresAreRetried(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	elsewhere := NewPeer(t)
	for _, c := range []struct {
		reply    http.HandlerFunc
		requests int
		message  string
	}{
		{Reply(500, "broken \x00 \xff"), 3, "500 Internal Server Error: broken"},
		{Reply(408, ""), 3, "408"},
		{Reply(429, ""), 3, "429"},
		{Reply(404, `{"why": "gone"}`), 1, `{"why":"gone"}`},
		{Reply(302, "", "Location", elsewhere.URL), 1, "Redirects are not followed"},
		{Reply(200, strings.Repeat("x", 16<<20+1)), 1, "limit of 16 MiB"},
		{func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, 3, "EOF"},
	} {
		peer := NewPeer(t, c.reply)
		failed := m.RunToFailure(m.Applyf(httpStep, `url: "`+peer.URL+`"`), `{}`, `Step "a" failed`, c.message)
		Equal(t, [2]int{peer.Count(), failed.Steps[0].Attempts}, [2]int{c.requests, c.requests})
	}
	Equal(t, elsewhere.Count(), 0)

	expecting := NewPeer(t, Reply(404, ""), OK)
	name := m.Applyf(httpStep, `expectStatus: [404], url: "`+expecting.URL+`"`)
	Contains(t, m.RunForResult(name, `{}`), `"status":404`)
	m.RunToFailure(name, `{}`, "200")
}

func TestAttemptsShareAKeyAndHonourRetryAfter(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, Hang, Reply(503, "", "Retry-After", "1"), OK)
	r := m.WaitForRun(m.StartRun(m.Applyf(`
start: a
steps:
  - {id: a, type: http, http: {method: PUT, url: "%s"}, timeoutSeconds: 0.5, retry: {initialIntervalSeconds: 0}, next: b}
  - {id: b, type: http, http: {method: PUT, url: "%[1]s"}}`, peer.URL), `{}`), run.Completed)
	first, second, third, next := peer.Next(), peer.Next(), peer.Next(), peer.Next()
	key := first.Header.Get("Idempotency-Key")
	if key == "" || second.Header.Get("Idempotency-Key") != key || third.Header.Get("Idempotency-Key") != key || next.Header.Get("Idempotency-Key") == key {
		t.Errorf("keys: %v %v %v %v", first.Header, second.Header, third.Header, next.Header)
	}
	if waited := third.At.Sub(second.At); waited < time.Second {
		t.Errorf("waited only %s", waited)
	}
	_, detail := m.Call("GET", "/runs/"+r.ID+"/steps/1", "")
	Contains(t, detail, "timeout of 500ms", "503", `"number":3`)
}

func TestAMissingValueIsAMistakeOnlyOnItsWayOut(t *testing.T) {
	t.Parallel()
	m, source, sink := Serve(t), NewPeer(t, Reply(200, `{"amount": "1,200"}`)), NewPeer(t)
	after := func(step string) string {
		return m.Applyf(`
start: get
steps:
  - {id: get, type: http, http: {url: "%s"}, next: use, onError: rescue}
  - {id: rescue, type: transform, transform: {value: 1}, next: use}
  - {id: use, %s}`, source.URL, step)
	}
	send := func(body string) string {
		return after(`type: http, http: {method: POST, url: "` + sink.URL + `", body: ` + body + `}`)
	}
	m.RunToFailure(send(`["{{ steps.get.output.body.amout }}"]`), `{}`, "steps.get.output.body.amout", "has the keys amount", "default")
	m.RunToFailure(after(`type: condition, condition: {left: "{{ steps.get.output.body.amount }}", operator: gt, right: 1000}`), `{}`, "1,200", "1000")
	m.RunToFailure(after(`type: condition, condition: {left: "{{ steps.get.output.body.gone }}", operator: lt, right: 5}`), `{}`, "an empty value")
	Equal(t, sink.Count(), 0)

	m.RunForResult(send(`["{{ steps.get.output.body.amout | default(0) }}", "{{ steps.rescue.output.a.b }}", "{{ steps.get.error }}", "{{ steps.get.output.error }}"]`), `{}`)
	Equal(t, sink.Next().Text, `[0,null,null,null]`)

	r := m.WaitForRun(m.StartRun(after(`type: transform, transform: {value: "<{{ steps.get.output.body.amout }}>"}`), `{}`), run.Completed)
	_, detail := m.Call("GET", "/runs/"+r.ID+"/steps/2", "")
	Contains(t, detail, `"output":"<>"`, "amout doesn't exist")
}

func TestCredentials(t *testing.T) {
	t.Parallel()
	const secret = "s3cr3t/+key=7f"
	echo := func(w http.ResponseWriter, r *http.Request) {
		sent := r.Header.Get("Authorization") + r.Header.Get("X-Key")
		Reply(400, fmt.Sprintf(`{"sent": %q, %q: [%q, %q]}`, sent, secret, url.QueryEscape(secret), base64.StdEncoding.EncodeToString([]byte("x"+secret))), "X-Echo", sent)(w, r)
	}
	m, peer, other := Serve(t), NewPeer(t, echo), NewPeer(t)
	credential := "kind: ApiCredential\nmetadata: {name: crm}\nspec: {baseUrl: '%s', auth: {%s}}"
	name := m.Applyf(httpStep, `apiCredential: crm, url: "{{ inputs.x }}"`)
	m.RunToFailure(name, `{"x": "/a"}`, `no ApiCredential named "crm"`)

	basic := base64.StdEncoding.EncodeToString([]byte("me:" + secret))
	for auth, want := range map[string]string{"type: bearer": "Bearer " + secret, "type: basic, username: me": "Basic " + basic, "type: header, header: X-Key, prefix: 'Key '": "Key " + secret} {
		m.Applyf(credential, peer.URL+"/v2/", auth+", secret: '"+secret+"'")
		m.RunToFailure(name, `{"x": "/people?n=1"}`, "[secret]")
		got := peer.Next()
		Equal(t, [2]string{got.RequestURI, got.Header.Get("Authorization") + got.Header.Get("X-Key")}, [2]string{"/v2/people?n=1", want})
	}
	for _, outside := range []string{other.URL + "/v2/a", peer.URL + "/v20", "/../admin", "/%2e%2e/admin", "/a/..;/..;/admin"} {
		m.RunToFailure(name, `{"x": "`+outside+`"}`, "only for addresses under")
	}
	Equal(t, [2]int{peer.Count(), other.Count()}, [2]int{3, 0})

	m.Applyf(credential, peer.URL+"/v2/", "type: bearer")
	m.RunToFailure(name, `{"x": "`+peer.URL+`/v2/next"}`, "400")
	Equal(t, peer.Next().Header.Get("Authorization"), "Bearer "+secret)
	m.Refused(400, "POST", "/apply", fmt.Sprintf(credential, other.URL, "type: bearer"), "auth.secret", "baseUrl")

	_, shown := m.Call("GET", "/catalog/ApiCredential/crm", "")
	var stored string
	err := dbtest.Connect(t, m.Settings.DatabaseURL).QueryRow(t.Context(), `SELECT string_agg(query_to_xml('TABLE ' || tablename, true, false, '')::text, '') ||
		(SELECT string_agg(encode(secret, 'escape'), '') FROM resources) FROM pg_tables WHERE schemaname = 'public'`).Scan(&stored)
	if err != nil {
		t.Fatal(err)
	}
	Contains(t, stored, "[secret]")
	for _, leak := range []string{"s3cr3t", basic[4:16], base64.StdEncoding.EncodeToString([]byte("x" + secret))[4:16]} {
		if strings.Contains(stored+shown, leak) {
			t.Errorf("%q is stored or shown", leak)
		}
	}
}

func TestPrivateAddressesAreRefusedByDefault(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t, func(s *app.Settings) { s.AllowHosts = nil }), NewPeer(t)
	for _, address := range []string{peer.URL, strings.Replace(peer.URL, "127.0.0.1", "localhost", 1)} {
		Equal(t, m.RunToFailure(m.Applyf(httpStep, `url: "`+address+`"`), `{}`, "MILLRACE_ALLOW_HOSTS").Steps[0].Attempts, 1)
	}
	m.RunToFailure(m.Applyf("%sstart: a\nsteps: [{id: a, type: agent, agent: {prompt: Hello}}]", AssistantYAML(peer.URL)), `{}`, "MILLRACE_ALLOW_HOSTS")
	Equal(t, peer.Count(), 0)
}

func TestManyLargeRepliesAtOnceAllArrive(t *testing.T) {
	t.Parallel()
	body := `{"list": [` + strings.Repeat("0,", 600_000) + `0]}`
	m, peer := Serve(t), NewPeer(t, Reply(500, body), Reply(200, body))
	name := m.Applyf(`steps:
  - {id: get, type: http, foreach: [1, 2, 3, 4, 5, 6], retry: {maximumAttempts: 2, initialIntervalSeconds: 1}, http: {url: "%s"}}
  - {id: count, needs: [get], type: transform, transform: {value: "{%% for reply in steps.get.output %%}{{ reply.body.list | length }} {%% endfor %%}"}}`, peer.URL)
	Equal(t, m.RunForResult(name, `{}`), `"`+strings.Repeat("600001 ", 6)+`"`)
}
