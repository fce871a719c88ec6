package e2e

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

func TestAResultThatCannotBeWrittenFailsAlone(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	held, release := HeldReply()
	peer := NewPeer(t, held)
	m.Exec(`ALTER TABLE attempts ADD CHECK (input NOT LIKE '%/13"%')`)
	name := m.Apply(getSpec(peer.URL + "/{{ inputs.x }}"))

	// The replies come all at once, so that their results share a commit.
	var ids []string
	for i := range 30 {
		ids = append(ids, m.StartRun(name, fmt.Sprintf(`{"x": %d}`, i)))
		peer.Next()
	}
	release()
	for i, id := range ids {
		if i == 13 {
			m.WaitForFailure(id, "could not be stored")
		} else {
			m.WaitForRun(id, run.Completed)
		}
	}
	Equal(t, peer.Count(), 30)
}

func TestARunThatIsLockedElsewhereStopsNoOther(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	held, release := HeldReply()
	peer := NewPeer(t, held)
	name := m.Apply(getSpec(peer.URL))
	locked := m.StartRun(name, `{}`)
	peer.Next()

	m.Exec("BEGIN")
	m.Exec("SELECT FROM runs WHERE id = $1 FOR UPDATE", locked)
	release()
	m.RunToCompletion(name, `{}`)
	Equal(t, m.GetRun(locked).Status, run.Running)

	m.Exec("ROLLBACK")
	m.WaitForRun(locked, run.Completed)
	Equal(t, peer.Count(), 2)
}

func TestAnOutageRepeatsTheCommitAndNotTheWork(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	held, release := HeldReply()
	peer := NewPeer(t, held)
	name := m.Apply(HTTPSpec("method: POST, url: " + peer.URL))
	id := m.StartRun(name, `{}`)
	request := peer.Next()

	// The database goes away, and then the reply comes.
	config, err := pgx.ParseConfig(m.Settings.DatabaseURL)
	NoError(t, err)
	otherDatabase := dbtest.Connect(t, dbtest.URL(t))
	Exec(t, otherDatabase, "ALTER DATABASE "+config.Database+" ALLOW_CONNECTIONS false")
	Exec(t, otherDatabase, "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = $1", config.Database)
	release()
	<-request.Context().Done()

	m.Refused(503, "POST", "/workflows/"+name+"/runs", `{}`, "database is out of reach")
	ready, _ := m.Send("GET", "/readyz", "")
	Equal(t, ready, 503)
	healthy, _ := m.Send("GET", "/healthz", "")
	Equal(t, healthy, 200)

	Exec(t, otherDatabase, "ALTER DATABASE "+config.Database+" ALLOW_CONNECTIONS true")
	Until(t, "the server to be ready", func() bool {
		status, _ := m.Call("GET", "/runs/"+id+"?wait=30s", "")
		return status == 200
	})
	Equal(t, m.WaitForRun(id, run.Completed).Steps[0].Attempts, 1)
	Equal(t, peer.Count(), 1)
}

func TestAFullDiskRefusesStartsAndLosesNoResult(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	held, release := HeldReply()
	peer := NewPeer(t, held)
	name := m.Apply(webhookTrigger + HTTPSpec("method: POST, url: "+peer.URL))
	secret := m.NewWebhookSecret(name)
	id := m.StartRun(name, `{}`)
	peer.Next()

	// Every commit that writes a run now fails. A sequence counts those, since it isn't rolled back.
	m.Exec(`CREATE SEQUENCE refusals;
		CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql
			AS $$BEGIN PERFORM nextval('refusals'); RAISE disk_full; END$$;
		CREATE CONSTRAINT TRIGGER no_room AFTER INSERT OR UPDATE ON runs INITIALLY DEFERRED
			FOR EACH ROW EXECUTE FUNCTION no_room()`)
	release()
	Until(t, "the result to be refused", func() bool { return m.Count("SELECT last_value FROM refusals") > 2 })
	m.Refused(503, "POST", "/workflows/"+name+"/runs", `{}`, "disk is full")
	status, _ := m.Deliver(name, secret, `{}`)
	Equal(t, status, 503)

	m.Exec("DROP TRIGGER no_room ON runs")
	m.WaitForRun(id, run.Completed)
	Equal(t, len(m.Runs(name)), 1)
	Equal(t, peer.Count(), 1)
}

func TestAJobWhoseFetchWasLostIsRecovered(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	id := m.StartRun(m.Apply(oneStepSpec("type: delay, delay: {seconds: 86400}")), `{}`)
	m.WaitUntilWaiting(id)

	// This is what is left if the server fetches the job and the database's answer never arrives.
	m.Exec(`UPDATE river_job
		SET state = 'running', attempt = 1, attempted_at = now(), attempted_by = ARRAY(SELECT id FROM servers)
		WHERE kind = 'timer'`)
	m.WaitForRun(id, run.Completed)
}

func TestARunWhoseVersionNoLongerLoadsFails(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(ApprovalSpec(""))
	id := m.StartRun(name, `{}`)
	approval := m.WaitForApproval(id)

	m.App.Close()
	m.Exec(`UPDATE versions SET spec = replace(spec, '"went"', '"{{ went"')`)
	m = m.ServeAnother()

	m.Decide(approval, true, "")
	m.WaitForFailure(id, "not valid in this version", "steps.1.transform.value")
	m.Refused(400, "POST", "/workflows/"+name+"/runs", `{}`, "save it again")
}
