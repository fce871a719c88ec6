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

func TestOnlyThoseWhoMayStartRunsSeeAnAddress(t *testing.T) {
	const token = "AaBbCcDdEeFfGgHh0123456789-_AaBbCcDdEeFfGgHh"
	for _, slash := range []string{"/", `\/`, `\\\/`, "%2F", "%252f", "&#47;"} {
		text := `{"to": "workflow-callbacks` + slash + token + `"}`
		for role, sees := range map[access.Role]bool{"": false, access.Viewer: false, access.Operator: true} {
			recorder := httptest.NewRecorder()
			redact.Callbacks(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if role != "" {
					redact.RevealTo(r.Context(), access.Caller{Role: role})
				}
				_, _ = io.WriteString(w, text)
			}), func(string) bool { return false }).ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "/", nil))
			got := recorder.Body.String()
			if strings.Contains(got, token[8:24]) != sees || len(got) != len(text) {
				t.Errorf("%q got %s", role, got)
			}
		}
	}
}
