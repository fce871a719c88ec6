package main

import (
	"bytes"
	"encoding/json"
	"fmt"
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
			u.checkStoppedRuns()
			u.checkRetry()
			u.checkTriggers()
			u.checkCatalog()
		})
	}
}

// upgraded is this build, serving the data of a release.
type upgraded struct {
	Client
	facts storedFacts
	peer  *upgradePeer
}

func upgradeFrom(t *testing.T, folder string) *upgraded {
	u := &upgraded{peer: newUpgradePeer(t, true, `[{"id": 1}, {"id": 2}, {"id": 3}]`)}
	Equal(t, json.Unmarshal([]byte(fileText(t, filepath.Join(folder, "facts.json"))), &u.facts), nil)
	file, err := filepath.Abs(filepath.Join(folder, "backup.zip"))
	Equal(t, err, nil)
	archive, err := backup.Open(file)
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()

	database := dbtest.URL(t)
	sh := newUpgradeShell(t, database, u.peer)
	sh.run(0, "restore", file)
	conn := dbtest.Connect(t, database)
	execute(t, conn, "UPDATE versions SET spec = replace(spec, $1, $2)", u.facts.Peer, u.peer.URL)
	// However old the backup is, an hour seems to have passed: its delays are due, and its approvals still open.
	postpone(t, conn, (time.Since(archive.TakenAt) - time.Hour).Round(time.Second))
	u.Client = sh.serve().Client
	return u
}

func execute(t *testing.T, conn *pgx.Conn, sql string, args ...any) {
	t.Helper()
	if _, err := conn.Exec(t.Context(), sql, args...); err != nil {
		t.Fatal(err)
	}
}

var deadlineInState = regexp.MustCompile(`"until":"[^"]+"`)

// postpone moves everything that can expire.
func postpone(t *testing.T, conn *pgx.Conn, by time.Duration) {
	for _, table := range []string{"approvals", "tokens", "invitations"} {
		execute(t, conn, "UPDATE "+table+" SET expires_at = expires_at + $1::interval", by)
	}
	execute(t, conn, "UPDATE river_job SET scheduled_at = scheduled_at + $1::interval WHERE kind = 'timer'", by)

	rows, _ := conn.Query(t.Context(), "SELECT id::text, state FROM runs WHERE finished_at IS NULL")
	runs, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct{ ID, State string }])
	Equal(t, err, nil)
	for _, r := range runs {
		state := deadlineInState.ReplaceAllStringFunc(r.State, func(member string) string {
			deadline, err := time.Parse(time.RFC3339, strings.Split(member, `"`)[3])
			Equal(t, err, nil)
			return fmt.Sprintf(`"until":%q`, deadline.Add(by).Format(time.RFC3339Nano))
		})
		execute(t, conn, "UPDATE runs SET state = $1 WHERE id = $2", state, r.ID)
	}
}

// checkAnswers holds that the API still says all that the release said. It may say more.
func (u *upgraded) checkAnswers() {
	addresses := strings.NewReplacer(u.peer.URL, u.facts.Peer, u.URL, u.facts.Server)
	for path, before := range u.facts.Answers {
		now := addresses.Replace(string(Must[json.RawMessage](u.Client, "GET", path, "")))
		if lost := firstLoss(u.decode(before), u.decode([]byte(now)), ""); lost != "" {
			u.T.Errorf("GET %s: %s", path, lost)
		}
	}
}

func (u *upgraded) decode(text []byte) (v any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	Equal(u.T, decoder.Decode(&v), nil)
	return v
}

// firstLoss describes a part of before that now lacks. A page of a list may have gained items.
func firstLoss(before, now any, at string) string {
	switch before := before.(type) {
	case map[string]any:
		members, _ := now.(map[string]any)
		for key, member := range before {
			if lost := firstLoss(member, members[key], at+"."+key); lost != "" && key != "expiresAt" {
				return lost
			}
		}
	case []any:
		items, _ := now.([]any)
		for i, item := range before {
			if at == ".items" && slices.ContainsFunc(items, func(other any) bool { return firstLoss(item, other, "item") == "" }) {
				continue
			}
			if i >= len(items) {
				return fmt.Sprintf("%s has lost its item %v", at, item)
			}
			if lost := firstLoss(item, items[i], fmt.Sprint(at, ".", i)); lost != "" {
				return lost
			}
		}
	default:
		if before != now {
			return fmt.Sprintf("%s was %v, and is %v", at, before, now)
		}
	}
	return ""
}

