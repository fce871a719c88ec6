// Package apptest drives a whole Millrace from outside, for tests: through its
// API, as a process that can be killed, and with peers for its steps to call.
package apptest

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"millrace/app"
	"millrace/app/api"
	"millrace/app/core/run"
	"millrace/db/dbtest"
)

// Token is the admin's token on every test server.
const Token = "admin-token-for-tests"

// patience is how long a test waits for what should happen. It is a limit, never a pause.
const patience = 60 * time.Second

// Client calls a server's API, and fails its test when a call does.
type Client struct {
	T   *testing.T
	URL string
	// Token, if set, is sent in place of the admin's.
	Token string
}

// Server is a Millrace inside the test's process, with a database of its own.
type Server struct {
	Client
	App      *app.Server
	Settings app.Settings
}

// Serve starts a server that may reach 127.0.0.1, and stops it with the test.
func Serve(t *testing.T, changes ...func(*app.Settings)) *Server {
	t.Helper()
	settings := app.Settings{Addr: "127.0.0.1:0", AdminToken: Token, StoreSettings: app.StoreSettings{DataDir: t.TempDir(), DatabaseURL: dbtest.MigratedURL(t)}}
	settings.AllowHosts, settings.AllowCommands, settings.Runners = []string{"127.0.0.1"}, true, []string{"sandbox", "offline"}
	for _, change := range changes {
		change(&settings)
	}
	server, err := app.Serve(t.Context(), settings, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return &Server{Client{T: t, URL: server.URL}, server, settings}
}

// Send makes a request with the given headers, as alternating names and values, and no token.
func (c Client) Send(method, path, body string, headers ...string) (status int, text string) {
	c.T.Helper()
	request, err := http.NewRequestWithContext(c.T.Context(), method, c.URL+path, strings.NewReader(body))
	if err != nil {
		c.T.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Close = true // The server may be killed between two calls.
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		c.T.Fatal(err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		c.T.Fatal(err)
	}
	return response.StatusCode, string(data)
}

// Call is Send for the API, with the token.
func (c Client) Call(method, path, body string, headers ...string) (status int, text string) {
	c.T.Helper()
	return c.Send(method, api.Prefix+path, body, append(headers, "Authorization", "Bearer "+cmp.Or(c.Token, Token))...)
}

// Must makes a call that has to succeed, and decodes its answer.
func Must[T any](c Client, method, path, body string, headers ...string) (reply T) {
	c.T.Helper()
	status, text := c.Call(method, path, body, headers...)
	if status >= http.StatusMultipleChoices || text != "" && json.Unmarshal([]byte(text), &reply) != nil {
		c.T.Fatalf("%s %s: %d %.1000s", method, path, status, text)
	}
	return reply
}

// Refused makes a call that has to fail with the status, and name each of the words.
func (c Client) Refused(want int, method, path, body string, words ...string) {
	c.T.Helper()
	status, text := c.Call(method, path, body)
	if status != want {
		c.T.Errorf("%s %s: %d, want %d: %.500s", method, path, status, want, text)
	}
	Contains(c.T, text, words...)
}

// Apply saves resources, and returns the name of the last. A bare spec gets a new one.
func (c Client) Apply(format string, args ...any) string {
	c.T.Helper()
	items := Must[api.Applied](c, http.MethodPost, "/apply?name=w-"+strings.ToLower(rand.Text()[:8]), fmt.Sprintf(format, args...)).Items
	return items[len(items)-1].Name
}

// Begin starts a run with inputs given as JSON, and returns its id.
func (c Client) Begin(workflow, inputs string) string {
	c.T.Helper()
	return Must[api.Run](c, http.MethodPost, "/workflows/"+workflow+"/runs", `{"inputs": `+inputs+`}`).ID
}

// Get reads a run.
func (c Client) Get(id string) api.Run {
	c.T.Helper()
	return Must[api.Run](c, http.MethodGet, "/runs/"+id, "")
}

// Runs lists a workflow's runs, oldest first.
func (c Client) Runs(workflow string) []api.RunSummary {
	c.T.Helper()
	runs := Must[api.List[api.RunSummary]](c, http.MethodGet, "/runs?limit=1000&workflow="+workflow, "").Items
	slices.Reverse(runs)
	return runs
}

// Finish waits for a run to end with the status.
func (c Client) Finish(id string, want run.Status) api.Run {
	c.T.Helper()
	r := Must[api.Run](c, http.MethodGet, "/runs/"+id+"?wait="+patience.String(), "")
	if r.Status != want {
		text, _ := json.Marshal(r)
		c.T.Fatalf("the run is %s, want %s: %.2000s", r.Status, want, text)
	}
	return r
}

// Result runs a workflow to completion, and returns its result as JSON.
func (c Client) Result(workflow, inputs string) string {
	c.T.Helper()
	return string(c.Finish(c.Begin(workflow, inputs), run.Completed).Result)
}

// Failure runs a workflow that has to fail, with an error that names each of the words.
func (c Client) Failure(workflow, inputs string, words ...string) api.Run {
	c.T.Helper()
	r := c.Finish(c.Begin(workflow, inputs), run.Failed)
	Contains(c.T, *r.Error, words...)
	return r
}

// Approvals waits until a run has that many open.
func (c Client) Approvals(id string, count int) (open []api.Approval) {
	c.T.Helper()
	Until(c.T, "an approval", func() bool {
		open = Must[api.List[api.Approval]](c, http.MethodGet, "/approvals?run="+id, "").Items
		return len(open) >= count
	})
	return open
}

// Decide answers an approval.
func (c Client) Decide(a api.Approval, approved bool, note string) {
	c.T.Helper()
	body, _ := json.Marshal(api.Decision{Approved: approved, Note: note})
	Must[api.Run](c, http.MethodPost, "/approvals/"+a.ID, string(body))
}

// Secret creates or rotates a workflow's webhook secret.
func (c Client) Secret(workflow string) string {
	c.T.Helper()
	return Must[api.WebhookSecret](c, http.MethodPost, "/workflows/"+workflow+"/webhook-secret", "").Secret
}

// Deliver sends a signed webhook, and returns the run's id or the refusal.
func (c Client) Deliver(workflow, secret, body string, headers ...string) (status int, answer string) {
	c.T.Helper()
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	headers = append([]string{"X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil))}, headers...)
	status, answer = c.Send(http.MethodPost, "/api/workflow-webhooks/default/default/"+workflow, body, headers...)
	var delivered api.Delivered
	if status == http.StatusAccepted && json.Unmarshal([]byte(answer), &delivered) == nil {
		answer = delivered.RunID
	}
	return status, answer
}

// Until asks until the answer is yes. It is for what sends no signal, such as a row in another process's table.
func Until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for !holds() {
		select {
		case <-ctx.Done():
			t.Fatalf("waited in vain for %s", what)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// Equal fails the test unless got is want.
func Equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %.1000v, want %.1000v", fmt.Sprint(got), fmt.Sprint(want))
	}
}

// Contains fails the test unless text has each of the words.
func Contains(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is not in: %.1500s", word, text)
		}
	}
}

// Statuses lists a run's visits as "step:status".
func Statuses(r api.Run) string {
	var visits []string
	for _, v := range r.Steps {
		visits = append(visits, v.ID+":"+string(v.Status))
	}
	return strings.Join(visits, " ")
}
