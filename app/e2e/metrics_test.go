package e2e

import (
	"strings"
	"testing"

	. "millrace/app/e2e/apptest"
)

func TestMetricsCountRunsStepsTokensAndQueues(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.Apply(ModelYAML("m", "openai", NewPeer(t, ModelReply("ok")).URL))
	const asksInAChild = "type: subworkflow, subworkflow: {inline: {steps: [{id: p, type: prompt, prompt: {prompt: hi}}]}}"
	m.RunToCompletion(m.Apply(oneStepSpec(asksInAChild)), `{}`)
	m.RunToFailure(m.Apply(getSpec(NewPeer(t, Reply(400, "{}")).URL)), `{}`)

	// This job has waited for 1000 seconds in the queue of a server that isn't there.
	m.Exec(`INSERT INTO river_job (kind, args, queue, max_attempts, scheduled_at)
		VALUES ('attempt', '{}', 'host_elsewhere', 1, now() - interval '1000 s')`)

	var metrics string
	Until(t, "the failure to be counted", func() bool {
		_, metrics = m.Send("GET", "/metrics", "", "Authorization", "Bearer "+Token)
		return strings.Contains(metrics, `millrace_runs_total{status="failed"} 1`)
	})
	Contains(t, metrics,
		`millrace_runs_total{status="completed"} 2`,
		`millrace_runs_total{status="cancelled"} 0`,
		`millrace_tokens_total{direction="input"} 100`+"\n",
		`millrace_tokens_total{direction="output"} 20`+"\n",
		`millrace_step_seconds_count{status="completed",type="prompt"} 1`,
		`millrace_step_seconds_count{status="failed",type="http"} 1`,
		`millrace_queue_jobs{queue="host"} 1`,
		`millrace_queue_age_seconds{queue="host"} 10`,
		`millrace_queue_age_seconds{queue="timer"} 0`,
		"go_goroutines",
	)

	status, _ := m.Send("GET", "/metrics", "", "Authorization", "Bearer "+m.AddRivalTenant().Token)
	Equal(t, status, 403)
}
