package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"log"
	"math"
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

// binary is the real program, installed as a user would install it.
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

// shell is a folder and an environment to run the program in, far from its source.
type shell struct {
	program string
	log     io.Writer
	t       *testing.T
	dir     string
	env     []string
}

func newShell(t *testing.T, env ...string) *shell {
	dir := t.TempDir()
	return &shell{binary, t.Output(), t, dir, append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME"), "MILLRACE_ADDR=127.0.0.1:0", "MILLRACE_DATA_DIR=" + filepath.Join(dir, "data"),
		"MILLRACE_ADMIN_TOKEN=" + Token, "MILLRACE_ALLOW_HOSTS=127.0.0.1",
	}, env...)}
}

func (s *shell) write(name, content string) {
	s.t.Helper()
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

func (s *shell) command(args ...string) *exec.Cmd {
	cmd := exec.Command(s.program, args...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

// run expects an exit code, and returns what was printed.
func (s *shell) run(want int, args ...string) (stdout, stderr string) {
	s.t.Helper()
	var out, errs bytes.Buffer
	cmd := s.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != want {
		s.t.Errorf("%v: %v, want exit code %d\n%s%s", args, err, want, &out, &errs)
	}
	return out.String(), errs.String()
}

// process is a running `millrace serve`.
type process struct {
	Client
	*exec.Cmd
	output *bufio.Scanner
}

func (s *shell) serve() *process {
	s.t.Helper()
	p := &process{Cmd: s.command("serve")}
	stdout, err := p.StdoutPipe()
	p.Stderr, p.output = s.log, bufio.NewScanner(stdout)
	if err := errors.Join(err, p.Start()); err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() {
		_ = p.Process.Signal(syscall.SIGCONT)
		p.end(syscall.SIGTERM)
	})
	p.Client = Client{T: s.t}
	p.URL = p.says("Millrace is ready at ")
	return p
}

// says waits for a line with the marker, and returns the rest of it.
func (p *process) says(marker string) string {
	p.T.Helper()
	for p.output.Scan() {
		if _, rest, found := strings.Cut(p.output.Text(), marker); found {
			return rest
		}
	}
	p.T.Fatalf("the server ended without saying %q", marker)
	return ""
}

func (p *process) end(signal syscall.Signal) {
	if p.Process.Signal(signal) == nil {
		_ = p.Wait() // Tests that care read the exit code.
	}
}

// postmaster is the id of the PostgreSQL in a data folder. If there is none, it is one that no process has.
func postmaster(folder string) int {
	text, _ := os.ReadFile(filepath.Join(folder, "postgres", "cluster", "postmaster.pid"))
	first, _, _ := strings.Cut(string(text), "\n")
	pid, _ := strconv.Atoi(first)
	return cmp.Or(pid, math.MaxInt32)
}
