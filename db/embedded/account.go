package embedded

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
)

// account is the user that PostgreSQL runs as. PostgreSQL refuses to run as root, so root runs it as another user.
type account struct {
	// credential is nil if PostgreSQL runs as the same user as Millrace.
	credential *syscall.Credential
}

var errNoAccount = errors.New(`PostgreSQL can't run as root, and there is no account "postgres" or "nobody" to run it as. ` +
	`Create one, or run Millrace as another user`)

// accountFor returns the account for PostgreSQL's home folder. For root, that is the
// folder's owner if it has one already, and otherwise "postgres" or "nobody".
func accountFor(home string) (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	if info, err := os.Stat(home); err == nil {
		if owner := info.Sys().(*syscall.Stat_t); owner.Uid != 0 {
			return account{credential: &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}}, nil
		}
	}
	for _, name := range []string{"postgres", "nobody"} {
		u, err := user.Lookup(name)
		if err != nil {
			continue
		}
		// On Unix, the ids are always numbers.
		uid, _ := strconv.ParseInt(u.Uid, 10, 64)
		gid, _ := strconv.ParseInt(u.Gid, 10, 64)
		return account{credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, nil
	}
	return account{}, errNoAccount
}

// makeFolder creates a folder that only the account can use.
func (a account) makeFolder(path string) error {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	return a.own(path)
}

// own gives a file or a folder to the account.
func (a account) own(path string) error {
	if a.credential == nil {
		return nil
	}
	return os.Lchown(path, int(a.credential.Uid), int(a.credential.Gid))
}

// command returns a command that runs as the account, with none of Millrace's environment. It has a process group
// of its own, so that Ctrl-C doesn't stop it before Millrace has drained. It inherits home, if given, as descriptor 3.
func (a account) command(ctx context.Context, program string, home *os.File, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = "/"
	cmd.Env = []string{"PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: a.credential}
	if home != nil {
		cmd.ExtraFiles = []*os.File{home}
	}
	return cmd
}

// pathIn returns the path by which a command reaches a name in home. Another account goes through
// the inherited descriptor, so that it needs no access to the folders above home, such as /root.
func (a account) pathIn(home *os.File, name string) string {
	if a.credential != nil && runtime.GOOS == "linux" {
		return filepath.Join("/proc/self/fd/3", name)
	}
	return filepath.Join(home.Name(), name)
}
