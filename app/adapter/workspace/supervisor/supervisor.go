// Package supervisor is the process that stands between Millrace and a command. It is Millrace's own binary,
// started again. It kills every process of the command once the command's shell has exited or a limit is exceeded.
// If the socket to Millrace closes, as on a timeout, a cancel or a stop, it first asks them to end.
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
	"time"
)

// Variable is the environment variable that makes a process the supervisor.
const Variable = "MILLRACE_SUPERVISE"

// socketFD is the descriptor of the socket to Millrace. A Spec arrives on it. Once the command
// has started, one byte goes back, together with the proxy's listening socket if there is one.
// The name of a Limit follows if the command exceeds that.
const socketFD = 3

// Grace is how long a command has between SIGTERM and SIGKILL.
const Grace = 5 * time.Second

// Spec describes the command to run.
type Spec struct {
	Args []string
	Env  []string
	Dir  string
	// Values is the text that the command can read from its descriptor 3.
	Values string
	// HasStdin is set if the standard input is a pipe from Millrace.
	HasStdin bool
	// User, unless it is 0, is the user and the group that the command runs as.
	User uint32
	// ProxyPort, unless it is 0, is opened on the loopback interface for Millrace to serve.
	ProxyPort int
	// Limits is nil outside a sandbox.
	Limits *Limits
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
	exceeded := watchLimits(spec)
	shell, err := startShell(spec)
	if err != nil {
		return 0, err
	}
	defer shell.killAll()
	if err := syscall.Sendmsg(socketFD, []byte{1}, control, nil, 0); err != nil {
		return 0, err
	}

	unwanted := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, socket) // However the socket ends, the command is no longer wanted.
		close(unwanted)
	}()
	exitCode := signalExitCode(syscall.SIGKILL)
	var limit Limit
	select {
	case exitCode = <-shell.exitCode:
		shell.killAll()
		limit = exceededAtExit(spec)
	case limit = <-exceeded:
	case <-unwanted:
		shell.terminate(exceeded)
	}
	if limit != "" {
		_, _ = socket.WriteString(string(limit)) // It fails only if Millrace no longer wants to know.
	}
	return exitCode, nil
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
