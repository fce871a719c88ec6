package workspace

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"

	"millrace/app/adapter/outbound"
	"millrace/app/core/workflow"
)

// InPlace is the runner that works like the host runner, but in the user's own folder and environment.
const InPlace = "in place"

// Host manages the workspaces in this server's data folder. Call Prepare before any other method.
type Host struct {
	// DataDir holds the workspaces, and is hidden from commands.
	DataDir       string
	AllowCommands bool
	// Runners lists the runners that are allowed. The first is the default.
	Runners []string
	Limits  Limits
	Client  *outbound.Client
	// ClosedPorts can't be reached through the sandbox's proxy, even where Client would allow it.
	ClosedPorts []int
	// InPlace, if set, is the user's own folder. It is the workspace of each run that names no runner.
	InPlace string
	// Echo, if set, gets the output of every command.
	Echo io.Writer

	// ID is set by Prepare. It stays the same when the server restarts, because the workspaces do.
	ID string

	// prepareErr says why the data folder can't hold workspaces, if it can't.
	prepareErr error
	mu         sync.Mutex
	open       map[uuid.UUID]*sharedState
}

// path returns a path under the folder that holds the workspaces.
func (h *Host) path(names ...string) string {
	return filepath.Join(append([]string{h.DataDir, "workspaces"}, names...)...)
}

// Prepare creates the folder for workspaces and sets ID. If that fails, Make reports the error later,
// so that a server which can't write to its data folder still runs whatever needs no workspace.
func (h *Host) Prepare() {
	h.open = map[uuid.UUID]*sharedState{}
	h.ID = strings.ToLower(rand.Text()[:12])
	h.prepareErr = h.prepareFolder()
}

// prepareFolder stores h.ID in the data folder or, if that has an id already, replaces h.ID with it.
func (h *Host) prepareFolder() error {
	dataDir, err := filepath.Abs(h.DataDir)
	if err != nil {
		return err
	}
	h.DataDir = dataDir
	if err := os.MkdirAll(h.path(), 0o700); err != nil {
		return err
	}
	// The id is the target of a link, which is created atomically, so two servers that share the folder agree.
	err = os.Symlink(h.ID, h.path("id"))
	if errors.Is(err, fs.ErrExist) {
		h.ID, err = os.Readlink(h.path("id"))
	}
	return err
}

// Runner returns the runner that a workflow names or, if it names none, the default.
func (h *Host) Runner(named string) string {
	switch {
	case named != "":
		return named
	case h.InPlace != "":
		return InPlace
	case len(h.Runners) > 0:
		return h.Runners[0]
	default:
		return workflow.Sandbox
	}
}

// CheckRunner returns an error unless commands may run under a runner.
func (h *Host) CheckRunner(runner string) error {
	if !h.AllowCommands {
		return outbound.Refusal("commands are off on this server. The operator turns them on with MILLRACE_ALLOW_COMMANDS=true")
	}
	if runner == InPlace || runner == h.Runner("") || slices.Contains(h.Runners, runner) {
		return nil
	}
	return outbound.Refusal(fmt.Sprintf(
		"the runner %s is not allowed on this server. The operator allows it by adding it to MILLRACE_RUNNERS", runner))
}

// Make creates a workspace's folders, unless they exist.
func (h *Host) Make(id uuid.UUID) error {
	if h.prepareErr != nil {
		return fmt.Errorf("the server has no folder for workspaces (%w). "+
			"Set MILLRACE_DATA_DIR to one that it may write to, and restart it", h.prepareErr)
	}
	for _, name := range []string{workFolder, homeFolder, tmpFolder, gitFolder} {
		if err := os.MkdirAll(h.path(id.String(), name), 0o755); err != nil {
			return explainFileError(err)
		}
	}
	return nil
}

// Remove deletes a workspace, and reports whether it did. It leaves one that a job has open.
func (h *Host) Remove(id uuid.UUID) (bool, error) {
	if h.isOpen(id) {
		return false, nil
	}
	folder := h.path(id.String())
	if os.Geteuid() != 0 {
		makeFoldersWritable(folder)
	}
	if err := os.RemoveAll(folder); err != nil {
		return false, err
	}
	return true, nil
}

func (h *Host) isOpen(id uuid.UUID) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.open[id] != nil
}

// makeFoldersWritable lets the read-only folders that some tools leave be emptied.
// It ignores errors, because the removal that follows reports what is left.
func makeFoldersWritable(top string) {
	_ = filepath.WalkDir(top, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
}
