package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
	"millrace/app/service/backup"
	"millrace/db/dbtest"
)

// releasedFormats has a folder in testdata for each storage format that was released. Their files never change.
var releasedFormats = []string{"format-1"}

func TestTheDataOfEachReleaseOpensWholeAndItsRunsFinish(t *testing.T) {
	t.Parallel()
	for _, format := range releasedFormats {
		t.Run(format, func(t *testing.T) {
			folder := filepath.Join("testdata", format)
			if _, err := os.Stat(filepath.Join(folder, "backup.zip")); err != nil && *recordWith != "" {
				recordRelease(t, *recordWith, folder)
			}
			u := upgradeFrom(t, folder)
			u.checkAnswers()
			u.checkPeople()
			u.checkUnfinishedRuns()
			u.checkRetry()
			u.checkTriggers()
			u.checkCatalog()
		})
	}
}

// upgradedServer is this build, serving the data of a release.
type upgradedServer struct {
	Client
	facts storedFacts
	peer  *upgradePeer
}

func upgradeFrom(t *testing.T, folder string) *upgradedServer {
	u := &upgradedServer{peer: newUpgradePeer(t, true, `[{"id": 1}, {"id": 2}, {"id": 3}]`)}
	NoError(t, json.Unmarshal([]byte(fileText(t, filepath.Join(folder, "facts.json"))), &u.facts))
	file, err := filepath.Abs(filepath.Join(folder, "backup.zip"))
	NoError(t, err)
	archive, err := backup.Open(file)
	NoError(t, err)
	defer archive.Close()

	database := dbtest.URL(t)
	sh := newUpgradeShell(t, database, u.peer)
	sh.run(0, "restore", file)
	conn := dbtest.Connect(t, database)
	Exec(t, conn, "UPDATE versions SET spec = replace(spec, $1, $2)", u.facts.Peer, u.peer.URL)
	// However old the backup is, an hour seems to have passed: its delays are due, and its approvals still open.
	postponeDeadlines(t, conn, (time.Since(archive.TakenAt) - time.Hour).Round(time.Second))
	u.Client = sh.serve().Client
	return u
}

var deadlineInState = regexp.MustCompile(`"until":"([^"]+)"`)

// postponeDeadlines moves the deadline of everything that can expire.
func postponeDeadlines(t *testing.T, conn *pgx.Conn, by time.Duration) {
	for _, table := range []string{"approvals", "tokens", "invitations"} {
		Exec(t, conn, "UPDATE "+table+" SET expires_at = expires_at + $1::interval", by)
	}
	Exec(t, conn, "UPDATE river_job SET scheduled_at = scheduled_at + $1::interval WHERE kind = 'timer'", by)

	rows, err := conn.Query(t.Context(), "SELECT id::text, state FROM runs WHERE finished_at IS NULL")
	NoError(t, err)
	runs, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct{ ID, State string }])
	NoError(t, err)
	for _, r := range runs {
		state := deadlineInState.ReplaceAllStringFunc(r.State, func(member string) string {
			deadline, err := time.Parse(time.RFC3339, deadlineInState.FindStringSubmatch(member)[1])
			NoError(t, err)
			return fmt.Sprintf(`"until":%q`, deadline.Add(by).Format(time.RFC3339Nano))
		})
		Exec(t, conn, "UPDATE runs SET state = $1 WHERE id = $2", state, r.ID)
	}
}

// checkAnswers checks that the API still says all that the release said. It may say more.
func (u *upgradedServer) checkAnswers() {
	addresses := strings.NewReplacer(u.peer.URL, u.facts.Peer, u.URL, u.facts.Server)
	for path, before := range u.facts.Answers {
		now := addresses.Replace(string(Get[json.RawMessage](u.Client, path)))
		want := u.decode(before)
		if path == "/templates" {
			keepOnlyIDsOfBuiltIns(want)
		}
		if lost := findLoss(want, u.decode([]byte(now)), ""); lost != "" {
			u.T.Errorf("GET %s: %s", path, lost)
		}
	}
}

// keepOnlyIDsOfBuiltIns is for a list of templates. The built-in ones are part of
// the program and not of its data, so each must still be there, but its words may change.
func keepOnlyIDsOfBuiltIns(list any) {
	templates := list.(map[string]any)["items"].([]any)
	for i, item := range templates {
		if template := item.(map[string]any); template["savedBy"] == nil {
			templates[i] = map[string]any{"id": template["id"]}
		}
	}
}

func (u *upgradedServer) decode(text []byte) any {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var v any
	NoError(u.T, decoder.Decode(&v))
	return v
}

