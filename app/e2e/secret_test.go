package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"millrace/app"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

func TestASecretIsSentButNeverStoredOrShown(t *testing.T) {
	t.Parallel()
	const secret = "tern-7731/reed+warbler"
	echo := func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.URL.RawQuery+" "+r.Header.Get("X-Key"))
	}
	m, peer := Serve(t), NewPeer(t, echo)
	name := m.Applyf(`
steps:
  - {id: send, type: http, foreach: [1], loop: {maxRounds: 1}, http: {url: "%s?k={{ secret.KEY }}", headers: {X-Key: "{{ secret.KEY }}"}}, next: child}
  - id: child
    type: subworkflow
    next: compare
    subworkflow: {inline: {steps: [{id: shout, type: http, http: {url: "%[1]s", headers: {X-Key: "{{ secret.KEY | upper }}"}}}]}}
  - {id: compare, type: http, http: {url: "%[1]s?q={{ (('x' | center(50)) ~ secret.KEY) > 1 }}"}}`, peer.URL)
	m.Refused(400, "POST", "/apply?name=shown", fmt.Sprintf(constant, `"{{ secret.KEY }}"`), "only in what is sent outward")
	m.RunToFailure(name, `{}`, `no secret "KEY"`, "Settings")

	Must[any](m.Client, "PUT", "/secrets/KEY", `{"value": "`+secret+`"}`)
	Contains(t, string(m.RunToFailure(name, `{}`, "compare").Outputs), "k=[secret] [secret]")
	request := peer.Next()
	Equal(t, request.Header.Get("X-Key")+request.URL.Query().Get("k"), secret+secret)

	_, list := m.Call("GET", "/secrets", "")
	Contains(t, list, `"name":"KEY"`)
	var stored string
	err := dbtest.Connect(t, m.Settings.DatabaseURL).QueryRow(t.Context(), `SELECT schema_to_xml(current_schema(), true, false, '')::text`).Scan(&stored)
	if Contains(t, stored, "[secret]"); err != nil || strings.Contains(strings.ToLower(stored+list), "tern-") {
		t.Errorf("the secret is in the database or the list: %v", err)
	}

	Must[any](m.Client, "DELETE", "/secrets/KEY", "")
	m.Refused(404, "DELETE", "/secrets/KEY", "", "KEY")
	m.Refused(400, "PUT", "/secrets/two%20words", `{"value": "x"}`, "name")
	m.Refused(400, "PUT", "/secrets/BIG", `{"value": "`+strings.Repeat("x", 70_000)+`"}`, "64 KiB")
}

func TestRoots(t *testing.T) {
	t.Parallel()
	m := Serve(t, func(s *app.Settings) { s.TemplateEnv = []string{"PATH", "NEVER_SET"} })
	r := m.WaitForRun(m.StartRun(m.Applyf("variables: {sizes: [1, 2]}\n"+constant,
		`["{{ vars.sizes }}", "{{ env.PATH.length }}", "{{ env.NEVER_SET }}", "{{ trigger }}", "{{ now | date('YYYY') | int > 2000 }}"]`), `{}`), run.Completed)
	Equal(t, string(r.Result), fmt.Sprintf(`[[1,2],%d,null,{},true]`, len(os.Getenv("PATH"))))
	m.Refused(400, "POST", "/apply?name=nosy", fmt.Sprintf(constant, `"{{ env.HOME }}"`), "MILLRACE_TEMPLATE_ENV")
}
