package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"millrace/app"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

func execute(t *testing.T, conn *pgx.Conn, sql string, args ...any) {
	t.Helper()
	if _, err := conn.Exec(t.Context(), sql, args...); err != nil {
		t.Fatal(err)
	}
}

func TestTwoServersWorkEachStepOnce(t *testing.T) {
	t.Parallel()
	first, peer := Serve(t), NewPeer(t)
	second := Serve(t, func(s *app.Settings) { *s = first.Settings })
	name := first.Applyf(`
start: a
steps:
  - {id: a, type: http, http: {method: POST, url: "%s/{{ run.id }}/a"}, next: b}
  - {id: b, type: delay, delay: {seconds: 0.05}, next: c}
  - {id: c, type: http, http: {method: POST, url: "%[1]s/{{ run.id }}/c"}}`, peer.URL)
	var ids []string
	for i := range 100 {
		ids = append(ids, []*Server{first, second}[i%2].StartRun(name, `{}`))
	}
	second.App.Close()
	for _, id := range ids {
		Equal(t, Statuses(first.WaitForRun(id, run.Completed)), "a:completed b:completed c:completed")
	}
	Equal(t, peer.Count(), 200)
}

func TestAResultThatCannotBeWrittenFailsAlone(t *testing.T) {
	t.Parallel()
	held, release := HeldReply()
	m, peer := Serve(t), NewPeer(t, held)
	execute(t, dbtest.Connect(t, m.Settings.DatabaseURL), `ALTER TABLE attempts ADD CHECK (input NOT LIKE '%/13"%')`)
	name := m.Applyf(httpStep, `url: "`+peer.URL+`/{{ inputs.x }}"`)
	var ids []string
	for i := range 30 {
		ids = append(ids, m.StartRun(name, fmt.Sprintf(`{"x": %d}`, i)))
		peer.Next()
	}
	release()
	for i, id := range ids {
		if i == 13 {
			Contains(t, *m.WaitForRun(id, run.Failed).Error, "could not be stored")
		} else {
			m.WaitForRun(id, run.Completed)
		}
	}
	Equal(t, peer.Count(), 30)
}

func TestARunHeldElsewhereStopsNoOther(t *testing.T) {
	t.Parallel()
	held, release := HeldReply()
	m, peer := Serve(t), NewPeer(t, held)
	conn, name := dbtest.Connect(t, m.Settings.DatabaseURL), m.Applyf(httpStep, `url: "`+peer.URL+`"`)
	locked := m.StartRun(name, `{}`)
	peer.Next()
	execute(t, conn, "BEGIN")
	execute(t, conn, "SELECT FROM runs WHERE id = $1 FOR UPDATE", locked)
	release()
	m.RunForResult(name, `{}`)
	Equal(t, m.GetRun(locked).Status, run.Running)
	execute(t, conn, "ROLLBACK")
	m.WaitForRun(locked, run.Completed)
	Equal(t, peer.Count(), 2)
}

func TestAnOutageRepeatsTheCommitAndNotTheWork(t *testing.T) {
	t.Parallel()
	held, release := HeldReply()
	m, peer := Serve(t), NewPeer(t, held)
	name := m.Applyf(httpStep, `method: POST, url: "`+peer.URL+`"`)
	id := m.StartRun(name, `{}`)
	request := peer.Next()

	config, _ := pgx.ParseConfig(m.Settings.DatabaseURL)
	outside := dbtest.Connect(t, dbtest.URL(t))
	execute(t, outside, "ALTER DATABASE "+config.Database+" ALLOW_CONNECTIONS false")
	execute(t, outside, "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = $1", config.Database)
	release()
	<-request.Context().Done()
	m.Refused(503, "POST", "/workflows/"+name+"/runs", `{}`, "database is out of reach")
	status, _ := m.Send("GET", "/readyz", "")
	Equal(t, status, http.StatusServiceUnavailable)
	status, _ = m.Send("GET", "/healthz", "")
	Equal(t, status, http.StatusOK)

	execute(t, outside, "ALTER DATABASE "+config.Database+" ALLOW_CONNECTIONS true")
	Until(t, "the server to be ready", func() bool {
		status, _ := m.Call("GET", "/runs/"+id+"?wait=30s", "")
		return status == http.StatusOK
	})
	Equal(t, m.WaitForRun(id, run.Completed).Steps[0].Attempts, 1)
	Equal(t, peer.Count(), 1)
}

