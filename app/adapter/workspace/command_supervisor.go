package workspace

import (
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"millrace/app/adapter/binary"
	"millrace/app/adapter/outbound"
	"millrace/app/adapter/workspace/supervisor"
)

// supervisorGrace is how long a supervisor gets to end a command, before it is killed itself.
const supervisorGrace = supervisor.Grace + 3*time.Second

// supervisorProcess is Millrace's end of a running supervisor.
type supervisorProcess struct {
	cmd *exec.Cmd
	// conn is the socket to the supervisor. Closing it ends the command.
	conn *net.UnixConn
	// stderrHead holds the start of the standard error, which says why a command has not started.
	stderrHead *headBuffer
	// stdin is nil for a command that is given no input.
	stdin io.WriteCloser
}

// startSupervisor starts a supervisor, inside a sandbox if the runner has one.
func (w *Workspace) startSupervisor(c Command) (*supervisorProcess, error) {
	cmd, err := w.supervisorCommand(c.Copies)
	if err != nil {
		return nil, err
	}
	defer closeFiles(cmd.ExtraFiles)
	conn, childEnd, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer childEnd.Close()

	stderrHead := &headBuffer{limit: 500}
	cmd.ExtraFiles = append([]*os.File{childEnd}, cmd.ExtraFiles...)
	cmd.Env = []string{supervisor.Variable + "=1"}
	cmd.Stdout = c.Output.stdout
	cmd.Stderr = io.MultiWriter(stderrHead, c.Output.stderr)
	cmd.WaitDelay = time.Second
	// In a session of its own, it gets none of the signals that a terminal sends to Millrace.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	process := &supervisorProcess{cmd: cmd, conn: conn, stderrHead: stderrHead}
	if err := process.start(c.Stdin != nil); err != nil {
		conn.Close()
		return nil, err
	}
	return process, nil
}

func (p *supervisorProcess) start(hasStdin bool) error {
	if hasStdin {
		pipe, err := p.cmd.StdinPipe()
		if err != nil {
			return err
		}
		p.stdin = pipe
	}
	return p.cmd.Start()
}

func (w *Workspace) supervisorCommand(copies *Copies) (*exec.Cmd, error) {
	if w.isSandboxed() {
		return w.sandboxCommand(copies)
	}
	return exec.Command(binary.Path), nil
}

func closeFiles(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}

// socketPair returns the two ends of a new Unix socket: one for this process, and one to give to a child.
func socketPair() (*net.UnixConn, *os.File, error) {
	fds, err := closeOnExecSocketPair()
	if err != nil {
		return nil, nil, err
	}
	ownEnd := os.NewFile(uintptr(fds[0]), "supervisor")
	defer ownEnd.Close() // FileConn makes a copy.
	childEnd := os.NewFile(uintptr(fds[1]), "millrace")
	conn, err := net.FileConn(ownEnd)
	if err != nil {
		childEnd.Close()
		return nil, nil, err
	}
	return conn.(*net.UnixConn), childEnd, nil
}

// closeOnExecSocketPair holds ForkLock, so that no process which starts meanwhile inherits the sockets.
func closeOnExecSocketPair() ([2]int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return fds, err
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return fds, nil
}

// startCommand sends the supervisor a command, and returns once that has started.
// If the spec has a proxy port, it returns the listener for that port, and otherwise nil.
func (p *supervisorProcess) startCommand(spec supervisor.Spec) (net.Listener, error) {
	if err := json.NewEncoder(p.conn).Encode(spec); err != nil {
		return nil, err
	}
	control := make([]byte, syscall.CmsgSpace(4)) // Room for one descriptor.
	n, controlLength, _, _, err := p.conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	if n == 0 {
		return nil, io.EOF
	}

	messages, err := syscall.ParseSocketControlMessage(control[:controlLength])
	if err != nil {
		return nil, err
	}
	if len(messages) == 0 {
		return nil, nil
	}
	fds, err := syscall.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	socket := os.NewFile(uintptr(fds[0]), "proxy")
	defer socket.Close()
	return net.FileListener(socket)
}

// stop has the supervisor end the command. It later kills the supervisor too, which the command may have suspended.
func (p *supervisorProcess) stop() {
	// Only this direction is closed. A supervisor that has just started the command must still be able
	// to say so, or it would take the failure for a crash, and kill the command without a warning.
	_ = p.conn.CloseWrite() // It fails if the command has already ended.
	time.AfterFunc(supervisorGrace, func() {
		p.conn.Close()
		_ = p.cmd.Process.Kill() // It fails if the supervisor has exited, as it usually has.
	})
}

// wait waits for the supervisor to exit, and returns the command's exit code.
func (p *supervisorProcess) wait() int {
	_ = p.cmd.Wait() // ProcessState says all that the error would.
	if code := p.cmd.ProcessState.ExitCode(); code >= 0 {
		return code
	}
	return ExitCodeKilled
}

// exceededLimit returns the limit that the command has exceeded, if any. Call it after wait.
func (p *supervisorProcess) exceededLimit() supervisor.Limit {
	name, _ := io.ReadAll(p.conn) // It fails only if stop has given up on the supervisor.
	return supervisor.Limit(name)
}

// startError explains why the command has not started. Call it after wait.
func (p *supervisorProcess) startError() error {
	stderr := strings.TrimSpace(string(p.stderrHead.data))
	if !strings.HasPrefix(stderr, "bwrap:") {
		return errors.New("the command could not be started: " + stderr)
	}
	return outbound.Refusal("the sandbox could not be started, so the command did not run (" + stderr + "). " +
		"It needs namespaces: allow user namespaces " +
		"(the sysctls user.max_user_namespaces and kernel.apparmor_restrict_unprivileged_userns), " +
		"or start the container with --security-opt seccomp=unconfined --security-opt apparmor=unconfined " +
		"--security-opt systempaths=unconfined")
}
