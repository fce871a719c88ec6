package workspace_test

import (
	"context"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/google/uuid"

	"millrace/app/adapter/outbound"
	"millrace/app/adapter/secret"
	"millrace/app/adapter/workspace"
	"millrace/app/core/shell"
	. "millrace/app/e2e/apptest"
)

type bench struct {
	*workspace.Workspace
	t      *testing.T
	host   *workspace.Host
	id     uuid.UUID
	masker secret.Masker
}

func open(t *testing.T, runner string, allowed ...string) *bench {
	rules, _ := outbound.ParseRules(allowed)
	b := &bench{t: t, id: uuid.New(), host: &workspace.Host{DataDir: t.TempDir(), AllowCommands: true, Runners: []string{runner}, Client: outbound.New(rules, outbound.NoProxy)}}
	b.host.Prepare()
	Equal(t, b.host.Make(b.id), nil)
	b.Workspace, _ = b.host.Open(b.id, runner, "", nil)
	t.Cleanup(func() {
		b.Close()
		removed, err := b.host.Remove(b.id)
		Equal(t, [2]any{removed, err}, [2]any{true, nil})
	})
	return b
}

func (b *bench) try(ctx context.Context, dir, line string, hear func(string)) (int, workspace.Printed, error) {
	output := b.NewOutput(&b.masker, hear)
	code, err := b.Run(ctx, workspace.Command{Script: shell.Script{Code: line}, Dir: dir, Output: output})
	return code, output.End(), err
}

func (b *bench) sh(format string, args ...any) string {
	b.t.Helper()
	_, printed, err := b.try(b.t.Context(), "", fmt.Sprintf(format, args...), func(string) {})
	Equal(b.t, err, nil)
	return printed.Log
}

// Root's sandbox and an ordinary user's are set up in different ways.
func TestAsAnOrdinaryUserToo(t *testing.T) {
	t.Parallel()
	cmd := exec.Command("/proc/self/exe", "-test.run=^TestSandbox")
	if os.Geteuid() == 0 {
		cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 54321, Gid: 54321}}
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

func TestSandboxShowsOnlyItsOwn(t *testing.T) {
	t.Setenv("MILLRACE_ENCRYPTION_KEY", "the server's own")
	b, socket := open(t, "sandbox"), filepath.Join(t.TempDir(), "s")
	for _, address := range []string{socket, "@" + socket} {
		listener, err := net.Listen("unix", address)
		Equal(t, err, nil)
		defer listener.Close()
	}
	seen := b.sh(`env; cat /proc/*/environ; ls %s %s /root /etc/shadow /var/lib; curl -m 5 --abstract-unix-socket %[2]s http://a; echo; touch /usr/x /x; grep CapEff /proc/self/status`, b.host.DataDir, socket)
	Equal(t, [2]any{strings.Contains(seen, "the server's own"), strings.Count(seen, "No such file")}, [2]any{false, 5})
	Contains(t, seen, "curl: (7)", "'/usr/x': Read-only", "'/x': Read-only", "CapEff:\t0000000000000000")
	Equal(t, b.sh("ls /proc/$$/fd > /dev/stdout; : > /dev/stderr"), "0\n1\n2\n")
	Equal(t, b.sh(`mkdir -p a/b; echo kept > a/b/f; chmod 555 a/b; touch ~/h /tmp/t /dev/shm/s; test -r /etc/ssl/certs; echo $? $PWD; [ $UID != 0 ] && cat a/b/f`), "0 /workspace\nkept\n")
}

func TestSandboxReachesOnlyWhatTheRulesAllow(t *testing.T) {
	peer, database := NewPeer(t, Reply(200, "plain")), NewPeer(t)
	secure := httptest.NewTLSServer(Reply(200, "tunnelled"))
	defer secure.Close()
	b := open(t, "sandbox", "127.0.0.1")
	var port int
	_, _ = fmt.Sscanf(database.URL, "http://127.0.0.1:%d", &port)
	b.host.ClosedPorts = []int{port}
	Equal(t, b.sh("curl -sS %s; curl -ksS %s", peer.URL, secure.URL), "plaintunnelled")
	Contains(t, b.sh("curl -sS %s; curl -psS %[1]s; curl -sS --noproxy '*' %[1]s", database.URL), "port of Millrace's database", "403", "curl: (7)")
	Contains(t, open(t, "sandbox").sh("curl -sS %s; curl -ksS %s", peer.URL, secure.URL), "MILLRACE_ALLOW_HOSTS", "403")
	Contains(t, open(t, "offline", "127.0.0.1").sh("curl -sS %s; curl -sS -x 127.0.0.1:3128 %[1]s", peer.URL), "curl: (7)")
	Contains(t, b.sh("curl -sS %s", strings.Replace(peer.URL, "127.0.0.1", "localhost", 1)), "curl: (7)")
	Equal(t, [2]int{peer.Count(), database.Count()}, [2]int{1, 0})
}

