package e2e

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

const waitsForLimit = `waiting for the rate limit of the credential "api"`

// limited gives the credential in a file a rate limit.
func limited(file string, requests int, perSeconds float64) string {
	limit := fmt.Sprintf("spec: {rateLimit: {requests: %d, perSeconds: %v}, baseUrl:", requests, perSeconds)
	return strings.Replace(file, "spec: {baseUrl:", limit, 1)
}

// limitAPI saves the credential "api" for a peer, with a rate limit.
func limitAPI(m *Server, peer *Peer, requests int, perSeconds float64) {
	m.T.Helper()
	m.Apply(limited(CredentialYAML("api", peer.URL, "limited-key-71"), requests, perSeconds))
}

// callsSpec is one step that posts to the credential "api" for each of so many items, all at once and with no retry.
func callsSpec(items int) string {
	const step = `type: http, %s, foreach: "{{ range(%d) }}", concurrency: %[2]d, http: {method: POST, apiCredential: api, url: /}`
	return oneStepSpec(fmt.Sprintf(step, NoRetry, items))
}

// expectWithinLimit checks when all of a peer's requests came. The peer notes a time a little after the request has begun.
func expectWithinLimit(t *testing.T, peer *Peer, requests int, period time.Duration) {
	t.Helper()
	var times []time.Time
	for range peer.Count() {
		times = append(times, peer.Next().At)
	}
	if len(times) <= requests {
		t.Fatalf("%d requests can't show a limit of %d", len(times), requests)
	}
	slices.SortFunc(times, time.Time.Compare)
	for i, later := range times[requests:] {
		if gap := later.Sub(times[i]); gap < period*7/10 {
			t.Errorf("the requests %d to %d came within %s", i+1, i+1+requests, gap)
		}
	}
}

func waitForLineOf(m *Server, length int) {
	m.T.Helper()
	Until(m.T, "the line to fill", func() bool { return m.Count("SELECT count(*) FROM rate_waits") == length })
}

func TestTwoServersShareARateLimitAndWakeOnlyWhatCanGo(t *testing.T) {
	t.Parallel()
	first := Serve(t)
	second := first.ServeAnother()
	peer := NewPeer(t)
	limitAPI(first, peer, 20, 0.5)
	name := first.Apply(callsSpec(80))

	for _, id := range []string{first.StartRun(name, `{}`), second.StartRun(name, `{}`)} {
		Equal(t, first.WaitForRun(id, run.Completed).Steps[0].Attempts, 80)
	}
	Equal(t, peer.Count(), 160)
	expectWithinLimit(t, peer, 20, 500*time.Millisecond)
	// Waking all for each free place would make 560 waits at the least.
	if waits := first.Count("SELECT count(*) FROM attempts WHERE stage = $1", run.PartialAttempt); waits == 0 || waits > 200 {
		t.Errorf("160 items waited %d times", waits)
	}
}

func TestARateLimitHoldsWhenAllWaitingWorkWakesTogether(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t)
	limitAPI(m, peer, 3, 3600)
	id := m.StartRun(m.Apply(callsSpec(20)), `{}`)
	waitForLineOf(m, 17)

	// This is what a backlog of jobs comes to: all have been given a turn, and they begin at the same moment.
	m.Exec(`WITH woken AS (DELETE FROM rate_waits RETURNING *),
		turns AS (INSERT INTO rate_turns SELECT credential_id, work, now() + interval '1 minute' FROM woken)
		INSERT INTO river_job (kind, queue, args, max_attempts, state)
		SELECT 'timer', 'timer', job::jsonb -> 'task', 5, 'available' FROM woken`)
	waitForLineOf(m, 17)
	m.WaitUntilWaiting(id)
	Equal(t, peer.Count(), 3)
}

func TestAWaitForARateLimitIsShownOutlastsItsServerAndEndsWithTheLimit(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t)
	limitAPI(m, peer, 1, 3600)
	name := m.Apply(oneStepSpec("type: http, " + NoRetry + ", http: {method: POST, apiCredential: api, url: /}"))
	m.RunToCompletion(name, `{}`)
	id := m.StartRun(name, `{}`)
	cancelled := m.StartRun(m.Apply(callsSpec(5)), `{}`)
	waitForLineOf(m, 6)
	Equal(t, *m.GetRun(id).Steps[0].Reason, waitsForLimit)
	Equal(t, *m.GetRun(cancelled).Steps[0].Reason, waitsForLimit)
	m.WaitUntilIdle() // No job, and so no worker, is held.

	Equal(t, m.Cancel(cancelled).Status, run.Cancelled)
	Equal(t, m.Count("SELECT count(*) FROM rate_waits"), 1)

	m.App.Close()
	m = m.ServeAnother()
	Equal(t, m.GetRun(id).Status, run.Waiting)
	Equal(t, peer.Count(), 1)
	limitAPI(m, peer, 2, 3600)
	Equal(t, m.WaitForRun(id, run.Completed).Steps[0].Attempts, 1)
	Equal(t, peer.Count(), 2)
}

