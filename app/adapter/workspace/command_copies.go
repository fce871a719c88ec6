package workspace

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"millrace/app/adapter/outbound"
	"millrace/app/core/file"
)

const (
	// copiesMountPoint is where a sandbox shows the copies of the files that its command was given.
	copiesMountPoint = "/files"
	// MaxCommandFiles is how many files one command may be given, and how many may be kept of those that it leaves.
	MaxCommandFiles = 1000
)

// Copies holds the read-only copies of the stored files that one command is given. They lie beside the workspace's
// files, so no pattern, diff or push finds them. Each has a folder to itself, so that two can have the same name.
type Copies struct {
	workspace *Workspace
	folder    string
	// files lists the files in the order in which they were added, and paths has the path of each below folder.
	files []file.File
	paths map[file.File]string
}

// NewCopies returns an empty set of copies. The caller must call Remove once the command has ended.
func (w *Workspace) NewCopies() *Copies {
	return &Copies{workspace: w, folder: w.path(copiesFolder, rand.Text()), paths: map[file.File]string{}}
}

// Add returns the path at which the command will find a file, once Write has been called.
func (c *Copies) Add(f file.File) string {
	if c.paths[f] == "" {
		c.files = append(c.files, f)
		c.paths[f] = filepath.Join(strconv.Itoa(len(c.files)), f.Name)
	}
	if c.workspace.isSandboxed() {
		return filepath.Join(copiesMountPoint, c.paths[f])
	}
	return filepath.Join(c.folder, c.paths[f])
}

// OpenFunc returns the bytes of a stored file.
type OpenFunc func(context.Context, file.File) (io.Reader, error)

// Write makes the copies of the files that have been added.
func (c *Copies) Write(ctx context.Context, open OpenFunc) error {
	if err := c.checkLimits(); err != nil {
		return err
	}
	for _, f := range c.files {
		content, err := open(ctx, f)
		if err != nil {
			return err
		}
		if err := c.writeCopy(filepath.Join(c.folder, c.paths[f]), content); err != nil {
			return explainFileError(err)
		}
	}
	return nil
}

func (c *Copies) checkLimits() error {
	if len(c.files) > MaxCommandFiles {
		return outbound.Refusal(fmt.Sprintf(
			"the command is given %d files, and the limit is %d; take them in turns, with foreach", len(c.files), MaxCommandFiles))
	}
	var total int64
	for _, f := range c.files {
		total += f.Size
	}
	if limit := c.workspace.host.Limits.forSupervisor().DiskBytes; c.workspace.isSandboxed() && total > limit {
		return outbound.Refusal(fmt.Sprintf("the files that the command is given are over the sandbox's limit of %d MiB of disk. "+
			"Give it fewer, or ask the operator to raise MILLRACE_SANDBOX_DISK", limit>>20))
	}
	return nil
}

func (c *Copies) writeCopy(name string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	copied, err := os.Create(name)
	if err != nil {
		return err
	}
	defer copied.Close()
	if _, err := io.Copy(copied, content); err != nil {
		return err
	}

	// A sandbox mounts the folder read-only, so there the mode can be an ordinary one, which cp passes on to its copy.
	mode := os.FileMode(0o444)
	if c.workspace.isSandboxed() {
		mode = 0o644
	}
	// The command may run as another user, whom the server's umask must not keep out.
	return errors.Join(copied.Chmod(mode), os.Chmod(filepath.Dir(name), 0o755), os.Chmod(c.folder, 0o755), copied.Close())
}

// Remove deletes the copies.
func (c *Copies) Remove() {
	if len(c.files) > 0 {
		_ = os.RemoveAll(c.folder) // What is left goes with the workspace.
	}
}

// mountArgs has a sandbox show the copies. The receiver may be nil.
func (c *Copies) mountArgs() []string {
	if c == nil || len(c.files) == 0 {
		return nil
	}
	return []string{"--ro-bind", c.folder, copiesMountPoint}
}
