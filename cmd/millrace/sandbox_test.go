package main

import (
	"strings"
	"testing"

	. "millrace/app/e2e/apptest"
)

func TestTheSandboxsLimitsAreSettings(t *testing.T) {
	t.Parallel()
	sh := newShell(t, "MILLRACE_SANDBOX_MEMORY=16MiB", "MILLRACE_SANDBOX_PROCESSES=5")
	for line, want := range map[string]string{
		"head -c 30M /dev/zero > /dev/shm/f; sleep 60": "limit of 16 MiB of memory",
		"for i in {1..9}; do sleep 60 & done; wait":    "limit of 5 processes",
	} {
		sh.write("w.yaml", "kind: AgenticWorkflow\nmetadata: {name: w}\nspec:\n  workspace: {runner: offline}\n"+
			"  steps: [{id: a, "+CommandStep(line)+"}]")
		_, progress := sh.run(exitFailed, "run", "w.yaml")
		Contains(t, progress, want)
	}

	for _, setting := range []string{"MILLRACE_SANDBOX_MEMORY=4096", "MILLRACE_SANDBOX_PROCESSES=0", "MILLRACE_SANDBOX_DISK=big"} {
		name, _, _ := strings.Cut(setting, "=")
		_, refusal := newShell(t, setting).run(exitInvalid, "serve")
		Contains(t, refusal, name, "Write")
	}
}
