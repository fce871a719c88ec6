package e2e

import (
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestOnlyARealRunThatCompletesSavesState(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, OK, Reply(400, ""), OK, OK, Reply(400, ""), OK)
	name := m.Applyf(`
inputs: [{name: extra}]
saveState: {n: "{{ steps.n.output }}", extra: "{{ inputs.extra }}"}
steps:
  - {id: n, type: transform, transform: {value: "{{ state.n | default(0) + 1 }}"}, next: call}
  - {id: call, type: http, http: {url: %q}}`, peer.URL)
	path := "/workflows/" + name
	state := func() string { return string(Get[api.State](m.Client, path+"/state").Values) }

	// A failed run saves nothing until its retry completes.
	Contains(t, m.RunForResult(name, `{"extra": "kept"}`), `"status":200`)
	failed := m.RunToFailure(name, `{}`)
	Equal(t, state(), `{"n":1,"extra":"kept"}`)
	m.WaitForRun(m.Retry(failed.ID), run.Completed)
	Equal(t, state(), `{"n":2,"extra":"kept"}`)

	// A retry saves nothing if a later run has saved since.
	m.RunToCompletion(name, `{}`)
	overtaken := m.RunToFailure(name, `{"extra": "stale"}`)
	m.RunToCompletion(name, `{}`)
	m.WaitForRun(m.Retry(overtaken.ID), run.Completed)

	// Nor does a test, a run in dev, or a run whose state is too large.
	m.WaitForRun(m.StartTestRun(name), run.Completed)
	m.Put(path+"/environments/dev", `{"version": 1}`)
	inDev := Must[api.Run](m.Client, "POST", path+"/runs?environment=dev", "")
	m.WaitForRun(inDev.ID, run.Completed)
	m.RunToFailure(name, `{"extra": "`+strings.Repeat("x", 1<<20)+`"}`, "limit is 1 MiB")
	Equal(t, state(), `{"n":4,"extra":"kept"}`)

	m.Delete(path + "/state")
	m.RunToCompletion(name, `{}`)
	Equal(t, state(), `{"n":1}`)
}
