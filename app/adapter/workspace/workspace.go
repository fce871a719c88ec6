// Package workspace keeps the folders that runs work in, and runs commands and Git on them.
//
// What a command has written is never trusted. Millrace reaches a workspace's files only through an os.Root,
// so that no link leads it out, and keeps its own records beside the files, where commands can't see them:
//
//	work/       the files
//	home/ tmp/  HOME and TMPDIR of its commands
//	copies/     the stored files that its running commands were given
//	git/        Millrace's own Git folder for each clone
//	sealed      exists once a command has run, after which nothing more can be cloned
//	unwatched   exists if changes outside the clones can't be shown, and says why
//
// Most errors of this package become a step's failure message, so they are not wrapped.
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

// The entries of a workspace's folder. The package comment describes them.
const (
	workFolder    = "work"
	homeFolder    = "home"
	tmpFolder     = "tmp"
	copiesFolder  = "copies"
	gitFolder     = "git"
	sealedFile    = "sealed"
	unwatchedFile = "unwatched"
)

// ErrLost is returned for a workspace whose folder is gone.
var ErrLost = outbound.Refusal("the run's workspace is gone from its server's data folder. " +
	"Retry the run, which begins again from its first workspace step")

// Workspace is a workspace that one job has open. Several jobs may have the same one open at once.
type Workspace struct {
	host   *Host
	id     uuid.UUID
	shared *sharedState
	// runner runs this job's commands.
	runner string
	// inPlace is set if the files are in the user's own folder.
	inPlace bool
	root    *os.Root
	masker  *secret.Masker
}

// sharedState is common to the jobs that have one workspace open. Host.mu guards jobs and secrets.
type sharedState struct {
	jobs    []*Workspace
	secrets []string
	// writeMu allows one write or edit of a file at a time.
	writeMu sync.Mutex
}

// Open opens a workspace that Make has created, or returns ErrLost.
//
// madeFor is the runner that the workspace was made for, and requested is the one that the job's own workflow names,
// if any. Commands run under the stricter of the two. secrets lists those that may be in the workspace's files.
// The other jobs that have it open mask them too from now on.
func (h *Host) Open(id uuid.UUID, madeFor, requested string, secrets []string) (*Workspace, error) {
	w := &Workspace{
		host:    h,
		id:      id,
		runner:  workflow.StricterRunner(madeFor, requested),
		inPlace: madeFor == InPlace,
		masker:  &secret.Masker{},
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	root, err := os.OpenRoot(w.filesPath())
	if err != nil {
		return nil, ErrLost
	}
	w.root = root

	if h.open[id] == nil {
		h.open[id] = &sharedState{}
	}
	w.shared = h.open[id]
	w.shared.jobs = append(w.shared.jobs, w)
	for _, s := range secrets {
		if !slices.Contains(w.shared.secrets, s) {
			w.shared.secrets = append(w.shared.secrets, s)
		}
	}
	slices.Sort(w.shared.secrets)
	for _, job := range w.shared.jobs {
		job.mask(secrets)
	}
	return w, nil
}

// UseMasker adds the workspace's secrets to a masker and, until Close, those with which other jobs open the workspace.
func (w *Workspace) UseMasker(masker *secret.Masker) {
	w.host.mu.Lock()
	defer w.host.mu.Unlock()
	w.masker = masker
	w.mask(w.shared.secrets)
}

func (w *Workspace) mask(secrets []string) {
	for _, s := range secrets {
		w.masker.Add(s)
	}
}

// Close ends the job's use of the workspace. Once every job has closed it, it can be removed.
func (w *Workspace) Close() {
	w.root.Close()
	w.host.mu.Lock()
	defer w.host.mu.Unlock()
	w.shared.jobs = slices.DeleteFunc(w.shared.jobs, func(job *Workspace) bool { return job == w })
	if len(w.shared.jobs) == 0 {
		delete(w.host.open, w.id)
	}
}

// Sealed reports whether a command has run in the workspace.
func (w *Workspace) Sealed() bool { return exists(w.path(sealedFile)) }

// IsInPlace reports whether the files are in the user's own folder, so that a change outlasts the run.
// It reports false for a nil workspace.
func (w *Workspace) IsInPlace() bool { return w != nil && w.inPlace }

// path returns a path under the workspace's own folder.
func (w *Workspace) path(names ...string) string {
	return w.host.path(append([]string{w.id.String()}, names...)...)
}

// filesPath returns the folder that holds the files.
func (w *Workspace) filesPath() string {
	if w.inPlace {
		return w.host.InPlace
	}
	return w.path(workFolder)
}

// lockName names the folder on which a lock is held. No command can see these folders,
// and the locks also hold between servers that share a data folder.
type lockName string

const (
	// transferLock keeps clones, pushes and sealing apart. It may be held for as long as a Git server takes.
	transferLock lockName = gitFolder
	// snapshotLock allows one snapshot at a time. It is held only for work on the disk.
	snapshotLock lockName = "."
)

// lock waits for a lock. It polls, because a blocking flock could not be cancelled.
func (w *Workspace) lock(ctx context.Context, name lockName) (unlock func(), err error) {
	folder, err := os.Open(w.path(string(name)))
	if err != nil {
		return nil, ErrLost
	}
	for {
		err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return func() { folder.Close() }, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			folder.Close()
			return nil, err
		}
		select {
		case <-ctx.Done():
			folder.Close()
			return nil, ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
}
