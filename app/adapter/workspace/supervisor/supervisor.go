// Package supervisor is the process that stands between Millrace and a command. It is
// Millrace's own binary, started again. It ends every process of the command when the command's
// shell has exited, or when the line to Millrace closes, be it for a timeout or for a crash.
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

// Variable is set in the environment of a process that is to be the supervisor.
const Variable = "MILLRACE_SUPERVISE"

// line is the descriptor of a socket to Millrace. An Order comes over it, and one byte
// goes back once the command has started, with the proxy's listening socket if it has one.
const line = 3

// Order says what to run.
type Order struct {
	Args, Env []string
	Dir       string
	// Values is there for the command to read from its descriptor 3.
	Values string
	// User, unless it is 0, is who the command runs as.
	User uint32
	// ProxyPort, unless it is 0, is opened on the loopback interface for Millrace to serve.
	ProxyPort int
}

func init() {
	if os.Getenv(Variable) == "" {
		return
	}
	code, err := supervise()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func supervise() (code int, err error) {
	var order Order
	syscall.CloseOnExec(line)
	closeInherited()
	millrace := os.NewFile(line, "millrace")
	if err := json.NewDecoder(millrace).Decode(&order); err != nil {
		return 0, err
	}
	rights, err := listen(order.ProxyPort)
	if err != nil {
		return 0, fmt.Errorf("open the proxy's port: %w", err)
	}
	adoptOrphans()
	shell, err := start(order)
	if err != nil {
		return 0, err
	}
	defer killAll(shell)
	if err := syscall.Sendmsg(line, []byte{1}, rights, nil, 0); err != nil {
		return 0, err
	}
	ended := make(chan int, 2)
	go func() { ended <- reap(shell) }()
	go func() {
		_, _ = io.Copy(io.Discard, millrace) // However it ends, the command is no longer wanted.
		ended <- 128 + int(syscall.SIGKILL)
	}()
	return <-ended, nil
}

// closeInherited drops whatever Millrace's own parent left open, which could be a way out of a sandbox.
func closeInherited() {
	open, _ := os.ReadDir("/dev/fd") // A sandbox always has it.
	for _, entry := range open {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, _, failed := syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), syscall.F_GETFD, 0); fd > line && failed == 0 && flags&syscall.FD_CLOEXEC == 0 {
			syscall.Close(fd)
		}
	}
}

func listen(port int) (rights []byte, _ error) {
	if port == 0 {
		return nil, nil
	}
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	syscall.CloseOnExec(socket)
	if err := syscall.Bind(socket, &syscall.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}); err != nil {
		return nil, err
	}
	return syscall.UnixRights(socket), syscall.Listen(socket, syscall.SOMAXCONN)
}

func start(order Order) (pid int, _ error) {
	read, write, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer read.Close()
	go func() {
		_, _ = io.WriteString(write, order.Values) // It fails only if the shell has gone.
		write.Close()
	}()
	attributes := &syscall.ProcAttr{Dir: order.Dir, Env: order.Env, Files: []uintptr{0, 1, 2, read.Fd()}, Sys: &syscall.SysProcAttr{Setpgid: true}}
	if order.User != 0 {
		_, _ = syscall.Fchmod(1, 0o666), syscall.Fchmod(2, 0o666) // Or it could not open /dev/stdout, whose pipe is root's.
		attributes.Sys.Credential = &syscall.Credential{Uid: order.User, Gid: order.User}
	}
	if pid, err = syscall.ForkExec(order.Args[0], order.Args, attributes); err != nil {
		return 0, fmt.Errorf("start %s in %s: %w", order.Args[0], order.Dir, err)
	}
	return pid, nil
}

// reap waits for the shell, and meanwhile for any orphan.
func reap(shell int) (code int) {
	for {
		var status syscall.WaitStatus
		switch pid, _ := syscall.Wait4(-1, &status, 0, nil); {
		case pid != shell:
		case status.Signaled():
			return 128 + int(status.Signal())
		default:
			return status.ExitStatus()
		}
	}
}
