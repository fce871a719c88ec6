package workspace

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"millrace/app/adapter/outbound"
	"millrace/app/adapter/workspace/supervisor"
	"millrace/app/core/shell"
	"millrace/app/core/workflow"
)

// maxArgumentBytes is just under Linux's limit for one argument or variable.
const maxArgumentBytes = 127 << 10

// ExitCodeKilled is the exit code of a command that was killed.
const ExitCodeKilled = 128 + int(syscall.SIGKILL)

// Command is a shell command to be run in a workspace.
type Command struct {
	shell.Script
	// Dir is the working folder, as a path in the workspace.
	Dir string
	// Env holds further variables, as NAME=value.
	Env []string
	// Stdin is what the command reads, or nil.
	Stdin io.Reader
	// Copies holds the files that the command is given, or is nil.
	Copies *Copies
	Output *Output
}

// Run seals the workspace and runs a command. It returns once none of the command's processes is left.
// When ctx ends, they get SIGTERM and a moment to clean up. The exit code is then ExitCodeKilled, whatever the shell's is.
// If the command exceeds a limit of the sandbox, the error is a LimitError.
func (w *Workspace) Run(ctx context.Context, c Command) (exitCode int, err error) {
	if err := w.host.CheckRunner(w.runner); err != nil {
		return 0, err
	}
	// Even a command that is then refused seals the workspace.
	if err := w.seal(ctx); err != nil {
		return 0, explainFileError(err)
	}
	spec, err := w.commandSpec(c)
	if err != nil {
		return 0, err
	}

	process, err := w.startSupervisor(c)
	if err != nil {
		return 0, err
	}
	defer process.conn.Close()
	stopWatching := context.AfterFunc(ctx, process.stop)
	defer stopWatching()

	proxyListener, startErr := process.startCommand(spec)
	if proxyListener != nil {
		// The command may need the network to clean up.
		stopProxy := w.host.serveProxy(context.WithoutCancel(ctx), proxyListener, c.Output.addRefusal)
		defer stopProxy()
	}
	stdinErr := process.feed(c.Stdin)
	exitCode = process.wait()
	if err := stdinErr(); err != nil && ctx.Err() == nil {
		return 0, err
	}
	switch {
	case startErr == nil:
		return exitCode, limitError(process.exceededLimit(), spec.Limits)
	case ctx.Err() != nil:
		return ExitCodeKilled, nil
	default:
		return 0, process.startError()
	}
}

// seal marks the workspace as one in which a command has run, and gives its folders to the user that commands run as.
func (w *Workspace) seal(ctx context.Context) error {
	if w.Sealed() {
		return w.chownFolders()
	}
	unlock, err := w.lock(ctx, transferLock)
	if err != nil {
		return err
	}
	defer unlock()
	if err := os.WriteFile(w.path(sealedFile), nil, 0o600); err != nil {
		return err
	}
	return w.chownFolders()
}

// commandSpec checks a command, and returns what the supervisor needs to run it.
func (w *Workspace) commandSpec(c Command) (supervisor.Spec, error) {
	dir, err := cleanPath(c.Dir)
	if err != nil {
		return supervisor.Spec{}, err
	}
	if err := w.checkIsFolder(dir); err != nil {
		return supervisor.Spec{}, outbound.Refusal(fmt.Sprintf(
			"workdir must be a folder of the workspace: %v", explainFileError(err)))
	}
	isTooLong := func(text string) bool { return len(text) > maxArgumentBytes }
	if isTooLong(c.Code) || slices.ContainsFunc(c.Env, isTooLong) {
		return supervisor.Spec{}, outbound.Refusal(fmt.Sprintf(
			"a command line, or a variable of its env, may have %d KiB; a placeholder in the line may have more",
			maxArgumentBytes>>10))
	}
	bash, err := exec.LookPath("/bin/bash")
	if err != nil {
		return supervisor.Spec{}, outbound.Refusal("this server has no /bin/bash to run commands with; install bash")
	}

	// The shell reads the placeholders' values from descriptor 3, and closes that before the command begins.
	prelude := "exec 3<&-; "
	if c.Values != "" {
		prelude = `eval "$(command -p cat <&3)"; ` + prelude
	}
	var limits *supervisor.Limits
	if w.isSandboxed() {
		limits = w.host.Limits.forSupervisor()
		prelude = processCeiling(limits) + prelude
	}
	spec := supervisor.Spec{
		Args:     []string{bash, "-c", prelude + c.Code, "bash"},
		Env:      withoutDuplicates(append(w.environment(), c.Env...)),
		Dir:      filepath.Join(w.filesPath(), dir),
		Values:   c.Values,
		HasStdin: c.Stdin != nil,
		Limits:   limits,
	}
	if w.isSandboxed() {
		spec.Dir = filepath.Join(mountPoint, dir)
	}
	if w.runsAsNobody() {
		spec.User = nobody
	}
	if w.runner == workflow.Sandbox {
		spec.ProxyPort = proxyPort
	}
	return spec, nil
}

func (w *Workspace) checkIsFolder(name string) error {
	info, err := w.root.Stat(name)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return &fs.PathError{Path: name, Err: syscall.ENOTDIR}
	}
	return nil
}

// withoutDuplicates keeps the last value of each variable, as os/exec does.
func withoutDuplicates(env []string) []string { return (&exec.Cmd{Env: env}).Environ() }

// isSandboxed reports whether commands run in a sandbox, with or without a network.
func (w *Workspace) isSandboxed() bool {
	return w.runner == workflow.Sandbox || w.runner == workflow.Offline
}

// environment returns the variables that every command gets.
func (w *Workspace) environment() []string {
	switch {
	case w.isSandboxed():
		return sandboxEnvironment(w.runner)
	case w.inPlace:
		return slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "MILLRACE_") })
	default:
		return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.path(homeFolder), "TMPDIR=" + w.path(tmpFolder), "LANG=C.UTF-8"}
	}
}
