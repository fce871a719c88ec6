package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

var recordWith = flag.String("upgrade.record", "",
	"a released binary, with which the data of a missing testdata/format-N is made")

// newUpgradeShell returns the shell for both sides of an upgrade. The poll reads the peer's address from env.SITE,
// because a new address in its spec would count as an edit, and make it start afresh.
func newUpgradeShell(t *testing.T, database string, peer *upgradePeer) *shell {
	return newShell(t,
		"MILLRACE_DATABASE_URL="+database,
		"MILLRACE_ENCRYPTION_KEY=the-key-of-the-upgrade-test-and-no-other",
		"MILLRACE_ALLOW_COMMANDS=true",
		"MILLRACE_TEMPLATE_ENV=SITE",
		"SITE="+peer.URL,
	)
}

// storedFacts is what a test needs to know about a release's backup.
type storedFacts struct {
	// Peer and Server are the addresses that the two had during the recording.
	Peer, Server string
	// Runs has the ids of runs, by what they were doing.
	Runs map[string]string
	// Keys has the Idempotency-Key that each path of the peer was last sent.
	Keys map[string]string
	// Answers has what the release's API answered to a GET of each path.
	Answers map[string]json.RawMessage

	Token, WebhookSecret, Invitation, CallbackPath string
}

// upgradePeer answers for every service that testdata/upgrade.yaml calls. Before the upgrade, it leaves an item
// and a turn without an answer, and fails the request to /unlucky.
type upgradePeer struct {
	*Peer
	upgraded bool

	mu sync.Mutex
	// listed is the answer to the poll.
	listed string
	byPath map[string][]Request
}

func newUpgradePeer(t *testing.T, upgraded bool, listed string) *upgradePeer {
	p := &upgradePeer{upgraded: upgraded, listed: listed, byPath: map[string][]Request{}}
	p.Peer = NewPeer(t, p.serve)
	return p
}

func (p *upgradePeer) serve(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	p.byPath[r.URL.Path] = append(p.byPath[r.URL.Path], Request{Request: r})
	listed := p.listed
	p.mu.Unlock()

	item, isItem := strings.CutPrefix(r.URL.Path, "/item/")
	switch {
	case r.URL.Path == "/v1/chat/completions" && p.upgraded:
		ByTurn(Reply(http.StatusBadRequest, `"the first reply was lost"`), ModelReply("Done."))(w, r)
	case r.URL.Path == "/v1/chat/completions":
		ByTurn(ModelReply("", "echo", `{"x": 1}`), Hang)(w, r)
	case r.URL.Path == "/unlucky" && !p.upgraded:
		Reply(http.StatusServiceUnavailable, `{}`)(w, r)
	case r.URL.Path == "/list":
		Reply(http.StatusOK, listed)(w, r)
	case item == "3" && !p.upgraded:
		Hang(w, r)
	case isItem:
		Reply(http.StatusOK, item)(w, r)
	default:
		OK(w, r)
	}
}

func (p *upgradePeer) setList(items string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.listed = items
}

func (p *upgradePeer) requests(path string) []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.byPath[path]
}

// recordRelease has a released binary store one of everything, and writes its backup and the facts to a folder.
func recordRelease(t *testing.T, program, folder string) {
	peer := newUpgradePeer(t, false, `[{"id": 1}]`)
	sh := newUpgradeShell(t, dbtest.URL(t), peer)
	sh.program = program
	m := sh.serve().Client
	facts := &storedFacts{Peer: peer.URL, Server: m.URL, Runs: map[string]string{}, Keys: map[string]string{}}

	m.SetSecret("KEY", "stored-secret-90ab")
	m.Apply(strings.ReplaceAll(fileText(t, "testdata/upgrade.yaml"), "PEER", peer.URL))
	recordPeople(m, facts)
	recordReleases(m)
	recordTriggers(m, peer, facts)
	recordEndedRuns(m, facts)
	recordUnfinishedRuns(m, peer, facts)
	m.Put("/tenant", `{"requireReview": true}`)
	editor := m.WithToken(facts.Token)
	editor.Apply("kind: Agent\nmetadata: {name: caller}\nspec: {instruction: This waits for review.}")
	Until(t, "a tick", func() bool { return len(m.Runs("scheduled")) > 0 })
	recordAnswers(m, facts)

	text, err := json.MarshalIndent(facts, "", " ")
	NoError(t, err)
	NoError(t, os.MkdirAll(folder, 0o755))
	NoError(t, os.WriteFile(filepath.Join(folder, "facts.json"), text, 0o644))
	backup, err := filepath.Abs(filepath.Join(folder, "backup.zip"))
	NoError(t, err)
	sh.run(0, "backup", backup)
}

func recordPeople(m Client, facts *storedFacts) {
	invitation := m.Invite(Email, "admin")
	Equal(m.T, postForm(m, "/join", url.Values{"token": {invitation}, "password": {Password}}), http.StatusSeeOther)
	facts.Invitation = m.Invite("viewer@example.com", "viewer")
	facts.Token = Must[api.APIToken](m, http.MethodPost, "/tokens", `{"name": "deploys", "role": "editor"}`).Secret
	m.Post("/tenants", `{"name": "second", "email": "second@example.com"}`)
}

// recordReleases leaves the version in prod behind the latest, and a draft ahead of both.
func recordReleases(m Client) {
	const gated = `kind: AgenticWorkflow
metadata: {name: gated}
spec: {steps: [{id: v, type: transform, transform: {value: %s}}]}`
	Equal(m.T, m.Evaluate("gated-cases", 0).Status, "passed")
	m.Put("/workflows/gated/environments/prod/gate", `{"evaluation": "gated-cases"}`)
	m.Put("/workflows/gated/environments/prod", `{"version": 1}`)
	m.Applyf(gated, "second")
	m.Post("/workflows/gated/draft", fmt.Sprintf(gated, "drafted"))
	m.Post("/workflows/counter/template", "")
}

