package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"millrace/app/adapter/outbound"
	"millrace/app/core/value"
)

// DiskFullMessage is the message for a full disk, with its remedy.
const DiskFullMessage = "the disk that holds the workspaces is full. Free some room, or move MILLRACE_DATA_DIR to a larger one"

// cleanPath returns a path relative to the workspace's files, which is "." for an empty one. It also accepts a path
// as a sandbox shows it. It refuses one whose text leaves the workspace; os.Root refuses one that leaves by a link.
func cleanPath(name string) (string, error) {
	if inside, ok := strings.CutPrefix(name+"/", mountPoint+"/"); ok {
		name = inside
	}
	name = path.Clean(name)
	if !filepath.IsLocal(name) || strings.ContainsRune(name, 0) {
		return "", outbound.Refusal(fmt.Sprintf(
			"%q is outside the workspace; give a path inside it, such as app/src", value.Shorten(name, 200)))
	}
	return name, nil
}

// hasSymlink reports whether any part of a clean path is a symbolic link.
func (w *Workspace) hasSymlink(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if info, err := w.root.Lstat(name); err == nil && isSymlink(info) {
			return true
		}
	}
	return false
}

func isSymlink(info fs.FileInfo) bool { return info.Mode()&fs.ModeSymlink != 0 }

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// explainFileError rewords a file's error for someone who can't see the server's folders.
// It returns nil, and any error that it doesn't know, as they are.
func explainFileError(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return errors.New(DiskFullMessage)
	}
	pathErr, ok := errors.AsType[*fs.PathError](err)
	switch {
	case !ok:
		return err
	case strings.Contains(pathErr.Err.Error(), "escapes"): // os.Root exports no error for this.
		return outbound.Refusal(fmt.Sprintf("%q leads out of the workspace, by a symbolic link", pathErr.Path))
	case !filepath.IsAbs(pathErr.Path):
		return outbound.Refusal(fmt.Sprintf("%q: %v", pathErr.Path, pathErr.Err))
	default:
		return err
	}
}
