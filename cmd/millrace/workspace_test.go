package main

import (
	"syscall"
	"testing"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestRunWorksInTheUsersFolderAsMakeWould(t *testing.T) {
	t.Parallel()
	sh := newShell(t, "GREETING=hello")
	sh.write("source", "grain")
	sh.write("build.yaml", `
tasks:
  grind: {run: 'cat source > flour; echo $GREETING ${MILLRACE_ADMIN_TOKEN:-alone}'}
  slow: {command: sleep 600, timeoutMs: 100}`)
	_, stderr := sh.run(exitFailed, "run", "build.yaml")
	Contains(t, stderr, "hello alone\n", "timeout of 100ms")
	Equal(t, fileText(t, sh.path("flour")), "grain")

	// A workflow that names a runner sees neither the folder nor the environment.
	sh.write("apart.yaml", `
workspace: {runner: offline}
steps: [{id: a, type: command, command: {command: 'echo in $PWD: $(ls) $GREETING.'}}]`)
	stdout, _ := sh.run(0, "run", "apart.yaml")
	Contains(t, stdout, "in /workspace: .")
}

func TestNoCommandOutlivesAKilledServer(t *testing.T) {
	t.Parallel()
	sh := newShell(t, "MILLRACE_ALLOW_COMMANDS=true", "MILLRACE_RUNNERS=sandbox,host")
	m := sh.serve()
	// The first attempt starts a daemon that is named after its run, and then waits. A second attempt ends at once.
	const spec = `
workspace: {runner: %s}
steps:
  - id: a
    type: command
    command:
      command: >-
        [ -e again ] && exit; touch again;
        (setsid bash -c 'exec -a $0 sleep 600' {{ run.id }} &); sleep 600`
	var ids []string
	for _, runner := range []string{"sandbox", "host"} {
		id := m.StartRun(m.Applyf(spec, runner), `{}`)
		Until(t, "the daemon to run", func() bool { return Processes(id) > 0 })
		ids = append(ids, id)
	}

	m.stop(syscall.SIGKILL)
	Until(t, "the daemons to end", func() bool { return Processes(ids[0])+Processes(ids[1]) == 0 })
	m = sh.serve()
	for _, id := range ids {
		m.WaitForRun(id, run.Completed)
	}
}

func TestRunPrintsNothingOfASensitiveCommand(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.write("w.yaml", `
workspace: {}
steps: [{id: c, type: command, sensitive: stdout, command: {command: 'printf token-%s 5be19c40'}}]`)
	stdout, stderr := sh.run(0, "run", "w.yaml")
	Contains(t, stdout, "[secret]")
	NotContains(t, stdout+stderr, "token-5be19c40")
}
