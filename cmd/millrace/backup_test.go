package main

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

func TestABackupOfALiveServerIsRestoredWithItsWaitingRuns(t *testing.T) {
	t.Parallel()
	old := newShell(t)
	peer := NewPeer(t)
	hangsOnce := NewPeer(t, Hang, OK)
	m := old.serve()
	m.SetSecret("KEY", "kept-in-the-backup")
	name := m.Applyf(`
inputs: [{name: x, type: any}]
triggers: {webhook: {enabled: true}, schedule: {enabled: true, cron: %q}}
settings: {concurrency: {limit: 1}}
steps:
  - {id: ask, type: approval, approval: {}, ifTrue: send}
  - {id: send, type: http, http: {url: %q, headers: {Key: "{{ secret.KEY }}"}}}
result: "{{ inputs.x }}"`, DistantCron(), peer.URL)

	// One run each waits for an approval, for a slot, for a timer and for a reply.
	const trickyJSON = `{"z":8202522731445525542,"a":"é\u0000\n\t\\"}`
	secret := m.NewWebhookSecret(name)
	asking := m.StartRun(name, `{"x": `+trickyJSON+`}`)
	queued := m.StartRun(name, `{}`)
	approval := m.WaitForApproval(asking)
	sleeping := m.StartRun(m.Apply("steps: [{id: d, type: delay, delay: {seconds: 5}}]"), `{}`)
	interrupted := m.StartRun(m.Apply(oneRequestSpec(hangsOnce.URL, 2)), `{}`)
	hangsOnce.Next()

	// A backup overwrites no file, and a restore no data.
	file := old.path("all.zip")
	keyFile := old.path("data/encryption.key")
	stdout, _ := old.run(0, "backup", file)
	Contains(t, stdout, "resources: 3, runs: 4", "key is not in the backup", keyFile)
	_, refusal := old.run(exitInvalid, "backup", file)
	Contains(t, refusal, "exists already")
	_, refusal = old.run(exitFailed, "restore", file)
	Contains(t, refusal, "in use by another Millrace")
	m.stop(syscall.SIGKILL)
	_, refusal = old.run(exitFailed, "restore", file)
	Contains(t, refusal, "not empty", "Nothing was changed")

	// A file that is cut short or damaged is refused.
	fresh := newShell(t)
	whole := fileText(t, file)
	fresh.write("short.zip", whole[:len(whole)-9])
	_, refusal = fresh.run(exitInvalid, "restore", "short.zip")
	Contains(t, refusal, "not a whole backup")
	offset := strings.Index(whole, "versions") + 60 // This is in the data of the table of versions.
	fresh.write("damaged.zip", whole[:offset]+"damage"+whole[offset+len("damage"):])
	_, refusal = fresh.run(exitFailed, "restore", "damaged.zip")
	Contains(t, refusal, "No data was restored")

	// The restored server starts only with the old key.
	stdout, _ = fresh.run(0, "restore", file)
	Contains(t, stdout, "runs: 4", "put the old server's encryption.key")
	_, refusal = fresh.run(exitFailed, "serve")
	Contains(t, refusal, "Restore the file")
	fresh.write("data/encryption.key", fileText(t, keyFile))

	// Each run goes on, and the secrets still work.
	m = fresh.serve()
	m.Decide(approval, true, "")
	Equal(t, m.WaitForResult(asking), trickyJSON)
	Equal(t, peer.Next().Header.Get("Key"), "kept-in-the-backup")
	m.WaitForApproval(queued)
	m.WaitForRun(sleeping, run.Completed)
	m.WaitForRun(interrupted, run.Completed)
	status, _ := m.Deliver(name, secret, `{}`)
	Equal(t, status, http.StatusAccepted)
	Equal(t, m.RunForResult(m.Apply(ConstantSpec("1")), `{}`), "1")
}

func TestARestoreReplacesAnInstallThatWasOnlyStarted(t *testing.T) {
	t.Parallel()
	key := "MILLRACE_ENCRYPTION_KEY=" + strings.Repeat("k", 32)
	old := newShell(t, key, "MILLRACE_DATABASE_URL="+dbtest.URL(t))
	fresh := newShell(t, "MILLRACE_DATABASE_URL="+dbtest.URL(t))
	file := old.path("all.zip")

	// A database that no server has used has nothing to back up.
	_, refusal := old.run(exitFailed, "backup", file)
	Contains(t, refusal, "Check that the database is the server's")
	name := old.serve().Apply(ConstantSpec("1"))
	old.run(0, "backup", file)

	// The restore has to wait until the new server has stopped.
	m := fresh.serve()
	_, refusal = fresh.run(exitFailed, "restore", file)
	Contains(t, refusal, "a server is using this database")
	m.stop(syscall.SIGTERM)
	fresh.setEnv(key)
	stdout, _ := fresh.run(0, "restore", file)
	Contains(t, stdout, "MILLRACE_ENCRYPTION_KEY is the right one")
	Equal(t, fresh.serve().RunForResult(name, `{}`), "1")
}

func TestWorkThatIsDoneAgainAfterARestoreHasTheSameKeys(t *testing.T) {
	t.Parallel()
	const key = "MILLRACE_ENCRYPTION_KEY=the-same-key-on-both-of-these-servers"
	old := newShell(t, key, "MILLRACE_DATABASE_URL="+dbtest.MigratedURL(t))
	peer := NewPeer(t)
	m := old.serve()
	id := m.StartRun(m.Applyf(`
steps:
  - {id: ask, type: approval, ifTrue: [each, beside]}
  - {id: beside, type: http, http: {method: POST, url: "%s/beside"}}
  - id: each
    type: subworkflow
    foreach: [a, b]
    subworkflow:
      inputs: {to: "{{ item }}"}
      inline:
        inputs: [{name: to}]
        steps: [{id: pay, type: http, http: {method: POST, url: "%[1]s/{{ inputs.to }}"}}]`, peer.URL), `{}`)

	approval := m.WaitForApproval(id)
	file := old.path("all.zip")
	old.run(0, "backup", file)
	fresh := newShell(t, key, "MILLRACE_DATABASE_URL="+dbtest.URL(t))
	fresh.run(0, "restore", file)

	// Both servers finish the run. Each key must be sent twice, to the same path.
	pathsByKey := map[string]string{}
	for _, server := range []*process{m, fresh.serve()} {
		server.Decide(approval, true, "")
		server.WaitForRun(id, run.Completed)
		for range 3 {
			request := peer.Next()
			pathsByKey[request.Header.Get("Idempotency-Key")] += request.URL.Path
		}
	}
	Equal(t, strings.Join(slices.Sorted(maps.Values(pathsByKey)), " "), "/a/a /b/b /beside/beside")
}
