package e2e

import (
	"testing"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

func TestAHeldLockDelaysOnlyTheRunsThatNeedIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ setting, lock string }{
		"slots": {
			setting: "settings: {concurrency: {limit: 1}}",
			lock:    "SELECT pg_advisory_xact_lock(-id) FROM tenants",
		},
		"saved state": {
			setting: "saveState: {seen: 1}",
			lock:    "SELECT pg_advisory_xact_lock(19, hashtext(id::text)) FROM resources",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := Serve(t)
			reply, release := HeldReply()
			peer := NewPeer(t, reply)
			m.Apply(WorkflowYAML("needy", c.setting+"\n"+HTTPSpec("url: "+peer.URL)))
			other := m.Apply(WorkflowYAML("other", ConstantSpec("7")))
			needy := m.StartRun("needy", `{}`)
			peer.Next()

			holder := dbtest.Connect(t, m.Settings.DatabaseURL)
			Exec(t, holder, "BEGIN")
			Exec(t, holder, c.lock)
			release()
			Until(t, "a commit to meet the lock", func() bool {
				return m.Count("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND query = 'ROLLBACK'") > 0
			})

			Equal(t, m.RunForResult(other, `{}`), "7")
			Equal(t, m.GetRun(needy).Status, run.Running)
			Exec(t, holder, "COMMIT")
			m.WaitForRun(needy, run.Completed)
		})
	}
}

func TestACommitFromMemorySeesThatAnotherServerHasCancelledAChild(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	reply, release := HeldReply()
	peer := NewPeer(t, reply)
	m.Apply(WorkflowYAML("child", `steps:
  - {id: first, type: http, http: {url: `+peer.URL+`}, next: second}
  - {id: second, type: http, http: {url: `+peer.URL+`}}`))
	m.Apply(WorkflowYAML("parent", "steps: [{id: call, type: subworkflow, subworkflow: {workflow: child}}]"))
	parent := m.StartRun("parent", `{}`)
	peer.Next()

	child := m.Runs("child")[0].ID
	m.ServeAnother().Cancel(child)
	release()

	m.WaitForRun(child, run.Cancelled)
	m.WaitForFailure(parent, "the child run was cancelled")
	Equal(t, peer.Count(), 1)
}
