package embedded

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// shutdownTimeout is how long a PostgreSQL that has outlived its Millrace gets to shut down.
const shutdownTimeout = 2 * time.Minute

// lockHome opens and locks PostgreSQL's home folder, and clears away what an earlier PostgreSQL has left.
//
// Every PostgreSQL process inherits the lock, so the lock says for certain whether one is still alive.
// The pid file can't, because after a reboot its number may be that of any process.
func (s *Server) lockHome(ctx context.Context) (*os.File, error) {
	if err := s.account.makeFolder(s.folder.homePath()); err != nil {
		return nil, unusableFolderError(err)
	}
	home, err := os.Open(s.folder.homePath())
	if err != nil {
		return nil, err
	}
	pid, socketDir := readPIDFile(s.folder.pidFilePath())
	if err := takeOverLock(ctx, home, pid); err != nil {
		home.Close()
		return nil, err
	}
	if err := s.removeStaleFiles(socketDir); err != nil {
		home.Close()
		return nil, err
	}
	return home, nil
}

// takeOverLock locks home. If an earlier PostgreSQL holds the lock, it first shuts that down through its pid.
func takeOverLock(ctx context.Context, home *os.File, pid int) error {
	if locked, err := tryLock(home); locked || err != nil {
		return err
	}
	if pid > 0 {
		_ = syscall.Kill(pid, syscall.SIGINT) // If that process is gone, its children are about to exit.
	}

	ctx, cancel := context.WithTimeout(ctx, shutdownTimeout)
	defer cancel()
	for {
		sleep(ctx, pollInterval)
		if ctx.Err() != nil {
			return fmt.Errorf("an earlier PostgreSQL (process %d) still uses %s. End it, then start again", pid, home.Name())
		}
		if locked, err := tryLock(home); locked || err != nil {
			return err
		}
	}
}

// removeStaleFiles removes the socket and the pid file of an earlier PostgreSQL that Millrace started. One that
// somebody has started by hand holds no lock and may be alive, so its pid file stays for PostgreSQL to judge.
func (s *Server) removeStaleFiles(socketDir string) error {
	if !isOurSocketDir(socketDir) {
		return nil
	}
	if socketDir == s.socketDir {
		// This is a restart. The connection pools know this folder, so only the socket and its lock file go.
		files, _ := filepath.Glob(filepath.Join(socketDir, ".s.PGSQL.*"))
		for _, file := range files {
			removeTemporary(file)
		}
	} else {
		removeTemporary(socketDir)
	}
	if err := os.Remove(s.folder.pidFilePath()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// readPIDFile reads a postmaster.pid. What is missing from it, or a file that is missing, gives zero values.
func readPIDFile(path string) (pid int, socketDir string) {
	const socketDirLine = 4
	text, _ := os.ReadFile(path)
	lines := strings.Split(string(text), "\n")
	pid, _ = strconv.Atoi(lines[0])
	if len(lines) > socketDirLine {
		socketDir = lines[socketDirLine]
	}
	return pid, socketDir
}

// isOurSocketDir reports whether Millrace has made a socket's folder.
func isOurSocketDir(folder string) bool {
	return filepath.Dir(folder) == socketParent && strings.HasPrefix(filepath.Base(folder), socketPrefix)
}
