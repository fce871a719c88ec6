package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "millrace/app/e2e/apptest"
)

func TestASecretIsSentButNeverStoredOrShown(t *testing.T) {
	t.Parallel()
	const secret = "tern-7731/reed+warbler"
	m := Serve(t)
	peer := NewPeer(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.URL.RawQuery+" "+r.Header.Get("X-Key"))
	})
	// The last step fails, with an error that quotes a value made from the secret.
	name := m.Applyf(`
steps:
  - id: send
    type: http
    foreach: [1]
    loop: {maxRounds: 1}
    http: {url: "%[1]s?k={{ secret.KEY }}", headers: {X-Key: "{{ secret.KEY }}"}}
    next: child
  - id: child
    type: subworkflow
    subworkflow:
      inline:
        steps: [{id: shout, type: http, http: {url: "%[1]s", headers: {X-Key: "{{ secret.KEY | upper }}"}}}]
    next: compare
  - {id: compare, type: http, http: {url: "%[1]s?q={{ (('x' | center(50)) ~ secret.KEY) > 1 }}"}}`, peer.URL)
	m.ApplyRefused(ConstantSpec(`"{{ secret.KEY }}"`), "only in what is sent outward")
	m.RunToFailure(name, `{}`, `no secret "KEY"`, "Settings")

	m.SetSecret("KEY", secret)
	Contains(t, string(m.RunToFailure(name, `{}`, "compare").Outputs), "k=[secret] [secret]")
	request := peer.Next()
	Equal(t, request.Header.Get("X-Key"), secret)
	Equal(t, request.URL.Query().Get("k"), secret)

	list := m.GetText("/secrets")
	Contains(t, list, `"name":"KEY"`)
	NotContains(t, strings.ToLower(list), "tern-")
	var stored string
	NoError(t, m.DB().QueryRow(t.Context(), `SELECT schema_to_xml(current_schema(), true, false, '')::text`).Scan(&stored))
	Contains(t, stored, "[secret]")
	NotContains(t, strings.ToLower(stored), "tern-")

	m.Delete("/secrets/KEY")
	m.Refused(404, "DELETE", "/secrets/KEY", "", "KEY")
	m.Refused(400, "PUT", "/secrets/two%20words", `{"value": "x"}`, "name")
	m.Refused(400, "PUT", "/secrets/BIG", `{"value": "`+strings.Repeat("x", 70_000)+`"}`, "64 KiB")
}