// findLoss describes a part of before that is missing or different in now, or returns "". A page of a list may have
// gained items, and expiry times are ignored because postponeDeadlines has moved them.
func findLoss(before, now any, path string) string {
	switch before := before.(type) {
	case map[string]any:
		members, _ := now.(map[string]any)
		for key, member := range before {
			if lost := findLoss(member, members[key], path+"."+key); lost != "" && key != "expiresAt" {
				return lost
			}
		}
	case []any:
		items, _ := now.([]any)
		for i, item := range before {
			isSameItem := func(other any) bool { return findLoss(item, other, "item") == "" }
			if path == ".items" && slices.ContainsFunc(items, isSameItem) {
				continue
			}
			if i >= len(items) {
				return fmt.Sprintf("%s has lost its item %v", path, item)
			}
			if lost := findLoss(item, items[i], fmt.Sprint(path, ".", i)); lost != "" {
				return lost
			}
		}
	default:
		if before != now {
			return fmt.Sprintf("%s was %v, and is %v", path, before, now)
		}
	}
	return ""
}

func (u *upgradedServer) checkPeople() {
	Equal(u.T, signIn(u.Client, Password), http.StatusSeeOther)
	join := url.Values{"token": {u.facts.Invitation}, "password": {Password}}
	Equal(u.T, postForm(u.Client, "/join", join), http.StatusSeeOther)
	me := Get[api.Me](u.WithToken(u.facts.Token), "/me")
	Equal(u.T, me.Role, "editor")
	Equal(u.T, me.RequireReview, true)
}

// result waits for the recorded run with that name to complete, and returns its result.
func (u *upgradedServer) result(name string) string {
	u.T.Helper()
	return u.WaitForResult(u.facts.Runs[name])
}

func (u *upgradedServer) checkUnfinishedRuns() {
	t := u.T
	awaitingApproval := []struct{ run, wantResult string }{
		{"approval", "12"},
		{"queued", "12"},
		{"approvals", `"paid"`},
		{"parent", `"from the child"`},
	}
	for _, c := range awaitingApproval {
		u.DecideNext(u.facts.Runs[c.run], true)
		Equal(t, u.result(c.run), c.wantResult)
	}
	Equal(t, u.result("timer"), `"woke"`)

	status, _ := u.Send(http.MethodPost, u.facts.CallbackPath, `{"late": true}`, "Content-Type", "application/json")
	Equal(t, status, http.StatusAccepted)
	Equal(t, u.result("callback"), `{"late":true}`)
	Equal(t, u.result("early callback"), `{"early":true}`)

	Equal(t, u.result("each"), "[1,2,3,4]")
	Equal(t, len(u.peer.requests("/item/1")), 0)
	Equal(t, len(u.peer.requests("/item/2")), 0)
	Equal(t, u.peer.requests("/item/3")[0].Header.Get("Idempotency-Key"), u.facts.Keys["/item/3"])

	Equal(t, u.result("turn"), `"Done."`)
	Equal(t, len(u.peer.requests("/v1/chat/completions")), 1)
	Equal(t, len(u.peer.requests("/v1/echo")), 0)
}

func (u *upgradedServer) checkRetry() {
	Equal(u.T, *u.GetRun(u.facts.Runs["forgiving"]).Steps[0].FailedItems, 2)
	u.WaitForRun(u.Retry(u.facts.Runs["failed"]), run.Completed)
	Equal(u.T, len(u.peer.requests("/before")), 0)
	Equal(u.T, u.peer.requests("/unlucky")[0].Header.Get("Idempotency-Key"), u.facts.Keys["/unlucky"])
}

func (u *upgradedServer) checkTriggers() {
	t := u.T
	_, id := u.Deliver("echo", u.facts.WebhookSecret, `{"x": 2}`)
	u.WaitForRun(id, run.Completed)
	sent := u.peer.requests("/v1/echo")[0].Header
	Equal(t, sent.Get("Authorization"), "Bearer shop-key-5e0c71")
	Equal(t, sent.Get("Key"), "stored-secret-90ab")

	u.Post("/workflows/polled/poll", "")
	Until(t, "a polled run", func() bool { return len(u.Runs("polled")) > 1 })
	var polled []string
	for _, r := range u.Runs("polled") {
		polled = append(polled, u.WaitForResult(r.ID))
	}
	Equal(t, fmt.Sprint(polled), "[2 3]")

	const ticks = "/workflows/scheduled/schedule/ticks"
	var before api.List[any]
	NoError(t, json.Unmarshal(u.facts.Answers[ticks], &before))
	Until(t, "a tick", func() bool {
		return len(List[any](u.Client, ticks)) > len(before.Items)
	})
}

func (u *upgradedServer) checkCatalog() {
	t := u.T
	Equal(t, u.RunForResult("counter", `{}`), "2")
	Equal(t, u.RunForResult("gated", `{}`), `"first"`)
	u.Refused(http.StatusConflict, http.MethodPut, "/workflows/gated/environments/prod", `{"version": 2}`, "gated-cases")
	Equal(t, u.Evaluate("echo-cases", 0).Status, "passed")
}
