package main

import (
	"bufio"
	"bytes"
	"io"
	"log"
	"math"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

// binary is the path of the real program, installed as a user would install it.
var binary string

func TestMain(m *testing.M) {
	bin, err := os.MkdirTemp("", "millrace-bin-")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(bin)
	install := exec.Command("go", "install", ".")
	install.Env = append(os.Environ(), "GOBIN="+bin)
	if out, err := install.CombinedOutput(); err != nil {
		log.Panicf("%v: %s", err, out)
	}
	binary = filepath.Join(bin, "millrace")
	dbtest.Main(m)
}

// shell runs the program in a folder and an environment of its own, far from its source.
type shell struct {
	t       *testing.T
	program string
	dir     string
	env     []string
	// serverLog receives what each server writes to its standard error.
	serverLog io.Writer
}

// newShell returns a shell with the settings that a test server needs. Those in env override them.
func newShell(t *testing.T, env ...string) *shell {
	s := &shell{t: t, program: binary, dir: t.TempDir(), serverLog: t.Output()}
	s.env = []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + os.Getenv("HOME"),
		"MILLRACE_ADDR=127.0.0.1:0",
		"MILLRACE_DATA_DIR=" + s.path("data"),
		"MILLRACE_ADMIN_TOKEN=" + Token,
		"MILLRACE_ALLOW_HOSTS=127.0.0.1",
	}
	s.setEnv(env...)
	return s
}

// setEnv sets variables, each written as NAME=value, for the commands that follow.
func (s *shell) setEnv(variables ...string) {
	s.env = append(s.env, variables...)
}

// path returns the absolute path of a file in the shell's folder.
func (s *shell) path(name string) string {
	return filepath.Join(s.dir, name)
}

func (s *shell) write(name, content string) {
	s.t.Helper()
	NoError(s.t, os.WriteFile(s.path(name), []byte(content), 0o600))
}

func (s *shell) command(args ...string) *exec.Cmd {
	cmd := exec.Command(s.program, args...)
	cmd.Dir = s.dir
	cmd.Env = s.env
	return cmd
}

// run runs the program to its end, checks its exit code, and returns what it printed.
func (s *shell) run(wantCode int, args ...string) (stdout, stderr string) {
	s.t.Helper()
	var out, errOut bytes.Buffer
	cmd := s.command(args...)
	cmd.Stdout = &out
	cmd.Stderr = &errOut
	err := cmd.Run()
	if cmd.ProcessState.ExitCode() != wantCode {
		s.t.Errorf("%v: %v, want exit code %d\n%s%s", args, err, wantCode, &out, &errOut)
	}
	return out.String(), errOut.String()
}

// process is a running "millrace serve". Its Client calls the API as the admin.
type process struct {
	Client
	cmd    *exec.Cmd
	stdout *bufio.Scanner
}

// serve starts a server, waits until it is ready, and stops it with the test.
func (s *shell) serve() *process {
	s.t.Helper()
	cmd := s.command("serve")
	cmd.Stderr = s.serverLog
	stdout, err := cmd.StdoutPipe()
	NoError(s.t, err)
	NoError(s.t, cmd.Start())
	p := &process{Client: Client{T: s.t}, cmd: cmd, stdout: bufio.NewScanner(stdout)}
	s.t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGCONT) // The test may have left it frozen.
		p.stop(syscall.SIGTERM)
	})
	p.URL = p.waitForLine("Millrace is ready at ")
	return p
}

// waitForLine waits for the server to print a line with the marker, and returns the rest of that line.
func (p *process) waitForLine(marker string) string {
	p.T.Helper()
	for p.stdout.Scan() {
		if _, rest, found := strings.Cut(p.stdout.Text(), marker); found {
			return rest
		}
	}
	p.T.Fatalf("the server ended without saying %q", marker)
	return ""
}

// signal sends the server a signal, and doesn't wait for its effect.
func (p *process) signal(signal syscall.Signal) {
	p.T.Helper()
	NoError(p.T, p.cmd.Process.Signal(signal))
}

// stop sends the server a signal, and waits for it to exit. It does nothing if the server has exited already.
func (p *process) stop(signal syscall.Signal) {
	if err := p.cmd.Process.Signal(signal); err != nil {
		return
	}
	_ = p.cmd.Wait() // Being killed counts as an error.
}

// postgresPID returns the process id of the PostgreSQL in a data folder. If there is none, it returns an id
// that no process has, because a signal to 0 would reach the tests themselves.
func postgresPID(dataDir string) int {
	text, _ := os.ReadFile(filepath.Join(dataDir, "postgres", "cluster", "postmaster.pid"))
	firstLine, _, _ := strings.Cut(string(text), "\n")
	pid, err := strconv.Atoi(firstLine)
	if err != nil || pid == 0 {
		return math.MaxInt32
	}
	return pid
}

func fileText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	NoError(t, err)
	return string(text)
}

// postForm submits a form without a session, and returns the status of the answer.
func postForm(m Client, path string, form url.Values) int {
	m.T.Helper()
	status, _ := m.Send(http.MethodPost, path, form.Encode(), "Content-Type", "application/x-www-form-urlencoded")
	return status
}

// signIn submits the sign-in form as the admin. The status is 303 if that succeeds.
func signIn(m Client, password string) int {
	m.T.Helper()
	return postForm(m, "/sign-in", url.Values{"email": {Email}, "password": {password}})
}
