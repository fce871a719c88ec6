// Package supervisor is the process that stands between Millrace and a command. It is Millrace's own binary,
// started again. It kills every process of the command once the command's shell has exited or the socket
// to Millrace has closed, which happens on a timeout and on a crash alike.
//
// It takes over in init, and imports little, so that it starts before the rest of the program has been set up.
package supervisor

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"syscall"
)

// Variable is the environment variable that makes a process the supervisor.
const Variable = "MILLRACE_SUPERVISE"

// socketFD is the descriptor of the socket to Millrace. A Spec arrives on it. Once the command
// has started, one byte goes back, together with the proxy's listening socket if there is one.
const socketFD = 3

// Spec describes the command to run.
type Spec struct {
	Args []string
	Env  []string
	Dir  string
	// Values is the text that the command can read from its descriptor 3.
	Values string
	// User, unless it is 0, is the user and the group that the command runs as.
	User uint32
	// ProxyPort, unless it is 0, is opened on the loopback interface for Millrace to serve.
	ProxyPort int
}

func init() {
	if os.Getenv(Variable) == "" {
		return
	}
	exitCode, err := supervise()
	if err != nil {
		// Millrace shows this as the reason why the command could not be started.
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(exitCode)
}

// supervise runs one command, and returns its exit code.
func supervise() (int, error) {
	syscall.CloseOnExec(socketFD)
	closeInheritedFiles()
	socket := os.NewFile(socketFD, "millrace")
	var spec Spec
	if err := json.NewDecoder(socket).Decode(&spec); err != nil {
		return 0, err
	}

	var control []byte
	if spec.ProxyPort != 0 {
		listener, err := listen(spec.ProxyPort)
		if err != nil {
			return 0, fmt.Errorf("open the proxy's port: %w", err)
		}
		control = syscall.UnixRights(listener)
	}
	adoptOrphans()
	shellPID, err := startShell(spec)
	if err != nil {
		return 0, err
	}
	defer killAll(shellPID)
	if err := syscall.Sendmsg(socketFD, []byte{1}, control, nil, 0); err != nil {
		return 0, err
	}

	exitCodes := make(chan int, 2)
	go func() { exitCodes <- waitForShell(shellPID) }()
	go func() {
		_, _ = io.Copy(io.Discard, socket) // However the socket ends, the command is no longer wanted.
		exitCodes <- signalExitCode(syscall.SIGKILL)
	}()
	return <-exitCodes, nil
}

// closeInheritedFiles closes whatever Millrace's own parent left open, which could be a way out of a sandbox.
func closeInheritedFiles() {
	entries, _ := os.ReadDir("/dev/fd") // A sandbox always has it.
	for _, entry := range entries {
		fd, err := strconv.Atoi(entry.Name())
		if err == nil && fd > socketFD && survivesExec(fd) {
			syscall.Close(fd)
		}
	}
}

// survivesExec reports whether a descriptor is open without close-on-exec. Go sets that flag on all of its own.
func survivesExec(fd int) bool {
	flags, _, errno := syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), syscall.F_GETFD, 0)
	return errno == 0 && flags&syscall.FD_CLOEXEC == 0
}

// listen returns the descriptor of a socket that listens on a loopback port.
func listen(port int) (int, error) {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return 0, err
	}
	syscall.CloseOnExec(fd)
	if err := syscall.Bind(fd, &syscall.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}); err != nil {
		return 0, err
	}
	if err := syscall.Listen(fd, syscall.SOMAXCONN); err != nil {
		return 0, err
	}
	return fd, nil
}

// startShell starts the command in a process group of its own, and returns its process id.
func startShell(spec Spec) (int, error) {
	values, valuesWriter, err := os.Pipe()
	if err != nil {
		return 0, err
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
	}
	pid, err := syscall.ForkExec(spec.Args[0], spec.Args, attributes)
	if err != nil {
		return 0, fmt.Errorf("start %s in %s: %w", spec.Args[0], spec.Dir, err)
	}
	return pid, nil
}

// waitForShell returns the shell's exit code. Meanwhile it reaps the orphans that exit.
func waitForShell(shellPID int) int {
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, 0, nil) // A wait that is interrupted is simply repeated.
		if pid != shellPID {
			continue
		}
		if status.Signaled() {
			return signalExitCode(status.Signal())
		}
		return status.ExitStatus()
	}
}

// signalExitCode returns the exit code by which a shell reports that a signal has ended a process.
func signalExitCode(signal syscall.Signal) int { return 128 + int(signal) }