func TestSandboxAndHostLeaveNoProcess(t *testing.T) {
	for _, runner := range []string{"sandbox", "host"} {
		b, word := open(t, runner), uuid.NewString()
		daemon := fmt.Sprintf(`(setsid bash -c 'trap "" TERM HUP; touch up; sleep 600; : %s' >/dev/null 2>&1 &); until rm up 2>/dev/null; do sleep 0.01; done; echo begun; `, word)
		Equal(t, b.sh("%s", daemon), "begun\n")
		Equal(t, Processes(word), 0)
		ctx, cancel := context.WithCancel(t.Context())
		code, _, err := b.try(ctx, "", daemon+"sleep 600", func(text string) {
			if text != "" {
				cancel()
			}
		})
		Equal(t, [3]any{code, err, Processes(word)}, [3]any{workspace.Killed, nil, 0})
	}
}

func TestSandboxFilesCannotLeadOut(t *testing.T) {
	b, outside := open(t, "offline"), t.TempDir()
	Equal(t, os.WriteFile(outside+"/key", []byte("k"), 0o644), nil)
	b.sh("ln -s %s out; ln -s .. up; mkfifo pipe; mkdir .git; printf 'a\\r\\nb\\r\\n' > dos; echo hush-hush-77 > note", outside)
	for _, name := range []string{"out/key", "up/sealed", "../sealed", outside + "/key", "pipe"} {
		_, readErr := b.Read(name)
		_, _, runErr := b.try(t.Context(), filepath.Dir(name+"/.")+"/", "true", func(string) {})
		if readErr == nil || runErr == nil || b.Write(name, "x") == nil {
			t.Errorf("%s was reached: %v, %v", name, readErr, runErr)
		}
	}
	Contains(t, b.Write(".git/hooks/pre-push", "x").Error(), ".git folder")
	Equal(t, [2]error{b.Write("/workspace/new/deep/f", "one\n"), b.Edit("dos", "a\nb", "c\nd")}, [2]error{})
	Equal(t, b.sh("echo two >> new/deep/f; touch new/deep/g; cat new/deep/f dos"), "one\ntwo\nc\r\nd\r\n")
	b.masker.Add("hush-hush-77")
	found, _ := b.Search(t.Context(), "", regexp.MustCompile("^k|two|^hush"), &b.masker)
	Equal(t, found, "new/deep/f:2:two")
}

func TestEditsSideBySideAllStay(t *testing.T) {
	b := open(t, "offline")
	Equal(t, b.Write("f", "a b c d e f g h"), nil)
	var editing sync.WaitGroup
	for letter := range strings.FieldsSeq("a b c d e f g h") {
		editing.Go(func() { Equal(t, b.Edit("f", letter, strings.ToUpper(letter)), nil) })
	}
	editing.Wait()
	Equal(t, b.sh("cat f"), "A B C D E F G H")
}

func TestAReportHidesSecretsAndSaysWhatItLeavesOut(t *testing.T) {
	b, token := open(t, "offline"), strings.Repeat("tok3n", 19)
	b.Teach(&b.masker)
	other, _ := b.host.Open(b.id, "offline", "", []string{token})
	other.Close()
	b.sh("(echo KEY=%s; seq 10) > f", token)
	b.Watch(t.Context())
	Equal(t, b.sh("echo last >> f; git init -q inner; echo %s | base64", token), "[secret]\n[secret]4K\n")
	Equal(t, b.Report(t.Context(), &b.masker, func(r workspace.Report) error {
		Contains(t, r.Diff+r.Note, "@@\n 8", "+last", `"inner" has a .git`)
		return nil
	}), nil)
}

func TestOutputIsMaskedAndBounded(t *testing.T) {
	b := open(t, "offline")
	b.masker.Add("schlüssel-1234")
	b.masker.Add("first line of the key\nsecond line of the key")
	Equal(t, b.sh(`printf 'a schl\303'; sleep 0.05; printf '\274ssel-1234 b\n+second line of the key'`), "a [secret] b\n+[secret]")
	_, printed, _ := b.try(t.Context(), "", `echo head; yes schlüssel-1234 | head -n 2500000 | tr -d '\n'; echo tail; head -c 4000000 /dev/zero >&2`, func(string) {})
	Equal(t, [3]any{printed.Truncated, strings.Count(printed.Stdout, "schl"), len(printed.Stdout)+len(printed.Stderr) < 3<<20}, [3]any{true, 0, true})
	Contains(t, printed.Stdout, "head\n[secret]", "bytes are left out", "[secret]tail\n")
}

func TestNothingFallsBackToLessConfinement(t *testing.T) {
	b, bin, marker := open(t, "sandbox"), t.TempDir(), filepath.Join(t.TempDir(), "ran")
	t.Setenv("PATH", bin)
	refused := func(words ...string) {
		t.Helper()
		_, _, err := b.try(t.Context(), "", ": > "+marker, func(string) {})
		Contains(t, fmt.Sprint(err), words...)
		_, err = os.Stat(marker)
		Equal(t, os.IsNotExist(err), true)
	}
	refused("Install the package bubblewrap")
	Equal(t, os.WriteFile(bin+"/bwrap", []byte("#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1"), 0o755), nil)
	refused("No permissions", "user namespaces")
	b.host.Runners = []string{"offline"}
	refused("MILLRACE_RUNNERS")
	b.host.AllowCommands = false
	refused("MILLRACE_ALLOW_COMMANDS")
}
