package main

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"

	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

func TestEachTickDeliveryAndItemIsOneRunThoughAServerIsKilled(t *testing.T) {
	t.Parallel()
	const schedules, deliveries, items = 150, 300, 500
	const body = "steps: [{id: v, type: transform, transform: {value: 1}}]"
	url := dbtest.URL(t)
	sh, conn, locks := newShell(t, "MILLRACE_DATABASE_URL="+url), dbtest.Connect(t, url), dbtest.Connect(t, url)
	until := func(what, sql string, want int) { Until(t, what, func() bool { return Count(t, conn, sql) >= want }) }
	var files, list []string
	for i := range schedules {
		files = append(files, fmt.Sprintf("kind: AgenticWorkflow\nmetadata: {name: s%d}\nspec: {triggers: {schedule: {enabled: true, cron: %q}}, %s}", i, DistantCron(), body))
	}
	for i := range items {
		list = append(list, fmt.Sprintf(`{"id": %d}`, i))
	}
	doomed, feed := sh.serve(), NewPeer(t, Reply(200, "[]"), Reply(200, "["+strings.Join(list, ",")+"]"))
	doomed.Apply(strings.Join(files, "\n---\n"))
	polled := doomed.Applyf("triggers: {poll: {enabled: true, http: {url: %q}}}\n%s", feed.URL, body)
	hooked := doomed.Applyf("triggers: {webhook: {enabled: true, auth: token}}\n%s", body)
	secret := doomed.NewWebhookSecret(hooked)
	until("the first poll", "SELECT count(source) FROM polls", 1)

	// The doomed server takes all the ticks and the poll, and is held in the middle of their transactions.
	Count(t, locks, "SELECT 1 FROM pg_advisory_lock(1)")
	if _, err := conn.Exec(t.Context(), `
		CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NULL; END';
		CREATE TRIGGER hold AFTER INSERT ON runs FOR EACH ROW WHEN (NEW.trigger <> 'webhook') EXECUTE FUNCTION hold()`); err != nil {
		t.Fatal(err)
	}
	RewindSchedules(t, conn, 1)
	Must[any](doomed.Client, "POST", "/workflows/"+polled+"/poll", "")
	until("both to be held", "SELECT count(*) FROM pg_locks l JOIN pg_database d ON d.oid = l.database AND d.datname = current_database() WHERE NOT granted", 2)
	survivor := sh.serve()

	// A sender tries the other server if it hears no answer.
	var senders sync.WaitGroup
	for sender := range 10 {
		senders.Go(func() {
			for i := sender; i < deliveries; i += 10 {
				for try := i / 10; !delivered([]*process{doomed, survivor}[try%2], hooked, secret, i) && t.Context().Err() == nil; try++ { //nolint:revive // The call is the work.
				}
			}
		})
	}
	until("some deliveries", "SELECT count(*) FROM runs", deliveries/4)
	doomed.end(syscall.SIGKILL)
	Count(t, locks, "SELECT pg_advisory_unlock(1)::int")
	senders.Wait()

	until("the runs", "SELECT count(*) FROM runs WHERE status = 'completed'", schedules+deliveries+items)
	until("the jobs", "SELECT (count(*) = 0)::int FROM river_job WHERE finalized_at IS NULL AND scheduled_at <= now()", 1)
	for sql, want := range map[string]int{
		"SELECT count(*) FROM runs": schedules + deliveries + items,
		"SELECT count(DISTINCT workflow_id) FROM runs WHERE trigger = 'schedule'":      schedules,
		"SELECT count(*) FROM ticks t JOIN runs r ON r.id = t.run_id":                  schedules,
		"SELECT count(*) FROM river_job WHERE queue = 'tick' AND finalized_at IS NULL": schedules,
		"SELECT count(DISTINCT payload) FROM runs WHERE trigger = 'poll'":              items,
		"SELECT count(DISTINCT start_key) FROM runs":                                   deliveries,
	} {
		if got := Count(t, conn, sql); got != want {
			t.Errorf("%s: %d, want %d", sql, got, want)
		}
	}
}

func delivered(to *process, workflow, secret string, number int) bool {
	request, _ := http.NewRequest(http.MethodPost, to.URL+"/api/workflow-webhooks/default/default/"+workflow, nil)
	request.Header = http.Header{"X-Gitlab-Token": {secret}, "Idempotency-Key": {fmt.Sprint(number)}}
	response, err := http.DefaultClient.Do(request)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusAccepted
}
