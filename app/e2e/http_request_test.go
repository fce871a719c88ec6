package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"millrace/app"
	. "millrace/app/e2e/apptest"
)

func redirectTo(status int, address string, headers ...string) http.HandlerFunc {
	return Reply(status, "", append(headers, "Location", address)...)
}

func TestARedirectTakesNothingToAnotherOrigin(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	var home *Peer
	other := NewPeer(t, func(w http.ResponseWriter, r *http.Request) {
		redirectTo(302, home.URL+"/api/back", "Set-Cookie", "foreign=1")(w, r)
	})
	home = NewPeer(t,
		redirectTo(307, "/api/b", "Set-Cookie", "early=a1; Path=/"),
		redirectTo(303, "/outside"),
		redirectTo(308, other.URL),
		Reply(200, `{"n": 1}`, "Set-Cookie", `prefs={"a":1}; Expires=Wed, 09 Jun 2032 10:18:14 GMT`))
	spec := HTTPSpec("apiCredential: api, url: /a, headers: {X-Own: mine}, body: sent")
	result := m.RunForResult(m.Apply(CredentialYAML("api", home.URL+"/api", "key-77aa90")+spec), `{}`)
	Contains(t, result, `"body":{"n":1}`, `"cookies":{"early":"a1","prefs":"{\"a\":1}"}`)

	describe := func(r Request) string {
		return strings.Join([]string{r.URL.Path, r.Header.Get("Authorization"), r.Header.Get("X-Own"), r.Text}, "|")
	}
	for _, want := range []string{
		"/api/a|Bearer key-77aa90|mine|sent",
		"/api/b|Bearer key-77aa90|mine|sent",
		"/outside||mine|",
		"/api/back|||",
	} {
		Equal(t, describe(home.Next()), want)
	}
	Equal(t, describe(other.Next()), "/|||")
}

func TestWhichRedirectsAreFollowed(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	loop := NewPeer(t, redirectTo(302, "/"))
	m.RunToFailure(m.Apply(HTTPSpec("method: HEAD, url: "+loop.URL)), `{}`, "more than 5 times")
	Equal(t, loop.Count(), 6)
	Contains(t, m.RunForResult(m.Apply(HTTPSpec("expectStatus: [302], url: "+loop.URL)), `{}`), `"status":302`)
	m.RunToFailure(m.Apply(HTTPSpec("method: POST, url: "+loop.URL)), `{}`, "Redirects are not followed")
	Equal(t, loop.Count(), 8)
}

func TestARedirectPassesTheAddressRules(t *testing.T) {
	t.Parallel()
	m := Serve(t, func(s *app.Settings) { s.AllowHosts = []string{"localhost"} })
	private := NewPeer(t)
	allowed := strings.Replace(NewPeer(t, redirectTo(302, private.URL)).URL, "127.0.0.1", "localhost", 1)
	m.RunToFailure(m.Apply(getSpec(allowed)), `{}`, "after a redirect", "MILLRACE_ALLOW_HOSTS")
	Equal(t, private.Count(), 0)
}

func TestCookiesAreAsSensitiveAsTheirHeader(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	for _, paths := range []string{"headers.Set-Cookie", "headers", "cookies.sid", "cookies.other, headers", "cookies, headers"} {
		peer := NewPeer(t, Reply(200, "", "Set-Cookie", "sid=s3ss10n-9f; Path=/"), OK)
		r := m.RunToCompletion(m.Applyf(`
start: a
steps:
  - {id: a, type: http, http: {url: %q}, sensitive: [%s], next: b}
  - {id: b, type: http, http: {url: %[1]q, headers: {Cookie: "sid={{ steps.a.output.cookies.sid }}"}}}`, peer.URL, paths), `{}`)
		peer.Skip(1)
		Equal(t, peer.Next().Header.Get("Cookie"), "sid=s3ss10n-9f")
		Equal(t, strings.Contains(m.GetText("/runs/"+r.ID)+m.GetText("/runs/"+r.ID+"/steps/1"), "s3ss10n"), false)
	}
}

func TestTheContentTypeDecidesHowABodyIsBuilt(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const ndjson = "application/x-ndjson"
	peer := NewPeer(t)
	spec := func(contentType, fields string) string {
		return HTTPSpec(fmt.Sprintf("method: POST, url: %q, headers: {content-type: %q}, %s", peer.URL, contentType, fields))
	}
	for _, test := range []struct{ contentType, fields, x, want string }{
		{ndjson, `body: [{a: 1}, {b: "{{ inputs.x }}"}]`, `"1\n2"`, "{\"a\":1}\n{\"b\":\"1\\n2\"}\n"},
		{ndjson, `body: "{% for r in inputs.x %}{}\n{{ r | dump }}\n{% endfor %}"`, `[{"n": 1}]`, "{}\n{\"n\":1}\n"},
		{ndjson, `body: "{{ inputs.x }}"`, `{"n": 1}`, "{\"n\":1}\n"},
		{formType, `body: {q: "{{ inputs.x }}"}`, `"a&b"`, "q=a%26b"},
		{"text/plain; charset=iso-8859-1", `body: "{{ inputs.x }}"`, `"é"`, "\xe9"},
		{"application/x-amz-json-1.1", `body: {n: 1}`, `1`, `{"n":1}`},
	} {
		m.RunToCompletion(m.Apply(spec(test.contentType, test.fields)), `{"x": `+test.x+`}`)
		Equal(t, peer.Next().Text, test.want)
	}
	for _, fields := range []string{"body: {a: b}", "form: {a: b}", "multipart: {a: b}"} {
		m.RunToCompletion(m.Apply(spec("multipart/form-data", fields)), `{}`)
		request := peer.Next()
		boundary := strings.TrimPrefix(request.Header.Get("Content-Type"), "multipart/form-data; boundary=")
		Contains(t, request.Text, "name=\"a\"\r\n\r\nb\r\n--"+boundary+"--")
	}

	m.ApplyRefused(spec("text/xml", "body: {a: 1}"), "can't be sent as text/xml")
	m.ApplyRefused(spec("application/json", "multipart: {a: 1}"), "can't be sent as application/json")
	m.ApplyRefused(spec("multipart/form-data", "body: words"), "without a boundary")
	m.ApplyRefused(spec(ndjson, `body: "{}\n{"`), "line 2")
	m.ApplyRefused(spec(formType, "form: {a: 1}, multipart: {a: 1}"), "keep one")
	m.RunToFailure(m.Apply(spec("text/csv", `body: "{{ inputs.x }}"`)), `{"x": [1]}`, "can't be sent as text/csv")
	m.RunToFailure(m.Apply(spec("multipart/mixed; boundary=b", `body: "--b {{ inputs.x }}"`)), `{"x": "--b"}`, "boundary")
}

func TestQueryReplacesAParameterOfTheAddress(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t)
	m.RunToCompletion(m.Apply(HTTPSpec(`url: "`+peer.URL+`?a%5B%5D=1&b=2&a[]=3&c=4", query: {"a[]": [5, 6], c: null}`)), `{}`)
	Equal(t, peer.Next().URL.RawQuery, "b=2&c=4&a%5B%5D=5&a%5B%5D=6")
}

func TestAToolIsNotSentANullThatItRefuses(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	tools := NewPeer(t, OK)
	m.Apply(ServeTools(t, "crm", "", tools, "find"))
	m.RunToCompletion(m.Apply(toolSpec(NoRetry, "crm/find", "to: null, n: 1")), `{}`)
	Equal(t, tools.Next().Text, `{"n":1}`)
}
