package e2e

import (
	"fmt"
	"strings"
	"testing"

	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

// callBack posts to a callback's address, and returns the status.
func callBack(m *Server, address, body string, headers ...string) int {
	m.T.Helper()
	status, _ := m.Send("POST", strings.TrimPrefix(address, m.URL), body, headers...)
	return status
}

// tellThenWaitSpec posts the address of its callback to the peer, and waits for that with the given fields.
func tellThenWaitSpec(peer *Peer, waitFields string) string {
	return fmt.Sprintf(`steps: [
  {id: tell, type: http, http: {method: POST, url: %q, body: "{{ run.callbacks.w }}"}, next: w},
  {id: w, type: wait, wait: {%s}}]`, peer.URL, waitFields)
}

func TestACallbackEndsItsWaitExactlyOnce(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t)
	name := m.Apply(tellThenWaitSpec(peer, ""))
	for i := range 30 { // Each callback races the beginning of the wait.
		id := m.StartRun(name, `{}`)
		address := peer.Next().Text
		Equal(t, callBack(m, address, fmt.Sprintf("[%d]", i)), 202)
		Equal(t, callBack(m, address, "{}"), 409)
		Equal(t, m.WaitForResult(id), fmt.Sprintf(`{"body":[%d]}`, i))
	}
}

func TestABadOrLateCallbackIsRefused(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t)
	id := m.StartRun(m.Apply(tellThenWaitSpec(peer, "")), `{}`)
	address := peer.Next().Text
	m.WaitUntilWaiting(id)
	Equal(t, m.GetRun(id).Steps[1].Callback, address)
	Equal(t, m.AddMember(Email, "viewer").GetRun(id).Steps[1].Callback, "")
	Equal(t, len(m.OpenApprovals(id)), 0)

	Equal(t, callBack(m, address+"A", ""), 404)
	Equal(t, callBack(m, address[:len(address)-20], ""), 404)
	Equal(t, callBack(m, address, strings.Repeat("x", 17<<20)), 413)
	Equal(t, callBack(m, address, "{", "Content-Type", "application/json"), 400)
	m.Cancel(id)
	Equal(t, callBack(m, address, ""), 409)
}

func TestARetryGetsTheCallbackThatCameAfterItsChildHadFailed(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t)
	child := tellThenWaitSpec(peer, "timeoutSeconds: 0.01")
	parent := m.Apply(oneStepSpec("type: subworkflow, subworkflow: {inline: {" + child + "}}"))
	failed := m.RunToFailure(parent, `{}`, "no callback came")
	Equal(t, callBack(m, peer.Next().Text, "late"), 202)
	Contains(t, m.WaitForResult(m.Retry(failed.ID)), `"result":{"body":"late"}`)
}

func TestAWaitThatCannotWorkIsRefusedOnSave(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.ApplyRefused("start: a\n"+oneStepSpec("type: wait, next: a"), "on a cycle")
	m.ApplyRefused(oneStepSpec("type: wait, foreach: [1]"), "can't repeat")
	m.ApplyRefused(ConstantSpec(`"{{ run.callbacks.v }}"`), "no wait step")
}

func TestACallbackThatWasStoredInTimeOutlastsAnOutage(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	id := m.StartRun(m.Apply(oneStepSpec("type: wait")), `{}`)
	m.WaitUntilWaiting(id)

	// The job that would deliver the callback is dropped, so the timeout comes first.
	m.Exec(`CREATE FUNCTION drop_row() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
		CREATE TRIGGER drop_row BEFORE INSERT ON river_job
			FOR EACH ROW WHEN (NEW.queue = 'callback') EXECUTE FUNCTION drop_row()`)
	Equal(t, callBack(m, m.GetRun(id).Steps[0].Callback, "paid"), 202)
	m.Exec("UPDATE river_job SET scheduled_at = now() WHERE kind = 'timer'")
	Equal(t, m.WaitForResult(id), `{"body":"paid"}`)
}

func TestAViewerSeesNoCallbackAddress(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t)
	name := m.Applyf(`
steps:
  - {id: keep, type: transform, transform: {value: "{{ run.callbacks.hear.split('/') | last }}"}, next: tell}
  - id: tell
    type: http
    http: {method: POST, url: %q, query: {to: "{{ run.callbacks.hear }}"}, body: "{{ steps.keep.output }}"}
    next: hear
  - {id: hear, type: wait}`, peer.URL)
	id := m.StartRun(name, `{}`)
	callbackToken := peer.Next().Text
	m.WaitUntilWaiting(id)

	withRole := func(role string) Client {
		token := Must[api.APIToken](m.Client, "POST", "/tokens", fmt.Sprintf(`{"name": %q, "role": %[1]q}`, role))
		return m.WithToken(token.Secret)
	}
	viewer := withRole("viewer")
	operator := withRole("operator")
	for _, path := range []string{"", "/steps/1", "/steps/2"} {
		NotContains(t, viewer.GetText("/runs/"+id+path), callbackToken)
		Contains(t, operator.GetText("/runs/"+id+path), callbackToken)
	}
}