func recordTriggers(m Client, peer *upgradePeer, facts *storedFacts) {
	facts.WebhookSecret = m.NewWebhookSecret("echo")
	const body = `{"x": {"z": 8202522731445525542, "a": "é\u0000"}}`
	_, facts.Runs["delivered"] = m.Deliver("echo", facts.WebhookSecret, body)
	m.WaitForRun(facts.Runs["delivered"], run.Completed)

	Until(m.T, "the first poll", func() bool {
		return Must[struct{ Items int }](m, http.MethodGet, "/workflows/polled/poll", "").Items == 1
	})
	peer.setList(`[{"id": 1}, {"id": 2}]`)
	m.Post("/workflows/polled/poll", "")
	Until(m.T, "a polled run", func() bool { return len(m.Runs("polled")) == 1 })
}

func recordEndedRuns(m Client, facts *storedFacts) {
	for _, name := range []string{"counter", "folder", "forgiving"} {
		facts.Runs[name] = m.RunToCompletion(name, `{}`).ID
	}
	facts.Runs["failed"] = m.RunToFailure("unlucky", `{}`, "503").ID
	facts.Runs["cancelled"] = m.StartRun("timer", `{}`)
	m.Cancel(facts.Runs["cancelled"])
	m.WaitForRun(facts.Runs["cancelled"], run.Cancelled)
	m.Post("/runs/"+facts.Runs["delivered"]+"/case", `{"evaluation": "echo-cases", "name": "As delivered"}`)
}

// recordUnfinishedRuns leaves a run at each kind of place where one can wait or be cut off.
func recordUnfinishedRuns(m Client, peer *upgradePeer, facts *storedFacts) {
	for _, name := range []string{"approval", "approvals", "timer", "callback", "parent", "each", "turn"} {
		facts.Runs[name] = m.StartRun(name, `{}`)
	}
	facts.Runs["queued"] = m.StartRun("approval", `{}`)
	m.WaitForApproval(facts.Runs["approval"])
	m.WaitForApproval(facts.Runs["parent"])
	for _, approval := range m.WaitForApprovals(facts.Runs["approvals"], 3) {
		if approval.Message != "last" {
			m.Decide(approval, true, "")
		}
	}
	Until(m.T, "the repeated approval to end", func() bool {
		return m.GetRun(facts.Runs["approvals"]).Steps[0].Status == run.Completed
	})
	Until(m.T, "the wait", func() bool {
		steps := m.GetRun(facts.Runs["callback"]).Steps
		facts.CallbackPath = strings.TrimPrefix(steps[len(steps)-1].Callback, m.URL)
		return facts.CallbackPath != ""
	})
	recordEarlyCallback(m, facts)
	Until(m.T, "the held requests", func() bool {
		return len(peer.requests("/item/3")) == 1 && len(peer.requests("/v1/chat/completions")) == 2
	})
	for _, path := range []string{"/item/3", "/unlucky"} {
		facts.Keys[path] = peer.requests(path)[0].Header.Get("Idempotency-Key")
	}
}

// recordEarlyCallback leaves a run whose callback has come before its wait has begun.
func recordEarlyCallback(m Client, facts *storedFacts) {
	id := m.StartRun("callback", `{"first": 1800}`)
	m.WaitUntilWaiting(id)
	var sent struct{ Body string }
	firstAttempt := Get[api.Work](m, "/runs/"+id+"/steps/1").Attempts.Items[0]
	NoError(m.T, json.Unmarshal(firstAttempt.Input, &sent))
	callbackPath := strings.TrimPrefix(sent.Body, m.URL)
	status, _ := m.Send(http.MethodPost, callbackPath, `{"early": true}`, "Content-Type", "application/json")
	Equal(m.T, status, http.StatusAccepted)
	facts.Runs["early callback"] = id
}

// recordAnswers reads what will not change by itself when a server starts.
func recordAnswers(m Client, facts *storedFacts) {
	paths := strings.Fields(`
		/people /invitations /tokens /secrets /reviews /audit?limit=1000 /approvals /templates
		/workflows/gated/versions /workflows/gated/versions/2 /workflows/gated/environments /workflows/gated/draft
		/evaluations/gated-cases/results /workflows/echo/deliveries /workflows/counter/state
		/workflows/scheduled/schedule/ticks
		/catalog/ApiCredential/shop /catalog/Model/small /catalog/Skill/rounding /catalog/McpServer/tools
		/catalog/Agent/caller /catalog/Playbook/desk /catalog/Evaluation/echo-cases /workflows/echo /workflows/polled`)
	runs := []string{
		"delivered", "counter", "folder", "forgiving", "failed", "cancelled", "approval", "approvals", "queued", "parent",
	}
	for _, name := range runs {
		paths = append(paths, "/runs/"+facts.Runs[name])
	}
	paths = append(paths,
		"/runs/"+facts.Runs["delivered"]+"/steps/1",
		"/runs/"+facts.Runs["forgiving"]+"/steps/1/parts",
		"/runs/"+facts.Runs["folder"]+"/steps/1",
		"/runs/"+facts.Runs["turn"]+"/steps/1/transcript/2",
	)
	facts.Answers = map[string]json.RawMessage{}
	for _, path := range paths {
		facts.Answers[path] = Get[json.RawMessage](m, path)
	}
}
