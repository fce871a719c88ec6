package e2e

import (
	"strings"
	"testing"
	"time"

	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

func tokenPath(token api.APIToken) string { return "/tokens/" + token.ID.String() }

func TestATokenHasARoleAndAnExpiry(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	editor := m.AddMember("editor@example.com", "editor")
	editor.Refused(400, "POST", "/tokens", `{"name": "up", "role": "admin"}`, "your own")
	editor.Refused(400, "POST", "/tokens", `{"name": "script"}`, "another of your tokens")
	editor.Refused(400, "POST", "/tokens", `{"name": "old", "expiresAt": "2020-01-01T00:00:00Z"}`, "next 5 years")

	token := Must[api.APIToken](editor.Client, "POST", "/tokens", `{"name": "reader", "role": "viewer"}`)
	if time.Until(token.ExpiresAt) >= 25*time.Hour {
		t.Errorf("the token lasts until %s, which is longer than the one that made it", token.ExpiresAt)
	}
	reader := m.WithToken(token.Secret)
	reader.Refused(403, "POST", "/apply", "{}", "workflows:write")
	Equal(t, Get[api.Me](reader, "/me").Name, "editor@example.com (reader)")

	randomPart := strings.TrimPrefix(token.Secret, "mlr_")
	NotContains(t, m.GetText("/tokens"), randomPart)
	Equal(t, m.Count("SELECT count(*) FROM tokens t, audit a WHERE strpos(t::text || a::text, $1) > 0", randomPart), 0)

	m.Exec("UPDATE tokens SET expires_at = now() WHERE name = 'reader'")
	reader.Refused(401, "GET", "/me", "", "has expired")

	// Revoking the editor's first token also revokes the one that it made.
	m.Delete(tokenPath(List[api.APIToken](m.Client, "/tokens")[1]))
	reader.Refused(401, "GET", "/me", "", "revoked")
	editor.Refused(401, "GET", "/me", "", "revoked")
}

func TestATokenCannotRevokeOneWithAGreaterRole(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	admin := m.AddMember(Email, "admin")
	greater := List[api.APIToken](admin.Client, "/tokens")[0]
	lesser := Must[api.APIToken](admin.Client, "POST", "/tokens", `{"name": "small", "role": "viewer"}`)
	m.WithToken(lesser.Secret).Refused(403, "DELETE", tokenPath(greater), "", "more than itself")
}

func TestARevocationSaysWhoseTokenItWas(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	owner := m.AddMember("owner@example.com", "viewer")
	m.Delete(tokenPath(List[api.APIToken](owner.Client, "/tokens")[0]))
	Contains(t, m.GetText("/audit?action=token"), "A token of owner@example.com")
}
