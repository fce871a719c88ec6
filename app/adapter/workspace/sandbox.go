package workspace

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"millrace/app/adapter/outbound"
	"millrace/app/core/workflow"
)

const (
	mountPoint = "/workspace"
	proxyPort  = 3128
)

// self is this program. On Linux that holds even after its file has been replaced by an upgrade.
var self = func() string {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe"
	}
	name, _ := os.Executable() // Without it, a command fails to start.
	return name
}()

var systemFolders = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"}

// The rest of /etc may hold the server's own settings.
var systemSettings = []string{
	"alternatives", "ca-certificates", "crypto-policies", "debian_version", "fonts", "group", "hosts", "java*", "ld.so.*", "localtime", "maven", "mime.types", "nsswitch.conf",
	"os-release", "passwd", "perl", "php", "pki/ca-trust", "pki/tls/cert*", "protocols", "python*", "services", "ssl/cert*", "ssl/openssl.cnf", "terminfo",
}

func isSystem(name string) bool {
	return slices.ContainsFunc(systemFolders, func(folder string) bool { return strings.HasPrefix(name+"/", folder+"/") })
}

// sandbox starts the supervisor as the first process of new namespaces, which all end with it.
func (w *Workspace) sandbox() (*exec.Cmd, error) {
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, outbound.Refusal(fmt.Sprintf("the runner %s needs bubblewrap, on Linux, and this server has no bwrap on its PATH. Install the package bubblewrap; "+
			"or, to run commands unconfined, add host to MILLRACE_RUNNERS and set workspace.runner to it", w.runner))
	}
	binary, err := os.Open(self)
	if err != nil {
		return nil, err
	}
	args := []string{"--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try", "--hostname", "sandbox", "--as-pid-1", "--new-session", "--die-with-parent", "--cap-drop", "ALL"}
	if w.owner() != 0 { // In a user namespace the command would still be root to the files that it sees.
		args = append(args, "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID")
	} else {
		args = append(args, "--unshare-user")
	}
	args = slices.Concat(args, w.systemMounts(), []string{
		"--proc", "/proc", "--dev", "/dev", "--chmod", "1777", "/dev/shm", "--bind", w.files(), mountPoint, "--bind", w.private("home"), "/home", "--bind", w.private("tmp"), "/tmp",
		"--remount-ro", "/", "--chdir", "/", "/proc/self/fd/4",
	})
	cmd := exec.Command(bwrap, args...)
	cmd.ExtraFiles = []*os.File{binary}
	return cmd, nil
}

func (w *Workspace) systemMounts() (args []string) {
	for _, folder := range systemFolders {
		if target, err := os.Readlink(folder); err == nil {
			args = append(args, "--symlink", target, folder)
		} else {
			args = append(args, "--ro-bind-try", folder, folder)
		}
	}
	for _, pattern := range systemSettings {
		found, _ := filepath.Glob("/etc/" + pattern) // The patterns are well formed.
		for _, name := range found {
			args = append(args, "--dir", filepath.Dir(name), "--ro-bind-try", name, name)
		}
	}
	// A server's own files may well be under /usr.
	for _, own := range []string{w.host.DataDir, "/usr/src", "/usr/local/etc", "/usr/local/var"} {
		if own, err := filepath.EvalSymlinks(own); err == nil && isSystem(own) {
			args = append(args, "--tmpfs", own)
		}
	}
	return args
}

func sandboxEnvironment(runner string) []string {
	path := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool { return !isSystem(folder) })
	env := []string{"PATH=" + strings.Join(append(path, "/usr/local/bin:/usr/bin:/bin"), ":"), "HOME=/home", "LANG=C.UTF-8"}
	if runner == workflow.Sandbox {
		env = append(env, "NO_PROXY=localhost", "no_proxy=localhost") // That is the sandbox itself, where a test may start a server.
		for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
			env = append(env, fmt.Sprintf("%s=http://127.0.0.1:%d", name, proxyPort))
		}
	}
	return env
}
