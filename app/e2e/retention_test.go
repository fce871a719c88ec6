package e2e

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"millrace/app"
	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

// age stands in for the passing of two days since some runs' families ended.
func age(t *testing.T, conn *pgx.Conn, ids ...string) {
	execute(t, conn, "UPDATE runs SET finished_at = finished_at - interval '2 days' WHERE root_id = ANY($1::uuid[])", ids)
}

func TestRetentionDeletesWholeFamiliesThatNothingNeeds(t *testing.T) {
	t.Parallel()
	first, peer := Serve(t), NewPeer(t, Reply(400, "{}"), Reply(400, "{}"), OK)
	conn, model := dbtest.Connect(t, first.Settings.DatabaseURL), NewPeer(t, ModelReply("done"))
	whole := first.Applyf(`%s
workspace: {}
steps:
  - {id: each, type: subworkflow, foreach: [1, 2], subworkflow: {inline: {steps: [{id: say, type: prompt, prompt: {prompt: hi}}]}}, next: list}
  - {id: list, type: command, command: {command: ls}}`, ModelYAML("m", "openai", model.URL))
	var done []string
	for range 3 {
		done = append(done, first.WaitForRun(first.StartRun(whole, `{}`), run.Completed).ID)
	}
	flaky := first.Applyf("steps: [{id: a, type: http, http: {url: %q}, next: ask}, {id: ask, type: approval, approval: {}}]", peer.URL)
	retried, abandoned := first.RunToFailure(flaky, `{}`).ID, first.RunToFailure(flaky, `{}`).ID
	retry := Must[api.Run](first.Client, "POST", "/runs/"+retried+"/retry", "").ID
	approval := first.WaitForApprovals(retry, 1)[0]
	chat := first.Apply(`
inputs: [{name: message}]
triggers: {chat: {enabled: true}}
steps: [{id: ask, type: approval, if: "inputs.message == 'wait'", approval: {}}]`)
	say := func(c Client, message, after string) string {
		body, _ := json.Marshal(api.Message{Start: api.Start{Inputs: []byte(`{"message": "` + message + `"}`)}, After: after})
		return Must[api.Run](c, "POST", "/workflows/"+chat+"/chat", string(body)).ID
	}
	earlier := first.WaitForRun(say(first.Client, "hello", ""), run.Completed).ID
	going := say(first.Client, "wait", earlier)
	question := first.WaitForApprovals(going, 1)[0]
	Until(t, "the workspaces' release", func() bool { return Count(t, conn, "SELECT count(released_at) FROM workspaces") == 3 })
	first.App.Close()

	// Whatever ends from here on is dated an hour ahead, so that only what is aged falls due.
	execute(t, conn, `UPDATE runs SET finished_at = finished_at + interval '1 hour';
		CREATE FUNCTION later() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN NEW.finished_at = NEW.finished_at + interval '1 hour'; RETURN NEW; END$$;
		CREATE TRIGGER later BEFORE UPDATE OF state ON runs FOR EACH ROW EXECUTE FUNCTION later()`)
	age(t, conn, done[0], done[1], retried, abandoned, earlier)
	m := Serve(t, func(s *app.Settings) { *s = first.Settings; s.Retention = app.Retention(time.Second) })
	left := func(want int) {
		Until(t, fmt.Sprint(want, " runs"), func() bool { return Count(t, conn, "SELECT count(*) FROM runs") == want })
	}
	left(3 + 4)
	m.Refused(404, "POST", "/runs/"+abandoned+"/retry", "", "deleted for its age")
	for _, id := range []string{done[2], retried, retry, earlier, going} {
		m.GetRun(id)
	}

	m.Decide(approval, true, "")
	m.Decide(question, true, "")
	Equal(t, Statuses(m.WaitForRun(retry, run.Completed)), "a:completed ask:completed")
	left(3 + 3)
	m.WaitForRun(say(m.Client, "and now?", going), run.Completed)
	execute(t, conn, "UPDATE runs SET finished_at = finished_at - interval '2 days'")
	left(0)
	for _, table := range []string{"visits", "items", "parts", "attempts", "entries", "approvals", "workspaces"} {
		Equal(t, table+fmt.Sprint(Count(t, conn, "SELECT count(*) FROM "+table)), table+"0")
	}
}
