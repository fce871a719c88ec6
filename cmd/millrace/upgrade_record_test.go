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

var recordWith = flag.String("upgrade.record", "", "a released binary, with which the data of a missing testdata/format-N is made")

// newUpgradeShell gives the peer's address as env.SITE too, for the poll: a poll takes a new address for an edit.
func newUpgradeShell(t *testing.T, database string, peer *upgradePeer) *shell {
	return newShell(t, "MILLRACE_DATABASE_URL="+database, "MILLRACE_ENCRYPTION_KEY=the-key-of-the-upgrade-test-and-no-other",
		"MILLRACE_ALLOW_COMMANDS=true", "MILLRACE_TEMPLATE_ENV=SITE", "SITE="+peer.URL)
}

// storedFacts is what a test needs to know about a release's backup.
type storedFacts struct {
	// Peer and Server are the addresses that the two had.
	Peer, Server string
	// Runs has the ids of runs, by what they were doing.
	Runs map[string]string
	// Keys has the Idempotency-Key that each path of the peer was last sent.
	Keys map[string]string
	// Answers has what the release's API answered to a GET of each path.
	Answers map[string]json.RawMessage

	Token, WebhookSecret, Invitation, CallbackPath string
}

// upgradePeer is the outside world. Before the backup it holds up an item and a turn, and refuses a payment.
type upgradePeer struct {
	*Peer
	upgraded bool

	mu     sync.Mutex
	listed string
	got    map[string][]Request
}

func newUpgradePeer(t *testing.T, upgraded bool, listed string) *upgradePeer {
	p := &upgradePeer{upgraded: upgraded, listed: listed, got: map[string][]Request{}}
	p.Peer = NewPeer(t, p.serve)
	return p
}

func (p *upgradePeer) serve(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	p.got[r.URL.Path] = append(p.got[r.URL.Path], Request{Request: r})
	listed := p.listed
	p.mu.Unlock()

	item, isItem := strings.CutPrefix(r.URL.Path, "/item/")
	switch {
	case r.URL.Path == "/v1/chat/completions" && p.upgraded:
		ByTurn(Reply(400, `"the first reply was lost"`), ModelReply("Done."))(w, r)
	case r.URL.Path == "/v1/chat/completions":
		ByTurn(ModelReply("", "echo", `{"x": 1}`), Hang)(w, r)
	case r.URL.Path == "/unlucky" && !p.upgraded:
		Reply(503, `{}`)(w, r)
	case r.URL.Path == "/list":
		Reply(200, listed)(w, r)
	case item == "3" && !p.upgraded:
		Hang(w, r)
	case isItem:
		Reply(200, item)(w, r)
	default:
		OK(w, r)
	}
}

func (p *upgradePeer) list(items string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.listed = items
}

func (p *upgradePeer) requests(path string) []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.got[path]
}

// recordRelease has a released binary store one of everything, and writes its backup and the facts to a folder.
func recordRelease(t *testing.T, program, folder string) {
	peer := newUpgradePeer(t, false, `[{"id": 1}]`)
	sh := newUpgradeShell(t, dbtest.URL(t), peer)
	sh.program = program
	m := sh.serve().Client
	facts := &storedFacts{Peer: peer.URL, Server: m.URL, Runs: map[string]string{}, Keys: map[string]string{}}

	Must[any](m, "PUT", "/secrets/KEY", `{"value": "stored-secret-90ab"}`)
	m.Apply(strings.ReplaceAll(fileText(t, "testdata/upgrade.yaml"), "PEER", peer.URL))
	recordPeople(m, facts)
	recordReleases(m)
	recordTriggers(m, peer, facts)
	recordEndedRuns(m, facts)
	recordStoppedRuns(m, peer, facts)
	Must[any](m, "PUT", "/tenant", `{"requireReview": true}`)
	editor := Client{T: t, URL: m.URL, Token: facts.Token}
	editor.Apply("kind: Agent\nmetadata: {name: caller}\nspec: {instruction: This waits for review.}")
	Until(t, "a tick", func() bool { return len(m.Runs("scheduled")) > 0 })
	recordAnswers(m, facts)

	text, err := json.MarshalIndent(facts, "", " ")
	Equal(t, err, nil)
	Equal(t, os.MkdirAll(folder, 0o755), nil)
	Equal(t, os.WriteFile(filepath.Join(folder, "facts.json"), text, 0o644), nil)
	backup, err := filepath.Abs(filepath.Join(folder, "backup.zip"))
	Equal(t, err, nil)
	sh.run(0, "backup", backup)
}

func fileText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func postForm(m Client, path string, form url.Values) int {
	status, _ := m.Send("POST", path, form.Encode(), "Content-Type", "application/x-www-form-urlencoded")
	return status
}

func invite(m Client, email, role string) (token string) {
	invitation := Must[api.Invitation](m, "POST", "/invitations", fmt.Sprintf(`{"email": %q, "role": %q}`, email, role))
	link, err := url.Parse(invitation.Link)
	Equal(m.T, err, nil)
	return link.Query().Get("token")
}

