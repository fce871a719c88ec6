package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	. "millrace/app/e2e/apptest"
)

func TestAValueInARequestBodyStaysData(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	for _, test := range []struct{ fields, x, wantType, wantBody string }{
		{
			fields:   `body: {n: "{{ inputs.x }}", t: "n={{ inputs.x }}"}`,
			x:        `8202522731445525542`,
			wantType: "application/json",
			wantBody: `{"n":8202522731445525542,"t":"n=8202522731445525542"}`,
		},
		{
			fields:   `body: '{"t": "say {{ inputs.x }}"}'`,
			x:        `"a\",\"b\":&c=<d> {{ run.id }}"`,
			wantType: "application/json",
			wantBody: `{"t":"say a\",\"b\":&c=<d> {{ run.id }}"}`,
		},
		{
			fields:   `body: "{{ inputs.x }}"`,
			x:        `{"z": 1, "a": "\u0000"}`,
			wantType: "application/json",
			wantBody: `{"z":1,"a":"\u0000"}`,
		},
		{
			fields:   `body: "{{ inputs.x }}"`,
			x:        `"{\"a\": 1}"`,
			wantType: "text/plain; charset=utf-8",
			wantBody: `{"a": 1}`,
		},
		{
			fields:   `body: '{"a":  1}'`,
			x:        `1`,
			wantType: "application/json",
			wantBody: `{"a":  1}`,
		},
		{
			fields:   `body: "q={{ inputs.x }}", headers: {content-type: application/x-www-form-urlencoded}`,
			x:        `"a&b=c d"`,
			wantType: "application/x-www-form-urlencoded",
			wantBody: "q=a%26b%3Dc%20d",
		},
		{
			fields:   `body: "<q>{{ inputs.x }}</q>", headers: {Content-Type: text/xml}`,
			x:        `"</q>&"`,
			wantType: "text/xml",
			wantBody: "<q>&lt;/q&gt;&amp;</q>",
		},
		{
			fields:   `body: {optional: "{{ inputs.x }}"}`,
			x:        `null`,
			wantType: "application/json",
			wantBody: `{"optional":null}`,
		},
	} {
		peer := NewPeer(t)
		name := m.Apply(HTTPSpec(fmt.Sprintf("method: post, url: %q, %s", peer.URL, test.fields)))
		m.RunToCompletion(name, `{"x": `+test.x+`}`)
		request := peer.Next()
		Equal(t, request.RequestURI, "/")
		Equal(t, request.Header.Get("Content-Type"), test.wantType)
		Equal(t, request.Text, test.wantBody)
	}
}

func TestAValueInAnAddressOrAHeaderStaysData(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t)
	address := peer.URL + "/f/{{ inputs.x }}?q={{ inputs.x }}&typed=é b"
	name := m.Apply(HTTPSpec(`url: "` + address + `", headers: {X-Note: "{{ inputs.x }}"}`))

	m.RunToCompletion(name, `{"x": "a/b?c#d"}`)
	request := peer.Next()
	Equal(t, request.RequestURI, "/f/a/b%3Fc%23d?q=a%2Fb%3Fc%23d&typed=%C3%A9%20b")
	Equal(t, request.Header.Get("Idempotency-Key"), "")

	m.RunToFailure(name, `{"x": "a\r\nX-Admin: 1"}`, "X-Note", "one line")
	m.RunToFailure(name, `{"x": "../admin"}`, "climb")
	m.RunToFailure(name, `{}`, "empty")
	Equal(t, peer.Count(), 1)
}

func TestAReplyIsReadAsJSONOrAsText(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const result = "\nresult: ['{{ steps.a.output.body }}', '{{ steps.a.output.json }}']"
	for _, test := range []struct{ contentType, body, want string }{
		{"application/json", `{"z": 1.10, "a": 8202522731445525542}`, `[{"z":1.10,"a":8202522731445525542},true]`},
		{"text/plain", "\uFEFF[1]", `[[1],true]`},
		{"text/plain", "42", `["42",false]`},
		{"application/problem+json", "42", `[42,true]`},
		{"application/json", `{"cut": `, `["{\"cut\": ",false]`},
		{"text/plain; charset=ISO-8859-1", "caf\xe9", `["café",false]`},
		{"text/html", "<meta charset=latin1>\xe9", `["<meta charset=latin1>é",false]`},
		{"application/octet-stream", "plain", `["plain",false]`},
		{"image/png", "", `["",false]`},
		{"application/json", "", `["",false]`},
	} {
		peer := NewPeer(t, Reply(200, test.body, "Content-Type", test.contentType))
		name := m.Apply(getSpec(peer.URL) + result)
		Equal(t, m.RunForResult(name, `{}`), test.want)
	}
}

