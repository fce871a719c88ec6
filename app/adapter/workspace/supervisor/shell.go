package supervisor

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"
)

// shell is the command's first process.
type shell struct {
	pid      int
	exitCode chan int
	// childless is closed once the shell, and each orphan that this process has adopted, has exited.
	childless chan struct{}
}

// startShell starts the command in a process group of its own.
func startShell(spec Spec) (*shell, error) {
	values, valuesWriter, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer values.Close()
	go func() {
		_, _ = io.WriteString(valuesWriter, spec.Values) // It fails only if the shell has exited.
		valuesWriter.Close()
	}()

	attributes := &syscall.ProcAttr{
		Dir:   spec.Dir,
		Env:   spec.Env,
		Files: []uintptr{0, 1, 2, values.Fd()},
		Sys:   &syscall.SysProcAttr{Setpgid: true},
	}
	if spec.User != 0 {
		attributes.Sys.Credential = &syscall.Credential{Uid: spec.User, Gid: spec.User}
		// The pipes belong to root, so another user could not otherwise open /dev/stdout and /dev/stderr.
		_ = syscall.Fchmod(syscall.Stdout, 0o666)
		_ = syscall.Fchmod(syscall.Stderr, 0o666)
		if spec.HasStdin {
			_ = syscall.Fchmod(syscall.Stdin, 0o644)
		}
	}
	pid, err := syscall.ForkExec(spec.Args[0], spec.Args, attributes)
	if err != nil {
		return nil, fmt.Errorf("start %s in %s: %w", spec.Args[0], spec.Dir, err)
	}
	s := &shell{pid: pid, exitCode: make(chan int, 1), childless: make(chan struct{})}
	go s.reap()
	return s, nil
}

// reap waits for each child of this process, and passes on the shell's exit code.
func (s *shell) reap() {
	defer close(s.childless)
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case errors.Is(err, syscall.ECHILD):
			return
		case pid != s.pid: // An orphan has exited, or the wait was interrupted.
		case status.Signaled():
			s.exitCode <- signalExitCode(status.Signal())
		default:
			s.exitCode <- status.ExitStatus()
		}
	}
}

// terminate sends SIGTERM to the command's processes. It returns once all have exited, Grace is over or a limit is exceeded.
func (s *shell) terminate(exceeded <-chan Limit) {
	signalAll(s.pid, syscall.SIGTERM)
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		<-s.childless
		for syscall.Kill(-s.pid, 0) == nil { // Where orphans can't be adopted, some may be left in the group.
			time.Sleep(10 * time.Millisecond)
		}
	}()
	select {
	case <-gone:
	case <-exceeded:
	case <-time.After(Grace):
	}
}

// signalExitCode returns the exit code by which a shell reports that a signal has ended a process.
func signalExitCode(signal syscall.Signal) int { return 128 + int(signal) }
