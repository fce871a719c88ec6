package e2e

import (
	"fmt"
	"testing"
	"time"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

// scheduled takes an expression, more of the schedule's fields, and the rest of a spec.
const scheduled = "triggers: {schedule: {enabled: true, cron: %q, %s}}\n%s"

func ticks(m *Server, name string, count int) (all []api.Tick) {
	m.T.Helper()
	Until(m.T, "a tick", func() bool {
		all = Must[api.List[api.Tick]](m.Client, "GET", "/workflows/"+name+"/schedule/ticks", "").Items
		return len(all) >= count
	})
	Equal(m.T, len(all), count)
	return all
}

func TestATickStartsARunWithItsTimeAndInputs(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Applyf(scheduled, DistantCron(), `inputs: {n: "7"}`, "inputs: [{name: n, type: number, required: true}, {name: at, from: scheduledAt}]\n"+
		fmt.Sprintf(constant, `["{{ inputs.n }}", "{{ inputs.at }}", "{{ trigger.scheduledAt }}"]`))
	next := Must[api.Schedule](m.Client, "GET", "/workflows/"+name+"/schedule", "").Times.Times[0]

	RewindSchedules(t, dbtest.Connect(t, m.Settings.DatabaseURL), 4)
	log := ticks(m, name, 2)
	Equal(t, fmt.Sprint(log[0].Outcome, " ", log[1].Outcome), "started missed")
	Contains(t, *log[1].Reason, "this tick and the next 2")
	r := m.WaitForRun(*log[0].Run, run.Completed)
	Equal(t, r.Trigger+string(r.Result), fmt.Sprintf(`schedule[7,%q,%[1]q]`, next.AddDate(0, 0, -1).Format(time.RFC3339)))
	Equal(t, len(m.Runs(name)), 1)
	Equal(t, Must[api.Schedule](m.Client, "GET", "/workflows/"+name+"/schedule", "").Times.Times[0], next)
}

func TestATickIsSkippedWhileTheLastRunGoes(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	conn, waits := dbtest.Connect(t, m.Settings.DatabaseURL), fmt.Sprintf(approvalStep, "")
	alone, overlapping := m.Applyf(scheduled, DistantCron(), "", waits), m.Applyf(scheduled, DistantCron(), "overlap: true", waits)
	m.StartRun(alone, `{}`) // One that was started by hand is no obstacle.
	for round := 1; round <= 2; round++ {
		RewindSchedules(t, conn, 1)
		ticks(m, alone, round)
		Equal(t, ticks(m, overlapping, round)[0].Outcome, "started")
	}
	log := ticks(m, alone, 2)
	Equal(t, fmt.Sprint(log[0].Outcome, " ", log[1].Outcome, " ", *log[0].Run == *log[1].Run), "skipped started true")
	m.Refused(409, "POST", "/workflows/"+alone+"/schedule/runs", "", *log[1].Run, "overlap")

	Must[api.Run](m.Client, "POST", "/runs/"+*log[1].Run+"/cancel", "")
	m.WaitForRun(*log[1].Run, run.Cancelled)
	Equal(t, Must[api.Run](m.Client, "POST", "/workflows/"+alone+"/schedule/runs", "").StartedBy, "admin token")
}

func TestAnOldTickNeverFires(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	conn, spec := dbtest.Connect(t, m.Settings.DatabaseURL), fmt.Sprintf(constant, "1")
	for what, change := range map[string]func(name string){
		"pause":   func(name string) { Must[any](m.Client, "PUT", "/workflows/"+name+"/schedule/pause", "") },
		"disable": func(name string) { Must[any](m.Client, "PUT", "/workflows/"+name+"/disable", "") },
		"archive": func(name string) { Must[any](m.Client, "PUT", "/workflows/"+name+"/archive", "") },
		"edit":    func(name string) { m.Apply(named(name, fmt.Sprintf(scheduled, "1"+DistantCron(), "", spec))) },
		"remove":  func(name string) { m.Apply(named(name, spec)) },
	} {
		name := m.Apply(named(what, fmt.Sprintf(scheduled, DistantCron(), "", spec)))
		// A job that a worker has fetched can't be deleted. This one is locked until the change is over.
		execute(t, conn, "BEGIN")
		execute(t, conn, `UPDATE river_job SET scheduled_at = now() WHERE args->>'workflow' = (SELECT id::text FROM resources WHERE name = $1)`, name)
		change(name)
		execute(t, conn, "COMMIT")
	}
	Until(t, "the old jobs", func() bool {
		return Count(t, conn, "SELECT count(*) FROM river_job WHERE queue = 'tick' AND finalized_at IS NULL") == 1
	})
	Equal(t, Count(t, conn, "SELECT (SELECT count(*) FROM runs) + (SELECT count(*) FROM ticks)"), 0)
}

func TestAPauseOutlastsEditsUntilTheFileSaysOtherwise(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	conn := dbtest.Connect(t, m.Settings.DatabaseURL)
	save := func(paused bool, result string) {
		m.Apply(named("nightly", fmt.Sprintf(scheduled, DistantCron(), fmt.Sprint("paused: ", paused), fmt.Sprintf(constant, result))))
	}
	expect := func(paused bool, jobs int) {
		t.Helper()
		s := Must[api.Schedule](m.Client, "GET", "/workflows/nightly/schedule", "")
		Equal(t, [3]any{s.Paused, len(s.Times.Times) == 0, Count(t, conn, "SELECT count(*) FROM river_job WHERE queue = 'tick'")}, [3]any{paused, paused, jobs})
	}
	save(false, "1")
	Must[any](m.Client, "PUT", "/workflows/nightly/schedule/pause", "")
	save(false, "2")
	expect(true, 0)
	save(true, "2")
	Must[any](m.Client, "PUT", "/workflows/nightly/schedule/resume", "")
	expect(false, 1)
	save(true, "3")
	expect(false, 1)
	Equal(t, Must[api.Resource](m.Client, "GET", "/workflows/nightly", "").Version, 4)

	RewindSchedules(t, conn, 1)
	Equal(t, string(m.WaitForRun(*ticks(m, "nightly", 1)[0].Run, run.Completed).Result), "3")
}

func TestATickThatCannotStartSaysWhyAndTheLogIsBounded(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	conn := dbtest.Connect(t, m.Settings.DatabaseURL)
	name := m.Applyf(scheduled, DistantCron(), "", "steps: [{id: p, type: prompt, prompt: {prompt: hello}}]")
	RewindSchedules(t, conn, 1)
	Contains(t, *ticks(m, name, 1)[0].Reason, "no model")

	execute(t, conn, "UPDATE schedules SET ticks = 200")
	RewindSchedules(t, conn, 1)
	Until(t, "the oldest tick to go", func() bool { return Count(t, conn, "SELECT min(number) FROM ticks") == 201 })
}

func TestImpossibleTriggersAreRefusedOnSave(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const feed = "enabled: true, http: {url: 'https://feed.test'}"
	for triggers, words := range map[string][]string{
		`schedule: {enabled: true, inputs: {n: 1}}`:                                             {"schedule.cron", "required"},
		`schedule: {enabled: true, cron: "0 0 31 2 *", inputs: {n: 1}}`:                         {"schedule.cron", "never comes true"},
		`schedule: {cron: "0 9 * * *", timezone: Europe/Lisboa}`:                                {"schedule.timezone", "Europe/Lisbon"},
		`schedule: {enabled: true, cron: "0 9 * * *"}`:                                          {"schedule.inputs", "required input"},
		`schedule: {enabled: true, cron: "0 9 * * *", inputs: {n: many}}`:                       {"schedule.inputs.n", "number"},
		`webhook: {enabled: true, if: "inputs.n > 1"}`:                                          {"webhook.if", "it can read trigger"},
		`webhook: {enabled: true, key: trigger.id}`:                                             {"webhook.key", "no placeholder"},
		`webhook: {enabled: true, key: "{{ secret.K }}"}`:                                       {"webhook.key", "no run yet"},
		`poll: {enabled: true}`:                                                                 {"poll.http.url", "required"},
		`poll: {enabled: true, http: {url: "https://feed.test/{{ inputs.n }}"}}`:                {"poll.http.url", "no run yet"},
		`poll: {` + feed + `, items: output.body}`:                                              {"poll.items", "one placeholder"},
		`poll: {` + feed + `, key: "{{ trigger.id }}"}`:                                         {"poll.key", "it can read item"},
		"webhook: {enabled: true}}\nsettings: {concurrency: {limit: 1, key: '{{ trigger.a }}'}": {"concurrency.key", "payload"},
	} {
		m.Refused(400, "POST", "/apply?name=never", "inputs: [{name: n, type: number, required: true}]\ntriggers: {"+triggers+"}\n"+fmt.Sprintf(constant, "1"), words...)
	}
	m.Refused(400, "POST", "/schedules/preview", `{"cron": "0 0 9 * * *", "timezone": "Mars"}`, "five fields", "no time zone")
	preview := Must[api.Times](m.Client, "POST", "/schedules/preview", `{"cron": "0 9 * * 1", "timezone": "Asia/Kolkata", "from": "2027-06-01T00:00:00Z", "count": 1}`)
	Equal(t, preview.Description+" "+preview.Times[0].Format(time.RFC3339), "At 09:00, on Monday 2027-06-07T09:00:00+05:30")
}
