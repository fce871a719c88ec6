package e2e

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"millrace/app"
	. "millrace/app/e2e/apptest"
)

func base64Of(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestACredentialGoesOnlyToItsAddressAndIsNeverStoredInTheClear(t *testing.T) {
	t.Parallel()
	const secret = "s3cr3t/+key=7f"
	m := Serve(t)
	// The peer's refusal repeats the secret in every form that has to be masked.
	peer := NewPeer(t, func(w http.ResponseWriter, r *http.Request) {
		sent := r.Header.Get("Authorization") + r.Header.Get("X-Key")
		body := fmt.Sprintf(`{"sent": %q, %q: [%q, %q]}`, sent, secret, url.QueryEscape(secret), base64Of("x"+secret))
		Reply(400, body, "X-Echo", sent)(w, r)
	})
	other := NewPeer(t)
	const credential = "kind: ApiCredential\nmetadata: {name: crm}\nspec: {baseUrl: '%s', auth: {%s}}"
	name := m.Apply(HTTPSpec(`apiCredential: crm, url: "{{ inputs.x }}"`))
	m.RunToFailure(name, `{"x": "/a"}`, `no ApiCredential named "crm"`)

	basic := base64Of("me:" + secret)
	for _, test := range []struct{ auth, wantAuthorization, wantKey string }{
		{auth: "type: bearer", wantAuthorization: "Bearer " + secret},
		{auth: "type: basic, username: me", wantAuthorization: "Basic " + basic},
		{auth: "type: header, header: X-Key, prefix: 'Key '", wantKey: "Key " + secret},
	} {
		m.Applyf(credential, peer.URL+"/v2/", test.auth+", secret: '"+secret+"'")
		m.RunToFailure(name, `{"x": "/people?n=1"}`, "[secret]")
		request := peer.Next()
		Equal(t, request.RequestURI, "/v2/people?n=1")
		Equal(t, request.Header.Get("Authorization"), test.wantAuthorization)
		Equal(t, request.Header.Get("X-Key"), test.wantKey)
	}

	for _, outside := range []string{other.URL + "/v2/a", peer.URL + "/v20", "/../admin", "/%2e%2e/admin", "/a/..;/..;/admin"} {
		m.RunToFailure(name, `{"x": "`+outside+`"}`, "only for addresses under")
	}
	Equal(t, peer.Count(), 3)
	Equal(t, other.Count(), 0)

	// A save without the secret keeps it, but only for the same address.
	m.Applyf(credential, peer.URL+"/v2/", "type: bearer")
	m.RunToFailure(name, `{"x": "`+peer.URL+`/v2/next"}`, "400")
	Equal(t, peer.Next().Header.Get("Authorization"), "Bearer "+secret)
	m.ApplyRefused(fmt.Sprintf(credential, other.URL, "type: bearer"), "auth.secret", "baseUrl")

	const dumpEverything = `
		SELECT string_agg(query_to_xml('TABLE ' || tablename, true, false, '')::text, '')
			|| (SELECT string_agg(encode(secret, 'escape'), '') FROM resources)
		FROM pg_tables WHERE schemaname = 'public'`
	var stored string
	NoError(t, m.DB().QueryRow(t.Context(), dumpEverything).Scan(&stored))
	traces := []string{"s3cr3t", basic[4:16], base64Of("x" + secret)[4:16]}
	Contains(t, stored, "[secret]")
	NotContains(t, stored, traces...)
	NotContains(t, m.GetText("/catalog/ApiCredential/crm"), traces...)
}

func oauthCredentialYAML(baseURL, tokenURL, secret string) string {
	return fmt.Sprintf(`kind: ApiCredential
metadata: {name: crm}
spec:
  baseUrl: %q
  auth: {type: oauth2, tokenUrl: %q, clientId: app, scopes: [a, b], secret: %q}
---
`, baseURL, tokenURL, secret)
}

func accessTokenReply(token string, seconds int) http.HandlerFunc {
	return Reply(200, fmt.Sprintf(`{"access_token": %q, "expires_in": %d}`, token, seconds))
}

func TestAnOAuthTokenIsSharedRenewedAndMasked(t *testing.T) {
	t.Parallel()
	const clientSecret = "s3cret+key/9"
	m := Serve(t)
	issuer := NewPeer(t,
		accessTokenReply("revoked-11aa", 3600),
		accessTokenReply("brief-22bb99", 1),
		accessTokenReply("lasting-33cc", 3600),
	)
	crm := NewPeer(t, func(w http.ResponseWriter, r *http.Request) {
		authorization := r.Header.Get("Authorization")
		status := 200
		if strings.Contains(authorization, "revoked") || r.URL.Path == "/never" {
			status = 401
		}
		body, _ := io.ReadAll(r.Body)
		Reply(status, authorization+string(body))(w, r)
	})
	m.Apply(oauthCredentialYAML(crm.URL, issuer.URL, clientSecret))

	// A hundred requests at once share one token, and one replacement when that is refused.
	many := m.Apply(`
steps:
  - id: a
    type: http
    foreach: "{{ range(100) }}"
    concurrency: 100
    http: {apiCredential: crm, method: POST, url: /, body: "!"}`)
	Equal(t, strings.Count(m.RunForResult(many, `{}`), `"Bearer [secret]!"`), 100)
	Contains(t, issuer.Next().Text, "grant_type=client_credentials", "scope=a+b")

	one := m.Apply(HTTPSpec("apiCredential: crm, url: /"))
	Until(t, "the brief token to be renewed", func() bool {
		m.RunToCompletion(one, `{}`)
		return issuer.Count() == 3
	})

	// A request that is refused gets one new token, and no more.
	before := crm.Count()
	m.RunToFailure(m.Apply(HTTPSpec("apiCredential: crm, url: /never")), `{}`, "401")
	Equal(t, crm.Count()-before, 2)
	Equal(t, issuer.Count(), 4)

	// Another issuer needs the secret anew, and its refusal is masked.
	refuser := NewPeer(t, func(w http.ResponseWriter, r *http.Request) {
		seen := r.Header.Get("Authorization") + r.FormValue("client_secret")
		Reply(400, `{"error": "invalid_client", "seen": "`+seen+`"}`)(w, r)
	})
	m.ApplyRefused(oauthCredentialYAML(crm.URL, refuser.URL, "")+ConstantSpec("1"), "given again")
	m.Apply(oauthCredentialYAML(crm.URL, refuser.URL, clientSecret))
	m.RunToFailure(one, `{}`, `"crm" got no token`, "invalid_client", `"seen": "[secret]"`)
}

func TestAnOAuthIssuerAtAPrivateAddressIsRefused(t *testing.T) {
	t.Parallel()
	m := Serve(t, func(s *app.Settings) { s.AllowHosts = []string{"localhost"} })
	crm := NewPeer(t)
	issuer := NewPeer(t, accessTokenReply("lasting-33cc", 3600))

	// The service is allowed by its name. The issuer's address is not.
	allowed := strings.Replace(crm.URL, "127.0.0.1", "localhost", 1)
	m.RunToCompletion(m.Apply(getSpec(allowed)), `{}`)
	m.Apply(oauthCredentialYAML(allowed, issuer.URL, "s3cret+key/9"))
	m.RunToFailure(m.Apply(HTTPSpec("apiCredential: crm, url: /")), `{}`, "MILLRACE_ALLOW_HOSTS")
	Equal(t, issuer.Count(), 0)
}
