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

const survivorTimeout = 2 * time.Minute

// takeHome opens and locks PostgreSQL's home. Every PostgreSQL process inherits
// that lock, so it says for certain whether one is still alive. The pid file
// can't: after a reboot its number may be anybody's.
func (s *Server) takeHome(ctx context.Context) (*os.File, error) {
	if err := s.account.makeFolder(s.folder.home()); err != nil {
		return nil, fmt.Errorf("can't use the data folder: %w. Set MILLRACE_DATA_DIR to a folder that you can write to", err)
	}
	home, err := os.Open(s.folder.home())
	if err != nil {
		return nil, err
	}
	pidFile := filepath.Join(s.folder.cluster(), "postmaster.pid")
	pid, socket := readPidFile(pidFile)
	if err = evict(ctx, home, pid); err == nil {
		err = s.removeStale(pidFile, socket)
	}
	if err != nil {
		return nil, errors.Join(err, home.Close())
	}
	return home, nil
}

// evict shuts down a PostgreSQL that outlived its Millrace, and takes the lock.
func evict(ctx context.Context, home *os.File, pid int) error {
	free, err := tryLock(home)
	if !free && err == nil && pid > 0 {
		_ = syscall.Kill(pid, syscall.SIGINT) // If it is gone, its children are on their way out.
	}
	ctx, cancel := context.WithTimeout(ctx, survivorTimeout)
	defer cancel()
	for !free && err == nil {
		if pause(ctx, pollInterval); ctx.Err() != nil {
			return fmt.Errorf("an earlier PostgreSQL (process %d) still uses %s. End it, then start again", pid, home.Name())
		}
		free, err = tryLock(home)
	}
	return err
}

// removeStale clears up after a PostgreSQL of ours. One that somebody started by
// hand holds no lock of ours, so its pid file stays for PostgreSQL itself to judge.
func (s *Server) removeStale(pidFile, socket string) error {
	if !isOurSocket(socket) {
		return nil
	}
	stale := []string{socket}
	if socket == s.socket { // Our pools know this folder, so only its lock goes.
		stale, _ = filepath.Glob(filepath.Join(socket, ".s.PGSQL.*"))
	}
	for _, path := range stale {
		removeSocket(path)
	}
	if err := os.Remove(pidFile); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func readPidFile(path string) (pid int, socket string) {
	text, _ := os.ReadFile(path)
	lines := strings.Split(string(text), "\n")
	pid, _ = strconv.Atoi(lines[0])
	if len(lines) > 4 {
		socket = lines[4]
	}
	return pid, socket
}

func isOurSocket(folder string) bool {
	return filepath.Dir(folder) == "/tmp" && strings.HasPrefix(filepath.Base(folder), socketPrefix)
}

func removeSocket(path string) {
	_ = os.RemoveAll(path) // What is left is in the system's temporary folder.
}
