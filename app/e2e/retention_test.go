package e2e

import (
	"fmt"
	"testing"
	"time"

	"millrace/app"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestRetentionDeletesWholeFamiliesThatNothingNeeds(t *testing.T) {
	t.Parallel()
	m := Serve(t)

	// Three finished runs, each with two children and a workspace.
	m.Apply(ModelYAML("m", "openai", NewPeer(t, ModelReply("done")).URL))
	family := m.Apply(`
workspace: {}
steps:
  - id: each
    type: subworkflow
    foreach: [1, 2]
    subworkflow: {inline: {steps: [{id: say, type: prompt, prompt: {prompt: hi}}]}}
    next: list
  - {id: list, type: command, command: {command: ls}}`)
	old := m.RunToCompletion(family, `{}`).ID
	alsoOld := m.RunToCompletion(family, `{}`).ID
	recent := m.RunToCompletion(family, `{}`).ID

	// Two failed runs. One of them has a retry that is still going.
	peer := NewPeer(t, Reply(400, "{}"), Reply(400, "{}"), OK)
	flaky := m.Applyf(`
steps:
  - {id: a, type: http, http: {url: %q}, next: ask}
  - {id: ask, type: approval, approval: {}}`, peer.URL)
	retried := m.RunToFailure(flaky, `{}`).ID
	abandoned := m.RunToFailure(flaky, `{}`).ID
	retry := m.Retry(retried)
	m.WaitForApproval(retry)

	// A chat whose second message is still being answered.
	chat := m.Apply(ChatTrigger + `steps: [{id: ask, type: approval, if: "inputs.message == 'wait'", approval: {}}]`)
	firstMessage := m.SendMessage(chat, "hello", "")
	m.WaitForRun(firstMessage, run.Completed)
	secondMessage := m.SendMessage(chat, "wait", firstMessage)
	m.WaitForApproval(secondMessage)

	Until(t, "the workspaces' release", func() bool { return m.Count("SELECT count(released_at) FROM workspaces") == 3 })
	m.App.Close()

	// The retention will be one second. So that only the chosen runs fall due, they are dated two days back,
	// and every other run, also one that ends later, is dated an hour ahead.
	m.Exec(`UPDATE runs SET finished_at = finished_at + interval '1 hour';
		CREATE FUNCTION later() RETURNS trigger LANGUAGE plpgsql
			AS $$BEGIN NEW.finished_at = NEW.finished_at + interval '1 hour'; RETURN NEW; END$$;
		CREATE TRIGGER later BEFORE UPDATE OF state ON runs FOR EACH ROW EXECUTE FUNCTION later()`)
	m.Exec("UPDATE runs SET finished_at = finished_at - interval '2 days' WHERE root_id = ANY($1::uuid[])",
		[]string{old, alsoOld, retried, abandoned, firstMessage})
	m = m.ServeAnother(func(s *app.Settings) { s.Retention = app.Retention(time.Second) })
	waitForRunsLeft := func(want int) {
		t.Helper()
		Until(t, fmt.Sprint(want, " runs"), func() bool { return m.Count("SELECT count(*) FROM runs") == want })
	}

	// These five stay, and so do the two children of the recent run.
	waitForRunsLeft(7)
	for _, id := range []string{recent, retried, retry, firstMessage, secondMessage} {
		m.GetRun(id)
	}
	m.Refused(404, "POST", "/runs/"+abandoned+"/retry", "", "deleted for its age")

	// Once the retry has ended, the run that it retried goes. The chat can go on.
	m.DecideNext(retry, true)
	m.DecideNext(secondMessage, true)
	Equal(t, Statuses(m.WaitForRun(retry, run.Completed)), "a:completed ask:completed")
	waitForRunsLeft(6)
	m.WaitForRun(m.SendMessage(chat, "and now?", secondMessage), run.Completed)

	m.Exec("UPDATE runs SET finished_at = finished_at - interval '2 days'")
	waitForRunsLeft(0)
	for _, table := range []string{"visits", "items", "parts", "attempts", "entries", "approvals", "workspaces"} {
		if rows := m.Count("SELECT count(*) FROM " + table); rows != 0 {
			t.Errorf("%d rows are left in %s", rows, table)
		}
	}
}
