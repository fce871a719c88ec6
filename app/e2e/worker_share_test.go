package e2e

import (
	"fmt"
	"testing"

	"millrace/app"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func withRequestWorkers(count int) func(*app.Settings) {
	return func(s *app.Settings) { s.Workers.Request = count }
}

// callsAtOnce is a workflow that makes so many requests side by side.
func callsAtOnce(count int, url string) string {
	return fmt.Sprintf(`
steps:
  - {id: call, type: http, foreach: '{{ range(%d) }}', concurrency: %[1]d, http: {url: %q}}`, count, url)
}

func TestAFloodUsesAllTheWorkersAndHoldsUpNobodyElse(t *testing.T) {
	t.Parallel()
	m := Serve(t, withRequestWorkers(10))
	held, release := HeldReply()
	slow, quick := NewPeer(t, held), NewPeer(t, OK)
	flood := m.StartRun(m.Apply(callsAtOnce(200, slow.URL)), `{}`)
	slow.Skip(10)

	m.RunToCompletion(m.Apply(callsAtOnce(3, quick.URL)), `{}`)
	rival := m.AddRivalTenant()
	rival.RunToCompletion(rival.Apply(callsAtOnce(3, quick.URL)), `{}`)
	Equal(t, slow.Count(), 10)

	release()
	m.WaitForRun(flood, run.Completed)
	Equal(t, slow.Count(), 200)
}

func TestWhatOneServerHasNoWorkerForGoesToAnother(t *testing.T) {
	t.Parallel()
	m := Serve(t, withRequestWorkers(4))
	m.ServeAnother()
	held, release := HeldReply()
	slow := NewPeer(t, held)
	id := m.StartRun(m.Apply(callsAtOnce(20, slow.URL)), `{}`)

	slow.Skip(8)
	Equal(t, m.Count("SELECT count(DISTINCT attempted_by) FROM river_job WHERE state = 'running'"), 2)
	release()
	m.WaitForRun(id, run.Completed)
	Equal(t, slow.Count(), 20)
}

func TestAServerSeesWhatAnotherDidToARunThatItRemembers(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	other := m.ServeAnother()
	held, release := HeldReply()
	first, second := NewPeer(t, held), NewPeer(t, OK)
	workflow := m.Applyf(`
steps:
  - {id: a, type: http, http: {url: %q}, next: b}
  - {id: b, type: http, http: {url: %q}}`, first.URL, second.URL)
	id := m.StartRun(workflow, `{}`)
	first.Next()

	other.Post("/runs/"+id+"/cancel", "")
	m.RunToCompletion(m.Apply("steps: [{id: a, type: transform, transform: {value: 1}}]"), `{}`) // It reads the clock anew.
	release()

	other.WaitForRun(id, run.Cancelled)
	Equal(t, second.Count(), 0)
}

func TestOnlyWorkThatMayBeRepeatedIsHandedOff(t *testing.T) {
	t.Parallel()
	for attempts, wantHandedOff := range map[int]int{1: 0, 3: 1} {
		m := Serve(t)
		held, release := HeldReply()
		peer := NewPeer(t, held)
		id := m.StartRun(m.Applyf(`
steps:
  - {id: pay, type: http, retry: {maximumAttempts: %d}, http: {method: POST, url: %q}}`, attempts, peer.URL), `{}`)
		peer.Next()

		// A job that is handed off begins at the very time at which it is inserted.
		Equal(t, m.Count("SELECT count(*) FROM river_job WHERE attempted_at = scheduled_at"), wantHandedOff)
		release()
		m.WaitForRun(id, run.Completed)
	}
}
