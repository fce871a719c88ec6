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
	temporaryPrefix = "millrace-temporary-"
)

// Folder is a data folder that this process alone may run PostgreSQL in.
type Folder struct {
	path      string
	lock      *os.File
	temporary bool
}

// Claim takes the folder, creating it if need be. The claim ends with the process, however that ends.
func Claim(path string) (*Folder, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		err = os.MkdirAll(path, 0o700)
	}
	var lock *os.File
	if err == nil {
		lock, err = os.Open(path)
	}
	if err != nil {
		return nil, fmt.Errorf("can't use the data folder: %w. Set MILLRACE_DATA_DIR to a folder that you can write to", err)
	}
	if free, err := tryLock(lock); !free {
		return nil, errors.Join(fmt.Errorf(
			"the data folder %s is in use by another Millrace. Stop that one, or set MILLRACE_DATA_DIR to another folder; "+
				"servers that share their data need MILLRACE_DATABASE_URL", path), err, lock.Close())
	}
	return &Folder{path: path, lock: lock}, nil
}

// ClaimTemporary makes a folder that Release removes. Its PostgreSQL doesn't outlive this process.
func ClaimTemporary() (*Folder, error) {
	removeAbandoned()
	path, err := os.MkdirTemp("", temporaryPrefix)
	if err != nil {
		return nil, err
	}
	f, err := Claim(path)
	if err == nil {
		f.temporary = true
	}
	return f, err
}

// removeAbandoned clears up after processes that were killed. A folder is claimed
// before it gets a log, so one that has a log and no claim has lost its owner.
func removeAbandoned() {
	logs, _ := filepath.Glob(filepath.Join(os.TempDir(), temporaryPrefix+"*", "postgres.log"))
	for _, log := range logs {
		if f, err := Claim(filepath.Dir(log)); err == nil {
			f.temporary = true
			f.Release()
		}
	}
}

// Path is where the folder is.
func (f *Folder) Path() string { return f.path }

// Release gives the folder up. Its server must have stopped.
func (f *Folder) Release() {
	if f.temporary {
		_ = os.RemoveAll(f.path) // What is left is in the system's temporary folder.
	}
	f.lock.Close()
}

// home belongs to the account that PostgreSQL runs as, and holds the cluster.
func (f *Folder) home() string    { return filepath.Join(f.path, "postgres") }
func (f *Folder) cluster() string { return filepath.Join(f.home(), clusterName) }
func (f *Folder) logPath() string { return filepath.Join(f.path, "postgres.log") }

// majorVersion is that of the PostgreSQL that made the cluster, or 0 if there is none.
func (f *Folder) majorVersion() int {
	text, _ := os.ReadFile(filepath.Join(f.cluster(), "PG_VERSION"))
	major, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return major
}

func tryLock(file *os.File) (bool, error) {
	err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, err
}
