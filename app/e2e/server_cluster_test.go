package e2e

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"millrace/app"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

func TestTwoServersWorkEachStepOnce(t *testing.T) {
	t.Parallel()
	first := Serve(t)
	second := first.ServeAnother()
	peer := NewPeer(t)
	name := first.Applyf(`
start: a
steps:
  - {id: a, type: http, http: {method: POST, url: "%[1]s/{{ run.id }}/a"}, next: b}
  - {id: b, type: delay, delay: {seconds: 0.05}, next: c}
  - {id: c, type: http, http: {method: POST, url: "%[1]s/{{ run.id }}/c"}}`, peer.URL)

	var ids []string
	for range 50 {
		ids = append(ids, first.StartRun(name, `{}`), second.StartRun(name, `{}`))
	}
	second.App.Close()
	for _, id := range ids {
		Equal(t, Statuses(first.WaitForRun(id, run.Completed)), "a:completed b:completed c:completed")
	}
	Equal(t, peer.Count(), 200)
}

func TestTwoServersJoinHundredsOfParallelSteps(t *testing.T) {
	t.Parallel()
	const parallel = 300
	m := Serve(t)
	m.ServeAnother()
	peer := NewPeer(t)
	var spec strings.Builder
	fmt.Fprintf(&spec, "steps:\n- {id: join, %s}", passStep)
	for i := range parallel {
		fmt.Fprintf(&spec, "\n- {id: s%d, next: join, type: http, http: {url: %q}}", i, peer.URL)
	}

	r := m.RunToCompletion(m.Apply(spec.String()), `{}`)
	Equal(t, len(r.Steps), parallel+1)
	Equal(t, r.Steps[parallel].ID, "join")
	Equal(t, peer.Count(), parallel)
}

func TestServersStartAndMigrateAtOnce(t *testing.T) {
	t.Parallel()
	store := app.StoreSettings{DatabaseURL: dbtest.URL(t), EncryptionKey: strings.Repeat("k", 32)}
	servers := make([]*app.Server, 4)
	var starting sync.WaitGroup
	for i := range servers {
		settings := app.Settings{Addr: "127.0.0.1:0", AdminToken: Token, StoreSettings: store}
		settings.DataDir = t.TempDir()
		starting.Go(func() {
			server, err := app.Serve(t.Context(), settings, io.Discard)
			if err != nil {
				t.Errorf("start server %d: %v", i, err)
				return
			}
			t.Cleanup(server.Close)
			servers[i] = server
		})
	}
	starting.Wait()
	if t.Failed() {
		return
	}

	for _, server := range servers {
		c := Client{T: t, URL: server.URL}
		Equal(t, c.RunForResult(c.Apply(ConstantSpec("7")), `{}`), "7")
	}
}
