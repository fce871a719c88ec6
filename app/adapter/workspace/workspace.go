// Package workspace keeps the folders that runs work in, and runs commands and Git on them.
//
// What a command has written is never trusted. Millrace reaches a workspace's files only through
// an os.Root, so no link leads it out, and keeps all that it relies on beside them, out of a command's sight:
//
//	work/       the files
//	home/ tmp/  a command's own
//	git/        a Git folder for each clone
//	sealed      is there from the first command on
//	unwatched   is there if changes outside the clones can't be shown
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

	"millrace/app/adapter/outbound"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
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
	mu     sync.Mutex
	open   map[uuid.UUID]*shared
}

func (h *Host) folder(names ...string) string {
	return filepath.Join(append([]string{h.DataDir, "workspaces"}, names...)...)
}

// Prepare finds the ID. A server that can't write to its data folder still runs whatever needs no workspace.
func (h *Host) Prepare() {
	h.open, h.ID = map[uuid.UUID]*shared{}, strings.ToLower(rand.Text()[:12])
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
	inUse := h.open[id] != nil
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
