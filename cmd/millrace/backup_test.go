package main

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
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
	old, peer, cutOff := newShell(t), NewPeer(t), NewPeer(t, Hang, OK)
	m := old.serve()
	Must[any](m.Client, "PUT", "/secrets/KEY", `{"value": "kept-in-the-backup"}`)
	name := m.Applyf(`
inputs: [{name: x, type: any}]
triggers: {webhook: {enabled: true}, schedule: {enabled: true, cron: %q}}
settings: {concurrency: {limit: 1}}
steps:
  - {id: ask, type: approval, approval: {}, ifTrue: send}
  - {id: send, type: http, http: {url: %q, headers: {Key: "{{ secret.KEY }}"}}}
result: "{{ inputs.x }}"`, DistantCron(), peer.URL)
	const odd = `{"z":8202522731445525542,"a":"é\u0000\n\t\\"}`
	secret, asking, queued := m.NewWebhookSecret(name), m.StartRun(name, `{"x": `+odd+`}`), m.StartRun(name, `{}`)
	approval := m.WaitForApprovals(asking, 1)[0]
	sleeping := m.StartRun(m.Apply("steps: [{id: d, type: delay, delay: {seconds: 5}}]"), `{}`)
	interrupted := m.StartRun(m.Applyf(oneRequest, cutOff.URL, 2), `{}`)
	cutOff.Next()

	file, keyFile := filepath.Join(old.dir, "all.zip"), filepath.Join(old.dir, "data", "encryption.key")
	said, _ := old.run(0, "backup", file)
	Contains(t, said, "resources: 3, runs: 4", "key is not in the backup", keyFile)
	_, refusal := old.run(exitInvalid, "backup", file)
	Contains(t, refusal, "exists already")
	_, refusal = old.run(exitFailed, "restore", file)
	Contains(t, refusal, "in use by another Millrace")
	m.end(syscall.SIGKILL)
	_, refusal = old.run(exitFailed, "restore", file)
	Contains(t, refusal, "not empty", "Nothing was changed")

	fresh := newShell(t)
	whole, _ := os.ReadFile(file)
	fresh.write("short.zip", string(whole[:len(whole)-9]))
	_, refusal = fresh.run(exitInvalid, "restore", "short.zip")
	Contains(t, refusal, "not a whole backup")
	at := bytes.Index(whole, []byte("versions")) + 60
	fresh.write("damaged.zip", string(whole[:at])+"damage"+string(whole[at+6:]))
	_, refusal = fresh.run(exitFailed, "restore", "damaged.zip")
	Contains(t, refusal, "No data was restored")
	said, _ = fresh.run(0, "restore", file)
	Contains(t, said, "runs: 4", "put the old server's encryption.key")
	_, refusal = fresh.run(exitFailed, "serve")
	Contains(t, refusal, "Restore the file")
	key, _ := os.ReadFile(keyFile)
	fresh.write("data/encryption.key", string(key))

	m = fresh.serve()
	m.Decide(approval, true, "")
	Equal(t, string(m.WaitForRun(asking, run.Completed).Result), odd)
	Equal(t, peer.Next().Header.Get("Key"), "kept-in-the-backup")
	m.WaitForApprovals(queued, 1)
	m.WaitForRun(sleeping, run.Completed)
	m.WaitForRun(interrupted, run.Completed)
	status, _ := m.Deliver(name, secret, `{}`)
	Equal(t, status, 202)
	Equal(t, m.RunForResult(m.Apply("steps: [{id: v, type: transform, transform: {value: 1}}]"), `{}`), "1")
}

func TestARestoreReplacesAnInstallThatWasOnlyStarted(t *testing.T) {
	t.Parallel()
	key := "MILLRACE_ENCRYPTION_KEY=" + strings.Repeat("k", 32)
	old, fresh := newShell(t, key, "MILLRACE_DATABASE_URL="+dbtest.URL(t)), newShell(t, "MILLRACE_DATABASE_URL="+dbtest.URL(t))
	file := filepath.Join(old.dir, "all.zip")
	_, refusal := old.run(exitFailed, "backup", file)
	Contains(t, refusal, "Check that the database is the server's")
	name := old.serve().Apply("steps: [{id: v, type: transform, transform: {value: 1}}]")
	old.run(0, "backup", file)
	m := fresh.serve()
	_, refusal = fresh.run(exitFailed, "restore", file)
	Contains(t, refusal, "a server is using this database")
	m.end(syscall.SIGTERM)
	fresh.env = append(fresh.env, key)
	said, _ := fresh.run(0, "restore", file)
	Contains(t, said, "MILLRACE_ENCRYPTION_KEY is the right one")
	Equal(t, fresh.serve().RunForResult(name, `{}`), "1")
}

func TestWorkThatIsDoneAgainAfterARestoreHasTheSameKeys(t *testing.T) {
	t.Parallel()
	const key = "MILLRACE_ENCRYPTION_KEY=the-same-key-on-both-of-these-servers"
	old, peer := newShell(t, key, "MILLRACE_DATABASE_URL="+dbtest.MigratedURL(t)), NewPeer(t)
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
	approval := m.WaitForApprovals(id, 1)[0]
	file := filepath.Join(old.dir, "all.zip")
	old.run(0, "backup", file)
	fresh := newShell(t, key, "MILLRACE_DATABASE_URL="+dbtest.URL(t))
	fresh.run(0, "restore", file)

	keys := map[string]string{}
	for _, server := range []*process{m, fresh.serve()} {
		server.Decide(approval, true, "")
		server.WaitForRun(id, run.Completed)
		for range 3 {
			request := peer.Next()
			keys[request.Header.Get("Idempotency-Key")] += request.URL.Path
		}
	}
	Equal(t, strings.Join(slices.Sorted(maps.Values(keys)), " "), "/a/a /b/b /beside/beside")
}
