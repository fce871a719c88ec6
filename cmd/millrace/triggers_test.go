package main

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

// holdRunsSQL makes each transaction that creates a run, other than for a webhook, wait for advisory lock 1.
const holdRunsSQL = `
	CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql
	AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NULL; END';
	CREATE TRIGGER hold AFTER INSERT ON runs FOR EACH ROW WHEN (NEW.trigger <> 'webhook') EXECUTE FUNCTION hold()`

const countBlockedSQL = `
	SELECT count(*) FROM pg_locks l JOIN pg_database d ON d.oid = l.database AND d.datname = current_database()
	WHERE NOT granted`

func TestEachTickDeliveryAndItemIsOneRunThoughAServerIsKilled(t *testing.T) {
	t.Parallel()
	const (
		schedules  = 150
		deliveries = 300
		items      = 500
		senders    = 10
		steps      = "steps: [{id: v, type: transform, transform: {value: 1}}]"
	)
	databaseURL := dbtest.URL(t)
	sh := newShell(t, "MILLRACE_DATABASE_URL="+databaseURL)
	conn := dbtest.Connect(t, databaseURL)
	waitForCount := func(what, sql string, atLeast int) {
		t.Helper()
		Until(t, what, func() bool { return Count(t, conn, sql) >= atLeast })
	}

	// There are many schedules, a webhook, and a poll that finds nothing at first and then all the items.
	doomed := sh.serve()
	var scheduled strings.Builder
	for i := range schedules {
		spec := fmt.Sprintf("triggers: {schedule: {enabled: true, cron: %q}}\n%s", DistantCron(), steps)
		scheduled.WriteString(WorkflowYAML(fmt.Sprint("s", i), spec))
	}
	doomed.Apply(scheduled.String())
	var itemIDs []any
	for i := range items {
		itemIDs = append(itemIDs, i)
	}
	feed := NewPeer(t, ListReply(), ListReply(itemIDs...))
	polled := doomed.Applyf("triggers: {poll: {enabled: true, http: {url: %q}}}\n%s", feed.URL, steps)
	hooked := doomed.Applyf("triggers: {webhook: {enabled: true, auth: token}}\n%s", steps)
	secret := doomed.NewWebhookSecret(hooked)
	waitForCount("the first poll", "SELECT count(source) FROM polls", 1)

	// The doomed server takes all the ticks and the poll, and is held in the middle of their transactions.
	lockHolder := dbtest.Connect(t, databaseURL)
	Exec(t, lockHolder, "SELECT pg_advisory_lock(1)")
	Exec(t, conn, holdRunsSQL)
	RewindSchedules(t, conn, 1)
	doomed.Post("/workflows/"+polled+"/poll", "")
	waitForCount("both to be held", countBlockedSQL, 2)
	survivor := sh.serve()

	// It is killed while webhooks are being delivered to both servers.
	var sending sync.WaitGroup
	for sender := range senders {
		sending.Go(func() {
			for id := sender; id < deliveries; id += senders {
				deliverToEither(t.Context(), []*process{doomed, survivor}, id/senders, hooked, secret, id)
			}
		})
	}
	waitForCount("some deliveries", "SELECT count(*) FROM runs", deliveries/4)
	doomed.stop(syscall.SIGKILL)
	Exec(t, lockHolder, "SELECT pg_advisory_unlock(1)")
	sending.Wait()

	waitForCount("the runs", "SELECT count(*) FROM runs WHERE status = 'completed'", schedules+deliveries+items)
	Until(t, "the jobs that are due", func() bool {
		return Count(t, conn, "SELECT count(*) FROM river_job WHERE finalized_at IS NULL AND scheduled_at <= now()") == 0
	})
	Equal(t, Count(t, conn, "SELECT count(*) FROM runs"), schedules+deliveries+items)
	Equal(t, Count(t, conn, "SELECT count(DISTINCT workflow_id) FROM runs WHERE trigger = 'schedule'"), schedules)
	Equal(t, Count(t, conn, "SELECT count(*) FROM ticks t JOIN runs r ON r.id = t.run_id"), schedules)
	Equal(t, Count(t, conn, "SELECT count(*) FROM river_job WHERE queue = 'tick' AND finalized_at IS NULL"), schedules)
	Equal(t, Count(t, conn, "SELECT count(DISTINCT payload) FROM runs WHERE trigger = 'poll'"), items)
	Equal(t, Count(t, conn, "SELECT count(DISTINCT start_key) FROM runs"), deliveries)
}

// deliverToEither sends a delivery to the servers in turn, beginning with the one at index first, until one accepts it.
func deliverToEither(ctx context.Context, servers []*process, first int, workflow, secret string, deliveryID int) {
	for try := first; ctx.Err() == nil; try++ {
		address := servers[try%len(servers)].URL + WebhookPath(workflow)
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, address, nil) // The address is well formed.
		request.Header.Set("X-Gitlab-Token", secret)
		request.Header.Set("Idempotency-Key", strconv.Itoa(deliveryID))
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			continue
		}
		response.Body.Close()
		if response.StatusCode == http.StatusAccepted {
			return
		}
	}
}
