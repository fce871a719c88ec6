package main

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestRunWorksInTheUsersFolderAsMakeWould(t *testing.T) {
	t.Parallel()
	sh := newShell(t, "GREETING=hello")
	sh.write("source", "grain")
	sh.write("build.yaml", "tasks:\n  grind: {run: 'cat source > flour; echo $GREETING ${MILLRACE_ADMIN_TOKEN:-alone}'}\n  slow: {command: sleep 600, timeoutMs: 100}")
	_, stderr := sh.run(1, "run", "build.yaml")
	Contains(t, stderr, "hello alone\n", "timeout of 100ms")
	flour, _ := os.ReadFile(filepath.Join(sh.dir, "flour"))
	Equal(t, string(flour), "grain")

	sh.write("apart.yaml", "workspace: {runner: offline}\nsteps: [{id: a, type: command, command: {command: 'echo in $PWD: $(ls) $GREETING.'}}]")
	stdout, _ := sh.run(0, "run", "apart.yaml")
	Contains(t, stdout, "in /workspace: .")
}

func TestNoCommandOutlivesAKilledServer(t *testing.T) {
	t.Parallel()
	sh := newShell(t, "MILLRACE_ALLOW_COMMANDS=true", "MILLRACE_RUNNERS=sandbox,host")
	m := sh.serve()
	var ids []string
	for _, runner := range []string{"sandbox", "host"} {
		id := m.StartRun(m.Applyf(`{workspace: {runner: %s}, steps: [{id: a, type: command, command: {command: "[ -e again ] && exit; touch again; (setsid bash -c 'exec -a $0 sleep 600' {{ run.id }} &); sleep 600"}}]}`, runner), `{}`)
		Until(t, "the daemon runs", func() bool { return Processes(id) > 0 })
		ids = append(ids, id)
	}
	m.end(syscall.SIGKILL)
	Until(t, "the daemons end", func() bool { return Processes(ids[0])+Processes(ids[1]) == 0 })
	m = sh.serve()
	for _, id := range ids {
		m.WaitForRun(id, run.Completed)
	}
}

func TestRunPrintsNothingOfASensitiveCommand(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.write("w.yaml", "workspace: {}\nsteps: [{id: c, type: command, sensitive: stdout, command: {command: 'printf token-%s 5be19c40'}}]")
	stdout, stderr := sh.run(0, "run", "w.yaml")
	Contains(t, stdout, "[secret]")
	Equal(t, strings.Contains(stdout+stderr, "token-5be19c40"), false)
}
