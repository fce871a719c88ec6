package e2e

import (
	"fmt"
	"testing"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

const (
	tooManyCalls = "limit of 10000 such calls"
	tooDeep      = "deeper than the limit of 10"
	openRuns     = "SELECT count(*) FROM runs WHERE finished_at IS NULL"
)

func TestARecursionWithoutEndFailsItsWholeTree(t *testing.T) {
	t.Parallel()
	self := func(fields string) string { return WorkflowYAML("walk", oneStepSpec(fields+", "+childStep("walk"))) }
	const handled = "steps: [{id: a, foreach: [1, 2, 3, 4, 5], concurrency: 1, onError: b, %s}, {id: b, %s}]"
	cases := []struct{ name, file, limit string }{
		{"forgiven, retried", self(`foreach: "{{ range(50) }}", continueOnError: true, retry: {maximumAttempts: 9}`), tooManyCalls},
		{"a long list", self(`foreach: "{{ range(20000) }}"`), tooManyCalls},
		{"one at a time and handled", WorkflowYAML("walk", fmt.Sprintf(handled, childStep("walk"), passStep)), tooDeep},
		{
			"through another workflow",
			WorkflowYAML("other", oneStepSpec(childStep(`"{{ 'walk' }}"`))) +
				WorkflowYAML("walk", oneStepSpec(`foreach: "{{ range(500) }}", `+childStep("other"))),
			tooManyCalls,
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			m := Serve(t)
			m.Apply(c.file)
			m.RunToFailure("walk", `{}`, c.limit)
			m.WaitUntilIdle()
			Equal(t, m.Count(openRuns), 0)
			Equal(t, m.Count("SELECT count(*) FROM visits WHERE items > 10000 AND run_id NOT IN (SELECT root_id FROM runs)"), 0)
		})
	}
}

func TestAnAgentThatKeepsCallingItsOwnWorkflowFails(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	model := NewPeer(t, ModelReply("", "workflow__desk", `{}`))
	m.Apply(ModelYAML("m", "openai", model.URL))
	m.Apply(clerkYAML("tools: [workflow/desk]", "foreach: [1, 2, 3], concurrency: 1, continueOnError: true"))
	m.RunToFailure("desk", `{}`, tooDeep)
	m.WaitUntilIdle()
	Equal(t, m.Count(openRuns), 0)
}

// Only open calls count, and only those of the step that leads back to itself.
func TestARecursionThatEndsIsNotLimitedInTotal(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.Apply(WorkflowYAML("walk", `
inputs: [{name: level, type: number, default: 0}]
steps:
  - id: down
    foreach: "{{ range(3 if inputs.level < 3 else 0) }}"
    type: subworkflow
    subworkflow: {workflow: walk, inputs: {level: "{{ inputs.level + 1 }}"}}
  - {id: ask, type: approval, if: inputs.level == 0, needs: [down], approval: {}}
result: "{{ 1 + (steps.down.output | sum('result')) }}"`))
	id := m.StartRun("walk", `{}`)
	approval := m.WaitForApproval(id)
	Equal(t, m.Count("SELECT count(*) FROM runs WHERE state LIKE '%recursiveCalls%'"), 0)
	m.Decide(approval, true, "")
	Equal(t, m.WaitForResult(id), "40")
}

// wideTreeSpec starts 3 children with 400 each, which all wait. That is more than one transaction cancels.
const wideTreeSpec = `
steps:
  - id: a
    foreach: [1, 2, 3]
    type: subworkflow
    subworkflow:
      inline:
        steps:
          - id: b
            foreach: "{{ range(400) }}"
            concurrency: 400
            type: subworkflow
            subworkflow: {inline: {steps: [{id: c, type: approval, approval: {}}]}}`

func TestALargeTreeIsCancelledInBatchesAcrossARestart(t *testing.T) {
	t.Parallel()
	for _, force := range []bool{false, true} {
		t.Run(fmt.Sprint("force ", force), func(t *testing.T) {
			const openApprovals = "SELECT count(*) FROM approvals WHERE closed_at IS NULL"
			m := Serve(t)
			id := m.StartRun(m.Apply(wideTreeSpec), `{}`)
			Until(t, "all children to wait", func() bool { return m.Count(openApprovals) == 1200 })

			// The jobs that carry the cancel on are held back until the first server has gone.
			m.Exec(`CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS
				$$ BEGIN NEW.queue = 'held'; NEW.state = 'available'; RETURN NEW; END $$`)
			m.Exec("CREATE TRIGGER hold BEFORE INSERT ON river_job FOR EACH ROW WHEN (NEW.kind = 'cancel') EXECUTE FUNCTION hold()")
			m.Post(fmt.Sprintf("/runs/%s/cancel?force=%t", id, force), "")
			NotEqual(t, m.Count(openApprovals), 0)

			// A child that has not been reached yet doesn't go on.
			late := m.OpenApprovals(id)[0]
			m.Refused(409, "POST", "/approvals/"+late.ID, `{"approved": true}`)

			m.App.Close()
			m.Exec("DROP TRIGGER hold ON river_job")
			m.Exec("UPDATE river_job SET queue = 'cancel' WHERE queue = 'held'")
			restarted := m.ServeAnother()
			restarted.WaitForRun(id, run.Cancelled)

			// A retry begins only once all children have ended.
			restarted.Apply(WorkflowYAML(restarted.GetRun(id).Workflow, oneStepSpec(passStep)))
			retry := restarted.Retry(id)
			Equal(t, m.Count("SELECT count(*) FROM runs WHERE status = 'cancelled'"), 1204)
			Equal(t, m.Count(openApprovals), 0)
			restarted.WaitForRun(retry, run.Completed)
		})
	}
}
