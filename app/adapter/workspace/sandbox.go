package workspace

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"millrace/app/adapter/binary"
	"millrace/app/adapter/outbound"
	"millrace/app/core/workflow"
)

const (
	// mountPoint is where a sandbox shows the workspace's files.
	mountPoint = "/workspace"
	// proxyPort is where a sandbox has its proxy, on its own loopback interface.
	proxyPort = 3128
)

// systemFolders are shown in a sandbox, read-only.
var systemFolders = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"}

// etcPatterns lists what a sandbox shows of /etc. The rest may hold the server's own settings.
var etcPatterns = []string{
	"alternatives", "ca-certificates", "crypto-policies", "debian_version", "fonts", "group", "hosts", "java*", "ld.so.*",
	"localtime", "maven", "mime.types", "nsswitch.conf", "os-release", "passwd", "perl", "php", "pki/ca-trust",
	"pki/tls/cert*", "protocols", "python*", "services", "ssl/cert*", "ssl/openssl.cnf", "terminfo",
}

func inSystemFolder(name string) bool {
	return slices.ContainsFunc(systemFolders, func(folder string) bool { return strings.HasPrefix(name+"/", folder+"/") })
}

// sandboxCommand returns the bubblewrap command that starts the supervisor as the first process
// of new namespaces, which all end with it. The caller must close the command's ExtraFiles.
func (w *Workspace) sandboxCommand(copies *Copies) (*exec.Cmd, error) {
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, outbound.Refusal(fmt.Sprintf(
			"the runner %s needs bubblewrap, on Linux, and this server has no bwrap on its PATH. Install the package bubblewrap; "+
				"or, to run commands unconfined, add host to MILLRACE_RUNNERS and set workspace.runner to it", w.runner))
	}
	// The sandbox doesn't show this program's file, so it is started from a descriptor.
	// That will be number 4, after the supervisor's socket.
	program, err := os.Open(binary.Path)
	if err != nil {
		return nil, err
	}
	start := []string{"--remount-ro", "/", "--chdir", "/", "/proc/self/fd/4"}

	args := slices.Concat(w.isolationArgs(), w.systemMountArgs(), w.ownMountArgs(), copies.mountArgs(), start)
	cmd := exec.Command(bwrap, args...)
	cmd.ExtraFiles = []*os.File{program}
	return cmd, nil
}

func (w *Workspace) isolationArgs() []string {
	args := []string{
		"--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try",
		"--hostname", "sandbox",
		"--as-pid-1", "--new-session", "--die-with-parent",
		"--cap-drop", "ALL",
	}
	if w.runsAsNobody() {
		// In a user namespace, the command would still be root to the files that it sees.
		// So the supervisor keeps just enough to start it as nobody, and to signal it.
		return append(args, "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "--cap-add", "CAP_KILL")
	}
	return append(args, "--unshare-user")
}

// systemMountArgs mounts the machine's programs and libraries, read-only.
func (w *Workspace) systemMountArgs() []string {
	var args []string
	for _, folder := range systemFolders {
		if target, err := os.Readlink(folder); err == nil {
			args = append(args, "--symlink", target, folder)
		} else {
			args = append(args, "--ro-bind-try", folder, folder)
		}
	}
	for _, pattern := range etcPatterns {
		matches, _ := filepath.Glob("/etc/" + pattern) // The patterns are well formed.
		for _, name := range matches {
			args = append(args, "--dir", filepath.Dir(name), "--ro-bind-try", name, name)
		}
	}
	// The server's own files may be under /usr. An empty folder covers each place where they are likely.
	for _, private := range []string{w.host.DataDir, "/usr/src", "/usr/local/etc", "/usr/local/var"} {
		if resolved, err := filepath.EvalSymlinks(private); err == nil && inSystemFolder(resolved) {
			args = append(args, "--tmpfs", resolved)
		}
	}
	return args
}

// ownMountArgs mounts what belongs to this sandbox alone.
func (w *Workspace) ownMountArgs() []string {
	return []string{
		"--proc", "/proc",
		"--dev", "/dev",
		"--chmod", "1777", "/dev/shm",
		"--bind", w.filesPath(), mountPoint,
		"--bind", w.path(homeFolder), "/home",
		"--bind", w.path(tmpFolder), "/tmp",
	}
}

func sandboxEnvironment(runner string) []string {
	path := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool { return !inSystemFolder(folder) })
	path = append(path, "/usr/local/bin", "/usr/bin", "/bin")
	env := []string{"PATH=" + strings.Join(path, ":"), "HOME=/home", "LANG=C.UTF-8"}
	if runner != workflow.Sandbox {
		return env
	}
	// localhost is the sandbox itself, where a test may start a server.
	env = append(env, "NO_PROXY=localhost", "no_proxy=localhost")
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		env = append(env, fmt.Sprintf("%s=http://127.0.0.1:%d", name, proxyPort))
	}
	return env
}
