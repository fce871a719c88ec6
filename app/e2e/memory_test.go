package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"millrace/app"
	"millrace/app/adapter/memory"
	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

// tinyBudget has no room for any large value, so each is an overdraft.
func tinyBudget(s *app.Settings) { s.Memory = 1 << 20 }

var largeText = strings.Repeat("<é>", memory.Large/4+1)

// fillBudget leaves a lane no memory until release is called.
func fillBudget(t *testing.T, m *Server, lane memory.Lane) (release func()) {
	ctx, release := m.App.Memory.WithShare(t.Context(), lane)
	t.Cleanup(release)
	NoError(t, memory.Take(ctx, 2*m.App.Memory.Limit()))
	return release
}

func waitForMemoryWaiters(t *testing.T, m *Server, want int) {
	t.Helper()
	Until(t, fmt.Sprint(want, " to wait for memory"), func() bool {
		_, waiting := m.App.Memory.Usage()
		return waiting == want
	})
}

func TestALargeReplyWaitsForMemoryBeyondItsTimeout(t *testing.T) {
	t.Parallel()
	m := Serve(t, tinyBudget)
	const spec = `
steps: [{id: a, type: http, http: {url: %q}, timeoutSeconds: 2, retry: {maximumAttempts: 1}}]
result: "{{ steps.a.output.body | length }}"`
	withLength := NewPeer(t, Reply(200, largeText, "Content-Length", strconv.Itoa(len(largeText))))
	chunked := NewPeer(t, Reply(200, largeText))
	release := fillBudget(t, m, memory.Attempts)
	first := m.StartRun(m.Applyf(spec, withLength.URL), `{}`)
	second := m.StartRun(m.Applyf(spec, chunked.URL), `{}`)
	cancelled := m.StartRun(m.Applyf(spec, chunked.URL), `{}`)
	waitForMemoryWaiters(t, m, 3)
	m.ForceCancel(cancelled)
	waitForMemoryWaiters(t, m, 2)

	// Small replies pass them. A step that began after them reaches the same timeout.
	Equal(t, m.RunForResult(m.Applyf(spec, NewPeer(t, Reply(200, "small")).URL), `{}`), "5")
	m.RunToFailure(m.Applyf(spec, NewPeer(t, Hang).URL), `{}`, "reached its timeout")

	release()
	Equal(t, m.WaitForResult(first), strconv.Itoa(len([]rune(largeText))))
	Equal(t, m.WaitForResult(second), strconv.Itoa(len([]rune(largeText))))
}

func TestALargeBodyWaitsForMemory(t *testing.T) {
	t.Parallel()
	m := Serve(t, tinyBudget)
	name := m.Apply(`{inputs: [{name: text}], steps: [{id: a, type: transform, transform: {value: "{{ inputs.text }}"}}]}`)
	release := fillBudget(t, m, memory.Requests)
	started := make(chan string, 1)
	go func() {
		defer close(started)
		started <- m.StartRun(name, `{"text": "`+largeText+`"}`)
	}()
	waitForMemoryWaiters(t, m, 1)
	Equal(t, m.RunForResult(name, `{"text": "small"}`), `"small"`)
	release()
	Equal(t, m.WaitForResult(<-started), `"`+largeText+`"`)
}

func TestRunsThatHoldMemoryAndNeedMoreAllEndAndGiveItBack(t *testing.T) {
	t.Parallel()
	m := Serve(t, tinyBudget)
	medium := largeText[:4*memory.Small]
	name := m.Applyf(`
steps:
  - {id: a, type: http, http: {url: %[1]q}, next: b}
  - {id: b, type: http, foreach: [1, 2], http: {url: %[1]q, method: POST, body: "{{ steps.a.output.body }}"}, next: c}
  - {id: c, type: transform, transform: {value: "{{ steps.a.output.body == steps.b.output.1.body }}"}}`,
		NewPeer(t, Reply(200, medium)).URL)
	var ids []string
	for range 8 {
		ids = append(ids, m.StartRun(name, `{}`))
	}
	for _, id := range ids {
		Equal(t, m.WaitForResult(id), "true")
	}
	Until(t, "all memory to be given back", func() bool {
		bytes, _ := m.App.Memory.Usage()
		return bytes == 0
	})
}

func TestARunIsReadOneLargeOutputAtATime(t *testing.T) {
	t.Parallel()
	m := Serve(t, tinyBudget)
	name := m.Applyf(`
steps:
  - {id: a, type: transform, transform: {value: {z: 1.50, a: null}}, next: b}
  - {id: b, type: http, http: {url: %[1]q}, sensitive: [body.token], next: c}
  - {id: c, type: http, http: {url: %[1]q}, sensitive: [body.token], next: d}
  - {id: d, type: transform, transform: {value: last}}`,
		NewPeer(t, Reply(200, `{"token": "a-token-to-hide", "text": "`+largeText+`"}`)).URL)
	r := m.RunToCompletion(name, `{}`)
	outputs := string(r.Outputs)
	Contains(t, outputs, `{"a":{"z":1.5`, `"a":null},"b":{"status":200`, `},"c":{"status":200`, `},"d":"last"}`)
	Equal(t, strings.Count(outputs, `"body":{"token":"[secret]","text":"`+largeText+`"}`), 2)

	// Without memory, the answer stops before the first large output. Without outputs, it needs none.
	release := fillBudget(t, m, memory.Requests)
	read := make(chan api.Run, 1)
	go func() {
		defer close(read)
		read <- m.GetRun(r.ID)
	}()
	waitForMemoryWaiters(t, m, 1)
	brief := Get[map[string]json.RawMessage](m.Client, "/runs/"+r.ID+"?outputs=false")
	Equal(t, string(brief["result"]), `"last"`)
	Equal(t, string(brief["outputs"]), "")
	release()
	Equal(t, string((<-read).Outputs), outputs)
	m.Refused(400, http.MethodGet, "/runs/"+r.ID+"?outputs=some", "", "query.outputs")
}

func TestARunThatIsDeletedWhileItIsReadDoesNotSeemWhole(t *testing.T) {
	t.Parallel()
	m := Serve(t, tinyBudget)
	name := m.Applyf(`{result: ok, steps: [{id: a, type: http, http: {url: %q}}]}`, NewPeer(t, Reply(200, largeText)).URL)
	request, err := http.NewRequest(http.MethodGet, m.URL+api.Prefix+"/runs/"+m.RunToCompletion(name, `{}`).ID, nil)
	NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+Token)

	release := fillBudget(t, m, memory.Requests)
	failure := make(chan error, 1)
	go func() {
		response, err := (&http.Client{Transport: &http.Transport{}}).Do(request) // On a reused connection, it would ask again.
		if err == nil {
			defer response.Body.Close()
			_, err = io.ReadAll(response.Body)
		}
		failure <- err
	}()
	waitForMemoryWaiters(t, m, 1)
	m.Exec("DELETE FROM visits")
	release()
	NotEqual(t, <-failure, nil)
}
