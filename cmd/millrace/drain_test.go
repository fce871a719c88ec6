package main

import (
	"syscall"
	"testing"

	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

func TestAStepThatOutlastsTheDrainTimeoutIsInterrupted(t *testing.T) {
	t.Parallel()
	sh := newShell(t, "MILLRACE_DATABASE_URL="+dbtest.MigratedURL(t), "MILLRACE_DRAIN_TIMEOUT=100ms")
	peer := NewPeer(t, Hang)
	m := sh.serve()
	// Under the default drain timeout, the step's own timeout would come first.
	id := m.StartRun(m.Applyf(`
steps: [{id: a, type: http, http: {method: POST, url: %q}, timeoutSeconds: 15, retry: {maximumAttempts: 1}}]`, peer.URL), `{}`)
	peer.Next()

	m.stop(syscall.SIGTERM)
	sh.serve().WaitForFailure(id, "the server stopped during this attempt")
}

func TestADrainTimeoutNeedsAUnitAndALength(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"60", "0", "-5s", "soon", "9999h"} {
		_, refusal := newShell(t, "MILLRACE_DRAIN_TIMEOUT="+text).run(exitInvalid, "serve")
		Contains(t, refusal, "MILLRACE_DRAIN_TIMEOUT", "90s")
	}
}