func TestAFullDiskRefusesStartsAndLosesNoResult(t *testing.T) {
	t.Parallel()
	held, release := HeldReply()
	m, peer := Serve(t), NewPeer(t, held)
	conn := dbtest.Connect(t, m.Settings.DatabaseURL)
	name := m.Applyf("triggers: {webhook: {enabled: true}}\n"+httpStep, `method: POST, url: "`+peer.URL+`"`)
	secret, id := m.NewWebhookSecret(name), m.StartRun(name, `{}`)
	peer.Next()
	execute(t, conn, `CREATE SEQUENCE refusals;
		CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN PERFORM nextval('refusals'); RAISE disk_full; END$$;
		CREATE CONSTRAINT TRIGGER no_room AFTER INSERT OR UPDATE ON runs INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION no_room()`)
	release()
	Until(t, "the result to be refused", func() bool { return Count(t, conn, "SELECT last_value FROM refusals") > 2 })
	m.Refused(503, "POST", "/workflows/"+name+"/runs", `{}`, "disk is full")
	status, _ := m.Deliver(name, secret, `{}`)
	Equal(t, status, 503)
	execute(t, conn, "DROP TRIGGER no_room ON runs")
	m.WaitForRun(id, run.Completed)
	Equal(t, [2]int{len(m.Runs(name)), peer.Count()}, [2]int{1, 1})
}

func TestAJobWhoseFetchWasLostIsRecovered(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	conn := dbtest.Connect(t, m.Settings.DatabaseURL)
	id := m.StartRun(m.Apply("start: d\nsteps: [{id: d, type: delay, delay: {seconds: 86400}}]"), `{}`)
	Until(t, "the timer", func() bool { return m.GetRun(id).Status == run.Waiting })
	execute(t, conn, `UPDATE river_job SET state = 'running', attempt = 1, attempted_at = now(), attempted_by = ARRAY(SELECT id FROM servers) WHERE kind = 'timer'`)
	m.WaitForRun(id, run.Completed)
}

func TestARunWhoseVersionNoLongerLoadsEnds(t *testing.T) {
	t.Parallel()
	first := Serve(t)
	name := first.Applyf(approvalStep, "")
	id := first.StartRun(name, `{}`)
	approval := first.WaitForApprovals(id, 1)[0]
	first.App.Close()
	execute(t, dbtest.Connect(t, first.Settings.DatabaseURL), `UPDATE versions SET spec = replace(spec, '"went"', '"{{ went"')`)

	m := Serve(t, func(s *app.Settings) { *s = first.Settings })
	m.Decide(approval, true, "")
	Contains(t, *m.WaitForRun(id, run.Failed).Error, "not valid in this version", "steps.1.transform.value")
	m.Refused(400, "POST", "/workflows/"+name+"/runs", `{}`, "save it again")
}

func TestALargeResultIsStoredWhole(t *testing.T) {
	t.Parallel()
	body := `"` + strings.Repeat("é", 4<<20) + `"`
	m, peer := Serve(t), NewPeer(t, Reply(200, body))
	if m.RunForResult(m.Applyf(httpStep+"\nresult: '{{ steps.a.output.body }}'", `url: "`+peer.URL+`"`), `{}`) != body {
		t.Error("the result differs")
	}
}

// awaitNoJobs waits until all that the runs have set going has been done.
func awaitNoJobs(m *Server) {
	conn := dbtest.Connect(m.T, m.Settings.DatabaseURL)
	Until(m.T, "the jobs to end", func() (none bool) {
		return conn.QueryRow(m.T.Context(), "SELECT count(*) = 0 FROM river_job WHERE finalized_at IS NULL").Scan(&none) == nil && none
	})
}
