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

// account is who PostgreSQL runs as. It refuses to run as root, so root lends
// it another account; for anyone else, other is nil.
type account struct{ other *syscall.Credential }

func accountFor(home string) (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	if info, err := os.Stat(home); err == nil {
		if owner := info.Sys().(*syscall.Stat_t); owner.Uid != 0 {
			return account{&syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}}, nil
		}
	}
	for _, name := range []string{"postgres", "nobody"} {
		if u, err := user.Lookup(name); err == nil {
			uid, _ := strconv.ParseInt(u.Uid, 10, 64)
			gid, _ := strconv.ParseInt(u.Gid, 10, 64)
			return account{&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, nil
		}
	}
	return account{}, errors.New(`PostgreSQL can't run as root, and there is no account "postgres" or "nobody" to run it as. Create one, or run Millrace as another user`)
}

func (a account) makeFolder(path string) error {
	if err := os.MkdirAll(path, 0o700); err != nil || a.other == nil {
		return err
	}
	return os.Lchown(path, int(a.other.Uid), int(a.other.Gid))
}

// command runs a program with none of Millrace's environment, and in a process
// group of its own so that Ctrl-C doesn't stop it before Millrace has drained.
// It inherits home, if given, as descriptor 3.
func (a account) command(ctx context.Context, program string, home *os.File, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: a.other}
	if home != nil {
		cmd.ExtraFiles = []*os.File{home}
	}
	return cmd
}

// pathIn is how a command reaches a name in home. Going through the descriptor
// lets the lent account in without opening the folders above, such as /root, to it.
func (a account) pathIn(home *os.File, name string) string {
	if a.other != nil && runtime.GOOS == "linux" {
		return filepath.Join("/proc/self/fd/3", name)
	}
	return filepath.Join(home.Name(), name)
}
