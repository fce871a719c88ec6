package workspace

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/outbound"
	"millrace/app/adapter/secret"
	"millrace/app/core/workflow"
)

// Workspace is one that is open for a job.
type Workspace struct {
	host *Host
	id   uuid.UUID
	*shared
	// runner is the one for this job's commands, and inPlace is set if the files are the user's own.
	runner  string
	inPlace bool
	root    *os.Root
	masker  *secret.Masker
}

// shared is what the jobs that have a workspace open have in common. The host's lock guards the lists.
type shared struct {
	jobs    []*Workspace
	secrets []string
	writing sync.Mutex
}

// ErrLost is the answer for a workspace whose folder is not there.
var ErrLost = outbound.Refusal("the run's workspace is gone from its server's data folder. Retry the run, which begins again from its first workspace step")

// Open never makes a workspace. made is the runner that it was made for, and asked any that the job's own workflow names; the stricter holds.
// The secrets are those that may be in its files. Jobs that are at work there already learn them too.
func (h *Host) Open(id uuid.UUID, made, asked string, secrets []string) (_ *Workspace, err error) {
	w := &Workspace{host: h, id: id, runner: workflow.Stricter(made, asked), inPlace: made == InPlace, masker: &secret.Masker{}}
	h.mu.Lock()
	defer h.mu.Unlock()
	if w.root, err = os.OpenRoot(w.files()); err != nil {
		return nil, ErrLost
	}
	if h.open[id] == nil {
		h.open[id] = &shared{}
	}
	w.shared = h.open[id]
	w.jobs, w.secrets = append(w.jobs, w), slices.Compact(slices.Sorted(slices.Values(slices.Concat(w.secrets, secrets))))
	for _, job := range w.jobs {
		job.learn(secrets)
	}
	return w, nil
}

// Teach gives a masker the workspace's secrets, and until Close any that another job brings.
func (w *Workspace) Teach(masker *secret.Masker) {
	w.host.mu.Lock()
	defer w.host.mu.Unlock()
	w.masker = masker
	w.learn(w.secrets)
}

func (w *Workspace) learn(secrets []string) {
	for _, plain := range secrets {
		w.masker.Add(plain)
	}
}

// Close lets the workspace be removed.
func (w *Workspace) Close() {
	w.root.Close()
	w.host.mu.Lock()
	defer w.host.mu.Unlock()
	if w.jobs = slices.DeleteFunc(w.jobs, func(job *Workspace) bool { return job == w }); len(w.jobs) == 0 {
		delete(w.host.open, w.id)
	}
}

func (w *Workspace) private(names ...string) string {
	return w.host.folder(append([]string{w.id.String()}, names...)...)
}

func (w *Workspace) files() string {
	if w.inPlace {
		return w.host.InPlace
	}
	return w.private("work")
}

// owner is who the files must belong to; 0 if that is the server's own user.
func (w *Workspace) owner() int {
	if os.Geteuid() == 0 && !w.inPlace && w.runner != workflow.Host {
		return nobody
	}
	return 0
}

// Locks are on folders that no command sees, and hold between servers that share a data folder too.
const (
	// transfers keeps clones, pushes and the seal apart. It may be held for as long as a Git server takes.
	transfers = "git"
	// snapshots is held only for work on the disk.
	snapshots = "."
)

func (w *Workspace) lock(ctx context.Context, which string) (unlock func(), _ error) {
	folder, err := os.Open(w.private(which))
	if err != nil {
		return nil, ErrLost
	}
	for err = syscall.EWOULDBLOCK; errors.Is(err, syscall.EWOULDBLOCK); {
		if err = syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			return func() { folder.Close() }, nil
		}
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
	folder.Close()
	return nil, err
}

// Sealed reports whether a command has run.
func (w *Workspace) Sealed() bool {
	_, err := os.Stat(w.private("sealed"))
	return err == nil
}

// IsInPlace reports whether the folder is the user's own, so that a change to it outlasts the run.
func (w *Workspace) IsInPlace() bool { return w != nil && w.inPlace }
