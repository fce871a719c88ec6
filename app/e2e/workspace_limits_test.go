package e2e

import (
	"testing"

	"millrace/app"
	. "millrace/app/e2e/apptest"
)

func TestACommandOverALimitFailsOnceAndKeepsItsOutput(t *testing.T) {
	t.Parallel()
	m := Serve(t, func(s *app.Settings) { s.SandboxDisk = 2 << 20 })
	const fills = "echo begun; head -c 3000000 /dev/zero > large"
	name := m.Apply(WorkspaceSpec("", "retry: {maximumAttempts: 3}, "+CommandStep(fills)))
	r := m.RunToFailure(name, `{}`, "MILLRACE_SANDBOX_DISK")
	Contains(t, string(r.Outputs), `"stdout":"begun\n"`, `"timedOut":false`)
	Equal(t, len(firstVisit(m, r.ID).Attempts.Items), 1)

	// An agent is told, and can go on.
	model := NewPeer(t, ModelReply("", "run_command", `{"command": "`+fills+`"}`), ModelReply("Done."))
	m.Apply(ModelYAML("m", "openai", model.URL) + AgentYAML("hand", "workspaceCommands: true"))
	m.RunToCompletion(m.Apply(WorkspaceSpec("", handStep)), `{}`)
	model.Skip(1)
	Contains(t, model.Next().Text, "limit of 2 MiB of disk")
}

func TestACommandThatTimesOutCleansUpAndStillFails(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(WorkspaceSpec("", "timeoutSeconds: 2, "+CommandStep("trap 'echo cleaned; exit 0' TERM; sleep 600 & wait")))
	r := m.RunToFailure(name, `{}`, "timeout of 2s")
	Contains(t, string(r.Outputs), `"stdout":"cleaned\n"`, `"timedOut":true`)
}
