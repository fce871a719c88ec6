package redact_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"millrace/app/core/access"
	"millrace/app/redact"
)

const token = "AaBbCcDdEeFfGgHh0123456789-_AaBbCcDdEeFfGgHh"

var hiddenToken = "hidden" + strings.Repeat("_", len(token)-len("hidden"))

// respond returns what a caller with a role receives of a text. With no role, the handler identifies no caller.
func respond(text string, role access.Role, isToken func(string) bool) string {
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if role != "" {
			redact.RevealTo(r.Context(), access.Caller{Role: role})
		}
		_, _ = io.WriteString(w, text)
	})
	recorder := httptest.NewRecorder()
	redact.Callbacks(handler, isToken).ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "/", nil))
	return recorder.Body.String()
}

func TestOnlyThoseWhoMayStartRunsSeeAnAddress(t *testing.T) {
	noToken := func(string) bool { return false }
	tokenSeenBy := map[access.Role]string{"": hiddenToken, access.Viewer: hiddenToken, access.Operator: token}
	for _, slash := range []string{"/", `\/`, `\\\/`, "%2F", "%252f", "&#47;"} {
		start := `{"to": "workflow-callbacks` + slash
		for role, seen := range tokenSeenBy {
			got := respond(start+token+`"}`, role, noToken)
			if want := start + seen + `"}`; got != want {
				t.Errorf("role %q: got %s, want %s", role, got, want)
			}
		}
	}
}

func TestATokenIsHiddenWhereItStandsAlone(t *testing.T) {
	other := strings.ToUpper(token)
	got := respond(other+" "+token, access.Viewer, func(word string) bool { return word == token })
	if want := other + " " + hiddenToken; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