func recordPeople(m Client, facts *storedFacts) {
	Equal(m.T, postForm(m, "/join", url.Values{"token": {invite(m, Email, "admin")}, "password": {Password}}), 303)
	facts.Invitation = invite(m, "viewer@example.com", "viewer")
	facts.Token = Must[api.APIToken](m, "POST", "/tokens", `{"name": "deploys", "role": "editor"}`).Secret
	Must[any](m, "POST", "/tenants", `{"name": "second", "email": "second@example.com"}`)
}

// recordReleases leaves the version in prod behind the latest, and a draft ahead of both.
func recordReleases(m Client) {
	const gated = "kind: AgenticWorkflow\nmetadata: {name: gated}\nspec: {steps: [{id: v, type: transform, transform: {value: %s}}]}"
	result := Must[struct{ ID string }](m, "POST", "/evaluations/gated-cases/results", "")
	Equal(m.T, Must[struct{ Status string }](m, "GET", "/results/"+result.ID+"?wait=30s", "").Status, "passed")
	Must[any](m, "PUT", "/workflows/gated/environments/prod/gate", `{"evaluation": "gated-cases"}`)
	Must[any](m, "PUT", "/workflows/gated/environments/prod", `{"version": 1}`)
	m.Applyf(gated, "second")
	Must[any](m, "POST", "/workflows/gated/draft", fmt.Sprintf(gated, "drafted"))
	Must[any](m, "POST", "/workflows/counter/template", "")
}

func recordTriggers(m Client, peer *upgradePeer, facts *storedFacts) {
	facts.WebhookSecret = m.NewWebhookSecret("echo")
	_, facts.Runs["delivered"] = m.Deliver("echo", facts.WebhookSecret, `{"x": {"z": 8202522731445525542, "a": "é\u0000"}}`)
	m.WaitForRun(facts.Runs["delivered"], run.Completed)

	Until(m.T, "the first poll", func() bool { return Must[struct{ Items int }](m, "GET", "/workflows/polled/poll", "").Items == 1 })
	peer.list(`[{"id": 1}, {"id": 2}]`)
	Must[any](m, "POST", "/workflows/polled/poll", "")
	Until(m.T, "a polled run", func() bool { return len(m.Runs("polled")) == 1 })
}

func recordEndedRuns(m Client, facts *storedFacts) {
	for _, name := range []string{"counter", "folder", "forgiving"} {
		facts.Runs[name] = m.WaitForRun(m.StartRun(name, `{}`), run.Completed).ID
	}
	facts.Runs["failed"] = m.RunToFailure("unlucky", `{}`, "503").ID
	facts.Runs["cancelled"] = m.StartRun("timer", `{}`)
	Must[any](m, "POST", "/runs/"+facts.Runs["cancelled"]+"/cancel", "")
	m.WaitForRun(facts.Runs["cancelled"], run.Cancelled)
	Must[any](m, "POST", "/runs/"+facts.Runs["delivered"]+"/case", `{"evaluation": "echo-cases", "name": "As delivered"}`)
}

func recordStoppedRuns(m Client, peer *upgradePeer, facts *storedFacts) {
	for _, name := range []string{"approval", "approvals", "timer", "callback", "parent", "each", "turn"} {
		facts.Runs[name] = m.StartRun(name, `{}`)
	}
	facts.Runs["queued"] = m.StartRun("approval", `{}`)
	m.WaitForApprovals(facts.Runs["approval"], 1)
	m.WaitForApprovals(facts.Runs["parent"], 1)
	for _, approval := range m.WaitForApprovals(facts.Runs["approvals"], 3) {
		if approval.Message != "last" {
			m.Decide(approval, true, "")
		}
	}
	Until(m.T, "the repeated approval to end", func() bool { return m.GetRun(facts.Runs["approvals"]).Steps[0].Status == run.Completed })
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
	Until(m.T, "the delay", func() bool { return m.GetRun(id).Status == run.Waiting })
	var sent struct{ Body string }
	Equal(m.T, json.Unmarshal(Must[api.Work](m, "GET", "/runs/"+id+"/steps/1", "").Attempts.Items[0].Input, &sent), nil)
	status, _ := m.Send("POST", strings.TrimPrefix(sent.Body, m.URL), `{"early": true}`, "Content-Type", "application/json")
	Equal(m.T, status, 202)
	facts.Runs["early callback"] = id
}

// recordAnswers reads what will not change by itself when a server starts.
func recordAnswers(m Client, facts *storedFacts) {
	paths := strings.Fields(`/people /invitations /tokens /secrets /reviews /audit?limit=1000 /approvals /templates
		/workflows/gated/versions /workflows/gated/versions/2 /workflows/gated/environments /workflows/gated/draft
		/evaluations/gated-cases/results /workflows/echo/deliveries /workflows/counter/state /workflows/scheduled/schedule/ticks
		/catalog/ApiCredential/shop /catalog/Model/small /catalog/Skill/rounding /catalog/McpServer/tools /catalog/Agent/caller
		/catalog/Playbook/desk /catalog/Evaluation/echo-cases /workflows/echo /workflows/polled`)
	for _, name := range []string{"delivered", "counter", "folder", "forgiving", "failed", "cancelled", "approval", "approvals", "queued", "parent"} {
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
		facts.Answers[path] = Must[json.RawMessage](m, "GET", path, "")
	}
}
