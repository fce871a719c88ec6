package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"millrace/app/adapter/outbound"
	"millrace/app/adapter/workspace/supervisor"
	"millrace/app/core/shell"
	"millrace/app/core/workflow"
)

// Linux takes no longer argument or variable.
const maxArgument = 127 << 10

// Killed is the exit code of a command that was.
const Killed = 128 + int(syscall.SIGKILL)

// Command is one to be run.
type Command struct {
	shell.Script
	Dir string
	// Env holds NAME=value.
	Env    []string
	Output *Output
}

// Permits says why no command may run under a runner; nil if they may.
func (h *Host) Permits(runner string) error {
	switch {
	case !h.AllowCommands:
		return outbound.Refusal("commands are off on this server. The operator turns them on with MILLRACE_ALLOW_COMMANDS=true")
	case runner != InPlace && runner != h.Runner("") && !slices.Contains(h.Runners, runner):
		return outbound.Refusal(fmt.Sprintf("the runner %s is not allowed on this server. The operator allows it by adding it to MILLRACE_RUNNERS", runner))
	}
	return nil
}

// Run seals the workspace, and returns once no process of the command is left. When ctx ends, they are all killed.
func (w *Workspace) Run(ctx context.Context, c Command) (exitCode int, _ error) {
	if err := w.host.Permits(w.runner); err != nil {
		return 0, err
	}
	order, err := w.order(c)
	if err = cmp.Or(err, w.seal(ctx)); err != nil {
		return 0, explain(err)
	}
	cmd, err := w.supervisor()
	if err != nil {
		return 0, err
	}
	line, err := begin(cmd, c)
	if err != nil {
		return 0, err
	}
	defer line.Close()
	defer context.AfterFunc(ctx, func() {
		line.Close()
		time.AfterFunc(3*time.Second, func() { _ = cmd.Process.Kill() }) // A command may have stopped its supervisor.
	})()

	listener, startErr := instruct(line, order)
	if listener != nil {
		defer w.host.serveProxy(ctx, listener, c.Output.note)()
	}
	_ = cmd.Wait() // The state has all that it says.
	if startErr != nil && ctx.Err() != nil {
		return Killed, nil
	} else if startErr != nil {
		return 0, didNotStart(string(cmd.Stderr.(*firstWords).kept))
	}
	if code := cmd.ProcessState.ExitCode(); code >= 0 {
		return code, nil
	}
	return Killed, nil
}

// seal also hands the folders to whoever the command runs as.
func (w *Workspace) seal(ctx context.Context) error {
	if w.Sealed() {
		return w.handOver()
	}
	unlock, err := w.lock(ctx, transfers)
	if err != nil {
		return err
	}
	defer unlock()
	return cmp.Or(os.WriteFile(w.private("sealed"), nil, 0o600), w.handOver())
}

