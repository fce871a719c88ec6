// Package workspace keeps the folders that runs work in, and runs commands and Git on them.
//
// What a command has written is never trusted. Millrace reaches a workspace's files only through
// an os.Root, so no link leads it out, and keeps all that it relies on beside them, out of a command's sight:
//
//	work/       the files
//	home/ tmp/  a command's own
//	git/        a Git folder for each clone
//	sealed      is there from the first command on
package workspace

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/google/uuid"

	"millrace/app/outbound"
	"millrace/app/value"
	"millrace/app/workflow"
)

// nobody owns the files, and runs the sandboxed commands, of a server that is root.
const nobody = 65534

// Host is this server's part in workspaces.
type Host struct {
	// DataDir has the workspaces under it, and is hidden from commands.
	DataDir       string
	AllowCommands bool
	// Runners lists those that are allowed, the default first.
	Runners []string
	Client  *outbound.Client
	// ClosedPorts are never reached through the sandbox's proxy, whatever the client allows.
	ClosedPorts []int
	// InPlace, if set, is the user's own folder, and is the workspace of a run that names no runner. Echo hears every command.
	InPlace string
	Echo    io.Writer

	// ID stays the same when the server restarts, because the workspaces do.
	ID     string
	broken error
	// open counts the uses of each workspace.
	mu   sync.Mutex
	open map[uuid.UUID]int
}

func (h *Host) folder(names ...string) string {
	return filepath.Join(append([]string{h.DataDir, "workspaces"}, names...)...)
}

// Prepare finds the ID. A server that can't write to its data folder still runs whatever needs no workspace.
func (h *Host) Prepare() {
	h.open, h.ID = map[uuid.UUID]int{}, strings.ToLower(rand.Text()[:12])
	h.DataDir, h.broken = filepath.Abs(h.DataDir)
	if h.broken = cmp.Or(h.broken, os.MkdirAll(h.folder(), 0o700)); h.broken != nil {
		return
	}
	// A link is made whole or not at all, so two servers that share a folder agree.
	if h.broken = os.Symlink(h.ID, h.folder("id")); errors.Is(h.broken, fs.ErrExist) {
		h.ID, h.broken = os.Readlink(h.folder("id"))
	}
}

// Runner is the one for a workflow that names the given one, or none.
func (h *Host) Runner(named string) string {
	switch {
	case named != "":
		return named
	case h.InPlace != "":
		return InPlace
	default:
		return append(slices.Clone(h.Runners), workflow.Sandbox)[0]
	}
}

// InPlace is the host runner, in the user's own folder and environment.
const InPlace = "in place"

// Make creates a workspace's folders, unless they are there.
func (h *Host) Make(id uuid.UUID) error {
	if h.broken != nil {
		return fmt.Errorf("the server has no folder for workspaces (%w). Set MILLRACE_DATA_DIR to one that it may write to, and restart it", h.broken)
	}
	for _, name := range []string{"work", "home", "tmp", "git"} {
		if err := os.MkdirAll(h.folder(id.String(), name), 0o755); err != nil {
			return explain(err)
		}
	}
	return nil
}

// Remove deletes a workspace, and reports whether it did: one that is in use is left for later.
func (h *Host) Remove(id uuid.UUID) (bool, error) {
	h.mu.Lock()
	inUse := h.open[id] > 0
	h.mu.Unlock()
	if inUse {
		return false, nil
	}
	// Some tools leave folders that can't be written to, and so can't be emptied.
	_ = filepath.WalkDir(h.folder(id.String()), func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() && os.Geteuid() != 0 {
			_ = os.Chmod(name, 0o700) // RemoveAll reports what is left.
		}
		return nil
	})
	err := os.RemoveAll(h.folder(id.String()))
	return err == nil, err
}

// Workspace is one that is open for a job.
type Workspace struct {
	host *Host
	id   uuid.UUID
	// runner is the one for this job's commands, and inPlace is set if the files are the user's own.
	runner  string
	inPlace bool
	root    *os.Root
}

// ErrLost is the answer for a workspace whose folder is not there.
var ErrLost = outbound.Refusal("the run's workspace is gone from its server's data folder. Retry the run, which begins again from its first workspace step")

// Open never makes a workspace. made is the runner that it was made for, and asked any that the job's own workflow names; the stricter holds.
func (h *Host) Open(id uuid.UUID, made, asked string) (_ *Workspace, err error) {
	w := &Workspace{host: h, id: id, runner: workflow.Stricter(made, asked), inPlace: made == InPlace}
	h.use(id, 1)
	if w.root, err = os.OpenRoot(w.files()); err != nil {
		h.use(id, -1)
		return nil, ErrLost
	}
	return w, nil
}

func (h *Host) use(id uuid.UUID, by int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.open[id] += by; h.open[id] == 0 {
		delete(h.open, id)
	}
}

// Close lets the workspace be removed.
func (w *Workspace) Close() {
	w.root.Close()
	w.host.use(w.id, -1)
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

// lock keeps Git's work, and the seal, apart. It holds between servers that share a data folder too.
func (w *Workspace) lock() (unlock func(), _ error) {
	folder, err := os.Open(w.private("git"))
	if err != nil {
		return nil, ErrLost
	}
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX); err != nil {
		folder.Close()
		return nil, err
	}
	return func() { folder.Close() }, nil
}

// Sealed reports whether a command has run.
func (w *Workspace) Sealed() bool {
	_, err := os.Stat(w.private("sealed"))
	return err == nil
}

// local refuses a path that leaves the workspace by its words. The root refuses one that does so by a link.
func local(name string) (string, error) {
	if inside, ok := strings.CutPrefix(name+"/", mountPoint+"/"); ok {
		name = inside
	}
	if name = path.Clean(cmp.Or(name, ".")); !filepath.IsLocal(name) || strings.ContainsRune(name, 0) {
		return "", outbound.Refusal(fmt.Sprintf("%q is outside the workspace; give a path inside it, such as app/src", value.Shorten(name, 200)))
	}
	return name, nil
}

// unlinked reports whether no part of a path is a link. One that doesn't exist is none.
func (w *Workspace) unlinked(name string) bool {
	if name == "." {
		return true
	}
	info, err := w.root.Lstat(name)
	return w.unlinked(path.Dir(name)) && (err != nil || info.Mode()&fs.ModeSymlink == 0)
}

// DiskFull is the remedy for a disk that is.
const DiskFull = "the disk that holds the workspaces is full. Free some room, or move MILLRACE_DATA_DIR to a larger one"

// explain words a file's error for someone who can't see the server's folders.
func explain(err error) error {
	failed, isPath := errors.AsType[*fs.PathError](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT):
		return errors.New(DiskFull)
	case isPath && strings.Contains(failed.Err.Error(), "escapes"):
		return outbound.Refusal(fmt.Sprintf("%q leads out of the workspace, by a symbolic link", failed.Path))
	case isPath && !filepath.IsAbs(failed.Path):
		return outbound.Refusal(fmt.Sprintf("%q: %v", failed.Path, failed.Err))
	default:
		return err
	}
}
