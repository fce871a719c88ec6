package e2e

import (
	"fmt"
	"testing"
	"time"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

// scheduleTrigger is the line of a spec that runs it on a schedule with the given fields.
func scheduleTrigger(cron, fields string) string {
	return fmt.Sprintf("triggers: {schedule: {enabled: true, cron: %q, %s}}\n", cron, fields)
}

// waitForTicks waits until a workflow's schedule has logged exactly that many ticks, and returns them, newest first.
func waitForTicks(m *Server, workflow string, count int) []api.Tick {
	m.T.Helper()
	var ticks []api.Tick
	Until(m.T, "a tick", func() bool {
		ticks = List[api.Tick](m.Client, "/workflows/"+workflow+"/schedule/ticks")
		return len(ticks) >= count
	})
	Equal(m.T, len(ticks), count)
	return ticks
}

func TestATickStartsARunWithItsTimeAndInputs(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(scheduleTrigger(DistantCron(), `inputs: {n: "7"}`) +
		"inputs: [{name: n, type: number, required: true}, {name: at, from: scheduledAt}]\n" +
		ConstantSpec(`["{{ inputs.n }}", "{{ inputs.at }}", "{{ trigger.scheduledAt }}"]`))
	nextTick := func() time.Time { return Get[api.Schedule](m.Client, "/workflows/"+name+"/schedule").Times.Times[0] }
	next := nextTick()

	// Of four ticks that are overdue, only the latest starts a run.
	RewindSchedules(t, m.DB(), 4)
	ticks := waitForTicks(m, name, 2)
	Equal(t, ticks[0].Outcome, "started")
	Equal(t, ticks[1].Outcome, "missed")
	Contains(t, *ticks[1].Reason, "this tick and the next 2")

	r := m.WaitForRun(*ticks[0].Run, run.Completed)
	Equal(t, r.Trigger, "schedule")
	Equal(t, string(r.Result), fmt.Sprintf(`[7,%q,%[1]q]`, next.AddDate(0, 0, -1).Format(time.RFC3339)))
	Equal(t, len(m.Runs(name)), 1)
	Equal(t, nextTick(), next)
}

func TestATickIsSkippedWhileTheLastRunGoes(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	alone := m.Apply(scheduleTrigger(DistantCron(), "") + ApprovalSpec(""))
	overlapping := m.Apply(scheduleTrigger(DistantCron(), "overlap: true") + ApprovalSpec(""))
	m.StartRun(alone, `{}`) // A run that was started by hand is no obstacle.
	for day := 1; day <= 2; day++ {
		RewindSchedules(t, m.DB(), 1)
		waitForTicks(m, alone, day)
		Equal(t, waitForTicks(m, overlapping, day)[0].Outcome, "started")
	}
	ticks := waitForTicks(m, alone, 2)
	going := *ticks[1].Run
	Equal(t, ticks[1].Outcome, "started")
	Equal(t, ticks[0].Outcome, "skipped")
	Equal(t, *ticks[0].Run, going)

	runNow := "/workflows/" + alone + "/schedule/runs"
	m.Refused(409, "POST", runNow, "", going, "overlap")
	m.Cancel(going)
	m.WaitForRun(going, run.Cancelled)
	Equal(t, Must[api.Run](m.Client, "POST", runNow, "").StartedBy, "admin token")
}

func TestATickFromBeforeAChangeNeverFires(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	spec := ConstantSpec("1")
	for name, makeChange := range map[string]func(){
		"paused":   func() { m.Put("/workflows/paused/schedule/pause", "") },
		"disabled": func() { m.Put("/workflows/disabled/disable", "") },
		"archived": func() { m.Put("/workflows/archived/archive", "") },
		"edited":   func() { m.Apply(WorkflowYAML("edited", scheduleTrigger("1"+DistantCron(), "")+spec)) },
		"removed":  func() { m.Apply(WorkflowYAML("removed", spec)) },
	} {
		m.Apply(WorkflowYAML(name, scheduleTrigger(DistantCron(), "")+spec))
		// A job that a worker has fetched can't be deleted. This one is locked until the change is over.
		m.Exec("BEGIN")
		m.Exec(`UPDATE river_job SET scheduled_at = now()
			WHERE args->>'workflow' = (SELECT id::text FROM resources WHERE name = $1)`, name)
		makeChange()
		m.Exec("COMMIT")
	}
	Until(t, "only the edited schedule's new job to be left", func() bool {
		return m.Count("SELECT count(*) FROM river_job WHERE queue = 'tick' AND finalized_at IS NULL") == 1
	})
	Equal(t, m.Count("SELECT count(*) FROM runs"), 0)
	Equal(t, m.Count("SELECT count(*) FROM ticks"), 0)
}

func TestAPauseOutlastsEditsUntilTheFileSaysOtherwise(t *testing.T) {
	t.Parallel()
	const path = "/workflows/nightly/schedule"
	m := Serve(t)
	save := func(fields, result string) {
		m.Apply(WorkflowYAML("nightly", scheduleTrigger(DistantCron(), fields)+ConstantSpec(result)))
	}
	expect := func(paused bool, jobs int) {
		t.Helper()
		schedule := Get[api.Schedule](m.Client, path)
		Equal(t, schedule.Paused, paused)
		Equal(t, len(schedule.Times.Times) == 0, paused)
		Equal(t, m.Count("SELECT count(*) FROM river_job WHERE queue = 'tick'"), jobs)
	}
	save("paused: false", "1")
	m.Put(path+"/pause", "")
	save("paused: false", "2")
	expect(true, 0)

	save("paused: true", "2")
	m.Put(path+"/resume", "")
	expect(false, 1)
	save("paused: true", "3")
	expect(false, 1)
	Equal(t, Get[api.Resource](m.Client, "/workflows/nightly").Version, 4)

	RewindSchedules(t, m.DB(), 1)
	tick := waitForTicks(m, "nightly", 1)[0]
	Equal(t, m.WaitForResult(*tick.Run), "3")
}

func TestATickThatCannotStartSaysWhyAndTheLogIsBounded(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(scheduleTrigger(DistantCron(), "") + oneStepSpec("type: prompt, prompt: {prompt: hello}"))
	RewindSchedules(t, m.DB(), 1)
	Contains(t, *waitForTicks(m, name, 1)[0].Reason, "no model")

	m.Exec("UPDATE schedules SET ticks = 200")
	RewindSchedules(t, m.DB(), 1)
	Until(t, "the oldest tick to go", func() bool { return m.Count("SELECT min(number) FROM ticks") == 201 })
}

func TestAScheduleCanBePreviewed(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.Refused(400, "POST", "/schedules/preview", `{"cron": "0 0 9 * * *", "timezone": "Mars"}`, "five fields", "no time zone")

	const mondays = `{"cron": "0 9 * * 1", "timezone": "Asia/Kolkata", "from": "2027-06-01T00:00:00Z", "count": 1}`
	preview := Must[api.Times](m.Client, "POST", "/schedules/preview", mondays)
	Equal(t, preview.Description, "At 09:00, on Monday")
	Equal(t, preview.Times[0].Format(time.RFC3339), "2027-06-07T09:00:00+05:30")
}
