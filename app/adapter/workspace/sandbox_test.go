package workspace_test

import (
	"context"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/uuid"

	"millrace/app/adapter/workspace"
	. "millrace/app/e2e/apptest"
)

// curlCannotConnect starts curl's message for a connection that fails.
const curlCannotConnect = "curl: (7)"

// Root's sandbox and an ordinary user's are set up in different ways, so this runs each TestSandbox… again.
func TestAsAnOrdinaryUserToo(t *testing.T) {
	t.Parallel()
	cmd := exec.Command("/proc/self/exe", "-test.run=^TestSandbox")
	if os.Geteuid() == 0 {
		cmd.Dir = "/"
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 54321, Gid: 54321}}
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

func TestSandboxShowsOnlyItsOwn(t *testing.T) {
	t.Setenv("MILLRACE_ENCRYPTION_KEY", "the server's own")
	f := newFixture(t, "sandbox")
	socket := filepath.Join(t.TempDir(), "s")
	for _, address := range []string{socket, "@" + socket} {
		listener, err := net.Listen("unix", address)
		NoError(t, err)
		defer listener.Close()
	}

	Equal(t, strings.Contains(f.sh("env; cat /proc/*/environ"), "the server's own"), false)
	Equal(t, strings.Count(f.sh("ls %s %s /root /etc/shadow /var/lib", f.host.DataDir, socket), "No such file"), 5)
	Contains(t, f.sh("curl -m 5 --abstract-unix-socket %s http://a", socket), curlCannotConnect)
	Contains(t, f.sh("touch /usr/x /x"), "'/usr/x': Read-only", "'/x': Read-only")
	Contains(t, f.sh("grep CapEff /proc/self/status"), "CapEff:\t0000000000000000")
	Equal(t, f.sh("ls /proc/$$/fd > /dev/stdout; : > /dev/stderr"), "0\n1\n2\n")

	// What a build needs does work. The read-only folder also tests that the workspace can be removed.
	const build = `mkdir -p a/b; echo kept > a/b/f; chmod 555 a/b; touch ~/h /tmp/t /dev/shm/s
		test -r /etc/ssl/certs; echo $? $PWD; [ $UID != 0 ] && cat a/b/f`
	Equal(t, f.sh(build), "0 /workspace\nkept\n")
}

func TestSandboxReachesOnlyWhatTheRulesAllow(t *testing.T) {
	plain := NewPeer(t, Reply(200, "plain"))
	secure := httptest.NewTLSServer(Reply(200, "tunnelled"))
	defer secure.Close()
	database := NewPeer(t)
	var databasePort int
	_, err := fmt.Sscanf(database.URL, "http://127.0.0.1:%d", &databasePort)
	NoError(t, err)

	allowed := newFixture(t, "sandbox", "127.0.0.1")
	allowed.host.ClosedPorts = []int{databasePort}
	Equal(t, allowed.sh("curl -sS %s; curl -ksS %s", plain.URL, secure.URL), "plaintunnelled")
	Contains(t, allowed.sh("curl -sS %s; curl -psS %[1]s; curl -sS --noproxy '*' %[1]s", database.URL),
		"port of Millrace's database", "403", curlCannotConnect)
	// localhost is the sandbox itself.
	Contains(t, allowed.sh("curl -sS %s", strings.Replace(plain.URL, "127.0.0.1", "localhost", 1)), curlCannotConnect)

	notAllowed := newFixture(t, "sandbox")
	Contains(t, notAllowed.sh("curl -sS %s; curl -ksS %s", plain.URL, secure.URL), "MILLRACE_ALLOW_HOSTS", "403")

	offline := newFixture(t, "offline", "127.0.0.1")
	Contains(t, offline.sh("curl -sS %s; curl -sS -x 127.0.0.1:3128 %[1]s", plain.URL), curlCannotConnect)

	Equal(t, plain.Count(), 1)
	Equal(t, database.Count(), 0)
}

func TestSandboxAndHostLeaveNoProcess(t *testing.T) {
	// This starts a daemon that has a marker in its command line, and waits until that is up.
	const startDaemon = `(setsid bash -c 'trap "" TERM HUP; touch up; sleep 600; : %s' >/dev/null 2>&1 &)
		until rm up 2>/dev/null; do sleep 0.01; done; echo begun`
	for _, runner := range []string{"sandbox", "host"} {
		f := newFixture(t, runner)
		marker := uuid.NewString()
		Equal(t, f.sh(startDaemon, marker), "begun\n")
		Equal(t, Processes(marker), 0)

		ctx, cancel := context.WithCancel(t.Context())
		cancelOnOutput := func(text string) {
			if text != "" {
				cancel()
			}
		}
		exitCode, _, err := f.run(ctx, "", fmt.Sprintf(startDaemon, marker)+"; sleep 600", cancelOnOutput)
		NoError(t, err)
		Equal(t, exitCode, workspace.ExitCodeKilled)
		Equal(t, Processes(marker), 0)
	}
}

func TestNothingFallsBackToLessConfinement(t *testing.T) {
	f := newFixture(t, "sandbox")
	marker := filepath.Join(t.TempDir(), "ran")
	expectRefusal := func(words ...string) {
		t.Helper()
		_, _, err := f.run(t.Context(), "", ": > "+marker, ignoreText)
		Contains(t, fmt.Sprint(err), words...)
		_, err = os.Stat(marker)
		Equal(t, os.IsNotExist(err), true)
	}

	bin := t.TempDir()
	t.Setenv("PATH", bin)
	expectRefusal("Install the package bubblewrap")

	const failingBwrap = "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1"
	NoError(t, os.WriteFile(bin+"/bwrap", []byte(failingBwrap), 0o755))
	expectRefusal("No permissions", "user namespaces")

	f.host.Runners = []string{"offline"}
	expectRefusal("MILLRACE_RUNNERS")

	f.host.AllowCommands = false
	expectRefusal("MILLRACE_ALLOW_COMMANDS")
}