func TestOnlyTransientFailuresAreRetried(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	elsewhere := NewPeer(t)
	for _, test := range []struct {
		reply        http.HandlerFunc
		wantAttempts int
		wantError    string
	}{
		{Reply(500, "broken \x00 \xff"), 3, "500 Internal Server Error: broken"},
		{Reply(408, ""), 3, "408"},
		{Reply(429, ""), 3, "429"},
		{DropConnection, 3, "EOF"},
		{Reply(404, `{"why": "gone"}`), 1, `{"why":"gone"}`},
		{Reply(300, "", "Location", elsewhere.URL), 1, "Redirects are not followed"},
		{Reply(200, strings.Repeat("x", 16<<20+1)), 1, "limit of 16 MiB; ask for less at a time, or set response: file"},
	} {
		peer := NewPeer(t, test.reply)
		r := m.RunToFailure(m.Apply(getSpec(peer.URL)), `{}`, `Step "a" failed`, test.wantError)
		Equal(t, r.Steps[0].Attempts, test.wantAttempts)
		Equal(t, peer.Count(), test.wantAttempts)
	}
	Equal(t, elsewhere.Count(), 0)
}

func TestExpectStatusSaysWhatCountsAsSuccess(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, Reply(404, ""), OK)
	name := m.Apply(HTTPSpec("expectStatus: [404], url: " + peer.URL))
	Contains(t, m.RunForResult(name, `{}`), `"status":404`)
	m.RunToFailure(name, `{}`, "200")
}

func TestAttemptsShareAKeyAndHonourRetryAfter(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, Hang, Reply(503, "", "Retry-After", "1"), OK)
	name := m.Applyf(`
start: a
steps:
  - id: a
    type: http
    http: {method: PUT, url: "%[1]s"}
    timeoutSeconds: 0.5
    retry: {initialIntervalSeconds: 0}
    next: b
  - {id: b, type: http, http: {method: PUT, url: "%[1]s"}}`, peer.URL)
	r := m.RunToCompletion(name, `{}`)

	key := nextKey(peer)
	second := peer.Next()
	third := peer.Next()
	NotEqual(t, key, "")
	Equal(t, second.Header.Get("Idempotency-Key"), key)
	Equal(t, third.Header.Get("Idempotency-Key"), key)
	NotEqual(t, nextKey(peer), key) // This request is the next step's.

	if waited := third.At.Sub(second.At); waited < time.Second {
		t.Errorf("waited only %s", waited)
	}
	Contains(t, m.GetText("/runs/"+r.ID+"/steps/1"), "timeout of 500ms", "503", `"number":3`)
}

func TestPrivateAddressesAreRefusedByDefault(t *testing.T) {
	t.Parallel()
	m := Serve(t, allowNoHosts)
	peer := NewPeer(t)
	for _, address := range []string{peer.URL, strings.Replace(peer.URL, "127.0.0.1", "localhost", 1)} {
		r := m.RunToFailure(m.Apply(getSpec(address)), `{}`, "MILLRACE_ALLOW_HOSTS")
		Equal(t, r.Steps[0].Attempts, 1)
	}

	asksAModel := m.Apply(AssistantYAML(peer.URL) + oneStepSpec("type: agent, agent: {prompt: Hello}"))
	m.RunToFailure(asksAModel, `{}`, "MILLRACE_ALLOW_HOSTS")
	Equal(t, peer.Count(), 0)
}

func TestALargeResultIsStoredWhole(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	body := `"` + strings.Repeat("é", 4<<20) + `"`
	peer := NewPeer(t, Reply(200, body))
	name := m.Apply(getSpec(peer.URL) + "\nresult: '{{ steps.a.output.body }}'")
	Equal(t, m.RunForResult(name, `{}`), body)
}

func TestManyLargeRepliesAtOnceAllArrive(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	body := `{"list": [` + strings.Repeat("0,", 600_000) + `0]}`
	peer := NewPeer(t, Reply(500, body), Reply(200, body))
	name := m.Applyf(`
steps:
  - id: get
    type: http
    foreach: [1, 2, 3, 4, 5, 6]
    retry: {maximumAttempts: 2, initialIntervalSeconds: 1}
    http: {url: "%s"}
  - id: count
    needs: [get]
    type: transform
    transform: {value: "{%% for reply in steps.get.output %%}{{ reply.body.list | length }} {%% endfor %%}"}`, peer.URL)
	Equal(t, m.RunForResult(name, `{}`), `"`+strings.Repeat("600001 ", 6)+`"`)
}