func (w *Workspace) handOver() error {
	for _, name := range []string{"work", "home", "tmp"} {
		info, err := os.Stat(w.private(name))
		if err == nil && w.owner() != 0 && info.Sys().(*syscall.Stat_t).Uid != nobody {
			err = giveAway(w.private(name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func giveAway(folder string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(name string, _ fs.DirEntry, err error) error {
		return cmp.Or(err, root.Lchown(name, nobody, nobody))
	})
}

func (w *Workspace) order(c Command) (supervisor.Order, error) {
	dir, err := local(c.Dir)
	if err != nil {
		return supervisor.Order{}, err
	}
	if info, err := w.root.Stat(dir); err != nil || !info.IsDir() {
		return supervisor.Order{}, outbound.Refusal(fmt.Sprintf("workdir must be a folder of the workspace: %v", explain(cmp.Or(err, error(&fs.PathError{Path: dir, Err: syscall.ENOTDIR})))))
	}
	if slices.ContainsFunc(append(c.Env, c.Code), func(text string) bool { return len(text) > maxArgument }) {
		return supervisor.Order{}, outbound.Refusal(fmt.Sprintf("a command line, or a variable of its env, may have %d KiB; a placeholder in the line may have more", maxArgument>>10))
	}
	bash, err := exec.LookPath("/bin/bash")
	if err != nil {
		return supervisor.Order{}, outbound.Refusal("this server has no /bin/bash to run commands with; install bash")
	}
	prelude := "exec 3<&-; "
	if c.Values != "" {
		prelude = `eval "$(command -p cat <&3)"; ` + prelude
	}
	order := supervisor.Order{Args: []string{bash, "-c", prelude + c.Code, "bash"}, Values: c.Values, Dir: filepath.Join(w.files(), dir), User: uint32(w.owner())}
	if w.isConfined() {
		order.Dir = filepath.Join(mountPoint, dir)
	}
	if w.runner == workflow.Sandbox {
		order.ProxyPort = proxyPort
	}
	order.Env = (&exec.Cmd{Env: append(w.environment(), c.Env...)}).Environ() // The later of two stands.
	return order, nil
}

func (w *Workspace) isConfined() bool {
	return w.runner == workflow.Sandbox || w.runner == workflow.Offline
}

func (w *Workspace) environment() []string {
	switch {
	case w.isConfined():
		return sandboxEnvironment(w.runner)
	case w.inPlace:
		return slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "MILLRACE_") })
	default:
		return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.private("home"), "TMPDIR=" + w.private("tmp"), "LANG=C.UTF-8"}
	}
}

func (w *Workspace) supervisor() (*exec.Cmd, error) {
	if w.isConfined() {
		return w.sandbox()
	}
	return exec.Command(self), nil
}

// begin starts a supervisor, in a session of its own so that a terminal's signals reach Millrace alone.
func begin(cmd *exec.Cmd, c Command) (*net.UnixConn, error) {
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "line"), os.NewFile(uintptr(pair[1]), "line")
	cmd.ExtraFiles = append([]*os.File{theirs}, cmd.ExtraFiles...)
	for _, file := range append(cmd.ExtraFiles, ours) {
		defer file.Close()
	}
	line, err := net.FileConn(ours)
	if err != nil {
		return nil, err
	}
	cmd.Env, cmd.SysProcAttr, cmd.WaitDelay = []string{supervisor.Variable + "=1"}, &syscall.SysProcAttr{Setsid: true}, time.Second
	cmd.Stdout, cmd.Stderr = &c.Output.stdout, &firstWords{to: &c.Output.stderr}
	if err := cmd.Start(); err != nil {
		line.Close()
		return nil, err
	}
	return line.(*net.UnixConn), nil
}

// instruct returns once the command has started, with the socket that its proxy is to serve.
func instruct(line *net.UnixConn, order supervisor.Order) (net.Listener, error) {
	if err := json.NewEncoder(line).Encode(order); err != nil {
		return nil, err
	}
	rights := make([]byte, syscall.CmsgSpace(4))
	n, length, _, _, err := line.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil || n == 0 {
		return nil, cmp.Or(err, io.EOF)
	}
	messages, err := syscall.ParseSocketControlMessage(rights[:length])
	if err != nil || len(messages) == 0 {
		return nil, err
	}
	sockets, err := syscall.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	socket := os.NewFile(uintptr(sockets[0]), "proxy")
	defer socket.Close()
	return net.FileListener(socket)
}

// firstWords keeps the start of what passes through it, which is all there is if a command doesn't start.
type firstWords struct {
	kept []byte
	to   io.Writer
}

func (f *firstWords) Write(data []byte) (int, error) {
	f.kept = append(f.kept, data[:min(len(data), 500-len(f.kept))]...)
	return f.to.Write(data)
}

func didNotStart(words string) error {
	if words = strings.TrimSpace(words); !strings.HasPrefix(words, "bwrap:") {
		return errors.New("the command could not be started: " + words)
	}
	return outbound.Refusal("the sandbox could not be started, so the command did not run (" + words + "). It needs namespaces: " +
		"allow user namespaces (the sysctls user.max_user_namespaces and kernel.apparmor_restrict_unprivileged_userns), " +
		"or start the container with --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined")
}