func (u *upgraded) checkPeople() {
	Equal(u.T, postForm(u.Client, "/sign-in", url.Values{"email": {Email}, "password": {Password}}), 303)
	Equal(u.T, postForm(u.Client, "/join", url.Values{"token": {u.facts.Invitation}, "password": {Password}}), 303)
	me := Must[api.Me](Client{T: u.T, URL: u.URL, Token: u.facts.Token}, "GET", "/me", "")
	Equal(u.T, fmt.Sprint(me.Role, " ", me.RequireReview), "editor true")
}

func (u *upgraded) result(name string) string {
	u.T.Helper()
	return string(u.WaitForRun(u.facts.Runs[name], run.Completed).Result)
}

func (u *upgraded) checkStoppedRuns() {
	t := u.T
	for _, c := range [][2]string{{"approval", "12"}, {"queued", "12"}, {"approvals", `"paid"`}, {"parent", `"from the child"`}} {
		u.Decide(u.WaitForApprovals(u.facts.Runs[c[0]], 1)[0], true, "")
		Equal(t, u.result(c[0]), c[1])
	}
	Equal(t, u.result("timer"), `"woke"`)

	status, _ := u.Send("POST", u.facts.CallbackPath, `{"late": true}`, "Content-Type", "application/json")
	Equal(t, status, 202)
	Equal(t, u.result("callback"), `{"late":true}`)
	Equal(t, u.result("early callback"), `{"early":true}`)

	Equal(t, u.result("each"), "[1,2,3,4]")
	Equal(t, len(u.peer.requests("/item/1"))+len(u.peer.requests("/item/2")), 0)
	Equal(t, u.peer.requests("/item/3")[0].Header.Get("Idempotency-Key"), u.facts.Keys["/item/3"])

	Equal(t, u.result("turn"), `"Done."`)
	Equal(t, len(u.peer.requests("/v1/chat/completions")), 1)
	Equal(t, len(u.peer.requests("/v1/echo")), 0)
}

func (u *upgraded) checkRetry() {
	Equal(u.T, *u.GetRun(u.facts.Runs["forgiving"]).Steps[0].FailedItems, 2)
	retry := Must[api.Run](u.Client, "POST", "/runs/"+u.facts.Runs["failed"]+"/retry", "")
	u.WaitForRun(retry.ID, run.Completed)
	Equal(u.T, len(u.peer.requests("/before")), 0)
	Equal(u.T, u.peer.requests("/unlucky")[0].Header.Get("Idempotency-Key"), u.facts.Keys["/unlucky"])
}

func (u *upgraded) checkTriggers() {
	t := u.T
	_, id := u.Deliver("echo", u.facts.WebhookSecret, `{"x": 2}`)
	u.WaitForRun(id, run.Completed)
	sent := u.peer.requests("/v1/echo")[0].Header
	Equal(t, sent.Get("Authorization")+" "+sent.Get("Key"), "Bearer shop-key-5e0c71 stored-secret-90ab")

	Must[any](u.Client, "POST", "/workflows/polled/poll", "")
	Until(t, "a polled run", func() bool { return len(u.Runs("polled")) > 1 })
	var polled []string
	for _, r := range u.Runs("polled") {
		polled = append(polled, string(u.WaitForRun(r.ID, run.Completed).Result))
	}
	Equal(t, fmt.Sprint(polled), "[2 3]")

	const ticks = "/workflows/scheduled/schedule/ticks"
	var before api.List[any]
	Equal(t, json.Unmarshal(u.facts.Answers[ticks], &before), nil)
	Until(t, "a tick", func() bool { return len(Must[api.List[any]](u.Client, "GET", ticks, "").Items) > len(before.Items) })
}

func (u *upgraded) checkCatalog() {
	t := u.T
	Equal(t, u.RunForResult("counter", `{}`), "2")
	Equal(t, u.RunForResult("gated", `{}`), `"first"`)
	u.Refused(409, "PUT", "/workflows/gated/environments/prod", `{"version": 2}`, "gated-cases")
	result := Must[struct{ ID string }](u.Client, "POST", "/evaluations/echo-cases/results", "")
	Equal(t, Must[struct{ Status string }](u.Client, "GET", "/results/"+result.ID+"?wait=30s", "").Status, "passed")
}
