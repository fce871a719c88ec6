package embedded

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

const (
	clusterName     = "cluster"
	logName         = "postgres.log"
	temporaryPrefix = "millrace-temporary-"
)

// Folder is a data folder in which this process alone may run PostgreSQL.
type Folder struct {
	path      string
	lock      *os.File
	temporary bool
}

// Claim locks a data folder, and creates it if need be. The lock lasts until Release, or until the process ends.
func Claim(path string) (*Folder, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, unusableFolderError(err)
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, unusableFolderError(err)
	}
	lock, err := os.Open(path)
	if err != nil {
		return nil, unusableFolderError(err)
	}

	locked, err := tryLock(lock)
	if !locked {
		lock.Close()
		inUse := fmt.Errorf("the data folder %s is in use by another Millrace. Stop that one, or set MILLRACE_DATA_DIR "+
			"to another folder; servers that share their data need MILLRACE_DATABASE_URL", path)
		return nil, errors.Join(inUse, err)
	}
	return &Folder{path: path, lock: lock}, nil
}

func unusableFolderError(cause error) error {
	return fmt.Errorf("can't use the data folder: %w. Set MILLRACE_DATA_DIR to a folder that you can write to", cause)
}

// ClaimTemporary claims a new folder, which Release removes. On Linux, its PostgreSQL doesn't outlive this process.
func ClaimTemporary() (*Folder, error) {
	removeAbandonedFolders()
	path, err := os.MkdirTemp("", temporaryPrefix)
	if err != nil {
		return nil, err
	}
	f, err := Claim(path)
	if err != nil {
		return nil, err
	}
	f.temporary = true
	return f, nil
}

// removeAbandonedFolders removes the temporary folders of processes that were killed. A folder is claimed
// before it gets a log, so one that has a log and can be claimed has lost its owner.
func removeAbandonedFolders() {
	logs, _ := filepath.Glob(filepath.Join(os.TempDir(), temporaryPrefix+"*", logName))
	for _, log := range logs {
		if f, err := Claim(filepath.Dir(log)); err == nil {
			f.temporary = true
			f.Release()
		}
	}
}

// Exists reports whether a data folder has a database.
func Exists(path string) bool {
	unclaimed := Folder{path: path}
	return unclaimed.majorVersion() > 0
}

// RunningURL returns the address of the database that another process runs in a data folder, or "" if none does.
func RunningURL(path string) string {
	unclaimed := Folder{path: path}
	_, socketDir := readPIDFile(unclaimed.pidFilePath())
	if !isOurSocketDir(socketDir) {
		return ""
	}
	return connectionURL(socketDir)
}

// Path returns the folder's absolute path.
func (f *Folder) Path() string { return f.path }

// Release unlocks the folder, and removes a temporary one. Its server must have stopped.
func (f *Folder) Release() {
	if f.temporary {
		removeTemporary(f.path)
	}
	f.lock.Close()
}

// homePath returns the folder that holds the cluster. It belongs to the account that PostgreSQL runs as.
func (f *Folder) homePath() string    { return filepath.Join(f.path, "postgres") }
func (f *Folder) clusterPath() string { return filepath.Join(f.homePath(), clusterName) }
func (f *Folder) pidFilePath() string { return filepath.Join(f.clusterPath(), "postmaster.pid") }
func (f *Folder) logPath() string     { return filepath.Join(f.path, logName) }

// majorVersion returns the version of PostgreSQL that made the cluster, or 0 if there is no cluster.
func (f *Folder) majorVersion() int {
	text, _ := os.ReadFile(filepath.Join(f.clusterPath(), "PG_VERSION"))
	major, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return major
}

// tryLock takes an exclusive lock on a file, and reports false if another process holds it.
func tryLock(file *os.File) (bool, error) {
	err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, nil
}

// removeTemporary removes a path in the system's temporary folder, where it does no harm if that fails.
func removeTemporary(path string) { _ = os.RemoveAll(path) }
