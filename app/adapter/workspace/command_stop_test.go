package workspace_test

import (
	"context"
	"strings"
	"testing"

	"millrace/app/adapter/workspace"
	. "millrace/app/e2e/apptest"
)

// stopOnceBegun runs a command line, stops it once it has printed "begun", and returns its log.
func (f *fixture) stopOnceBegun(line string) string {
	f.t.Helper()
	ctx, cancel := context.WithCancel(f.t.Context())
	defer cancel()
	exitCode, printed, err := f.run(ctx, "", line, func(text string) {
		if strings.Contains(text, "begun") {
			cancel()
		}
	})
	NoError(f.t, err)
	Equal(f.t, exitCode, workspace.ExitCodeKilled)
	return printed.Log
}

func TestSandboxAndHostLetACommandCleanUp(t *testing.T) {
	// The shell dies at once. Its child has left the process group, and needs a moment.
	const daemon = `setsid bash -c 'trap "sleep 0.2; echo cleaned; exit" TERM; echo begun
		while :; do sleep 0.05 & wait; done' & wait`
	const succeeds = `trap 'echo cleaned; exit 0' TERM; echo begun; while :; do sleep 0.05 & wait; done`
	for _, runner := range []string{"sandbox", "host"} {
		f := newFixture(t, runner)
		Equal(t, strings.Count(f.stopOnceBegun(daemon), "cleaned"), 1)
		Equal(t, strings.Count(f.stopOnceBegun(succeeds), "cleaned"), 1)
	}
}

func TestSandboxKeepsItsNetworkWhileACommandCleansUp(t *testing.T) {
	peer := NewPeer(t, Reply(200, "unlocked"))
	f := newFixture(t, "sandbox", "127.0.0.1")
	line := `trap 'curl -sS ` + peer.URL + `; exit' TERM; echo begun; while :; do sleep 0.05 & wait; done`
	Contains(t, f.stopOnceBegun(line), "unlocked")
}