func TestA429PausesTheCredentialOnEveryServer(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	other := m.ServeAnother()
	peer := NewPeer(t, Reply(429, "{}", "Retry-After", "3"), OK)
	m.Apply(CredentialYAML("api", peer.URL, "paused-key-71") + CredentialYAML("free", peer.URL, "free-key-71"))
	const step = "type: http, timeoutSeconds: 2, " + NoRetry + ", http: {apiCredential: %s, url: /%[1]s}"
	paused := m.Apply(WorkflowYAML("paused", oneStepSpec(fmt.Sprintf(step, "api"))))
	free := m.Apply(WorkflowYAML("free", oneStepSpec(fmt.Sprintf(step, "free"))))

	m.RunToFailure(paused, `{}`, "429")
	refusedAt := peer.Next().At
	var ids []string
	for range 4 {
		ids = append(ids, m.StartRun(paused, `{}`), other.StartRun(paused, `{}`))
	}
	m.WaitUntilWaiting(ids[0])
	Equal(t, *m.GetRun(ids[0]).Steps[0].Reason, waitsForLimit+", which a 429 has paused")
	m.RunToCompletion(free, `{}`)
	Equal(t, peer.Next().URL.Path, "/free")

	for _, id := range ids {
		m.WaitForRun(id, run.Completed)
		if after := peer.Next().At.Sub(refusedAt); after < 3*time.Second {
			t.Errorf("a request came %s after the 429", after)
		}
	}
}

func TestAPauseOutlastsItsServerAndEndsWithItsCredential(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, Reply(429, "{}", "Retry-After", "3000"))
	m.Apply(CredentialYAML("api", peer.URL, "paused-key-71"))
	name := m.Apply(callsSpec(1))
	m.RunToFailure(name, `{}`, "429")
	m.App.Close()

	m = m.ServeAnother()
	id := m.StartRun(name, `{}`)
	waitForLineOf(m, 1)
	Equal(t, peer.Count(), 1)
	m.Exec("DELETE FROM resources WHERE kind = 'ApiCredential'")
	m.WaitForFailure(id, `"api"`)
}

func TestEachPageOfAnIntegrationCountsAndIsReadOnce(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	page := func(next string) http.HandlerFunc { return Reply(200, `[{"iid": 1}]`, "X-Next-Page", next) }
	peer := NewPeer(t, page("2"), page("3"), page("4"), page(""))
	limitAPI(m, peer, 1, 1)
	name := m.Apply(oneStepSpec(`type: integration, timeoutSeconds: 2, ` + NoRetry + `,
  integration: {provider: gitlab, action: list-merge-requests, apiCredential: api, with: {project: a/b}}`))

	m.RunToCompletion(name, `{}`)
	Equal(t, peer.Count(), 4)
	expectWithinLimit(t, peer, 1, time.Second)
}

func TestAPollWaitsInLineWithoutFailing(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, OK, ListReply(1))
	limitAPI(m, peer, 1, 3600)
	m.RunToCompletion(m.Apply(callsSpec(1)), `{}`)
	m.Apply(WorkflowYAML("feed",
		"triggers: {poll: {enabled: true, intervalSeconds: 100, http: {apiCredential: api, url: /}}}\n"+ConstantSpec("1")))
	waitForLineOf(m, 1)
	Equal(t, peer.Count(), 1)

	limitAPI(m, peer, 2, 3600)
	Until(t, "the poll", func() bool { return Get[api.Poll](m.Client, feedPoll).PolledAt != nil })
	poll := Get[api.Poll](m.Client, feedPoll)
	Equal(t, poll.Error, nil)
	Equal(t, poll.Items, 1)
}

func TestATurnWaitsForItsModelsLimitAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	inEachProtocol(t, func(t *testing.T, m *Server, provider string) {
		model := NewPeer(t, ModelReply("", "bank__pay", `{"to": "a"}`), ModelReply("Paid."))
		bank := NewPeer(t)
		m.Apply(limited(ModelYAML("api", provider, model.URL), 1, 3600) + ServeTools(t, "bank", "", bank, "pay"))
		m.Apply(clerkYAML("tools: [bank/pay]", NoRetry))
		id := m.StartRun("desk", `{}`)
		m.WaitUntilWaiting(id)
		Equal(t, *m.GetRun(id).Steps[0].Reason, waitsForLimit)

		m.Apply(limited(ModelYAML("api", provider, model.URL), 2, 3600))
		Contains(t, m.WaitForResult(id), "Paid.")
		Equal(t, model.Count(), 2)
		Equal(t, bank.Count(), 1)
	})
}

func TestEveryRequestToAnMCPServerCounts(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	bank := NewPeer(t)
	file := ServeTools(t, "bank", "", bank, "pay")
	address, err := url.Parse(regexp.MustCompile(`http://[\d.:]+`).FindString(file))
	NoError(t, err)
	front := NewPeer(t, httputil.NewSingleHostReverseProxy(address).ServeHTTP)
	m.Apply(limited(strings.Replace(file, address.String(), front.URL, 1), 2, 0.4))
	model := NewPeer(t, ModelReply("", "bank__pay", `{"to": "a"}`, "bank__pay", `{"to": "b"}`), ModelReply("Paid."))
	m.Apply(ModelYAML("model", "openai", model.URL) + clerkYAML("tools: [bank/pay]", NoRetry))
	step := m.Apply(toolSpec(NoRetry, "bank/pay", "to: c"))

	turn := m.StartRun("desk", `{}`)
	for _, id := range []string{m.StartRun(step, `{}`), m.StartRun(step, `{}`), turn} {
		m.WaitForRun(id, run.Completed)
	}
	Equal(t, bank.Count(), 4)
	NotContains(t, m.GetText("/runs/"+turn+"/steps/1/transcript"), "outcome is unknown", "may send no request")
	expectWithinLimit(t, front, 2, 400*time.Millisecond)
}

func TestARateLimitNeedsBothOfItsNumbers(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	file := CredentialYAML("api", "https://a.test", "limited-key-71")
	m.ApplyRefused(limited(file, 0, 1), "rateLimit.requests", "1")
	m.ApplyRefused(limited(file, 1, 0), "rateLimit.perSeconds", "0.1")
	m.ApplyRefused(strings.Replace(limited(file, 1, 1), ", perSeconds: 1", "", 1), "rateLimit.perSeconds", "is required")
}
