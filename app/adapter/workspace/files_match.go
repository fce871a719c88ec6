package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"millrace/app/adapter/outbound"
)

// HasWildcard reports whether a pattern is more than the path of one file.
func HasWildcard(pattern string) bool { return strings.ContainsAny(pattern, "*?[{") }

var escapeWildcards = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

// ErrTooManyFiles refuses patterns that match more than MaxCommandFiles.
var ErrTooManyFiles = outbound.Refusal(fmt.Sprintf(
	"more than %d files match; narrow the patterns, or have the command put the files in an archive", MaxCommandFiles))

// Match returns the sorted paths of the plain files that a pattern matches, seen from a folder of the workspace.
// As in a shell, a wildcard passes over names that begin with a dot. A pattern that is a file's very path,
// such as "scan [1].pdf", matches only that file.
func (w *Workspace) Match(ctx context.Context, dir, pattern string) ([]string, error) {
	dir, err := cleanPath(dir)
	if err != nil {
		return nil, err
	}
	if path.IsAbs(pattern) {
		dir = ""
	}
	literal, err := cleanPath(path.Join(dir, pattern))
	if err != nil {
		return nil, err
	}
	isFile, err := w.isPlainFile(literal)
	if err != nil {
		return nil, err
	}
	if isFile {
		return []string{literal}, nil
	}

	pattern, err = cleanPath(path.Join(escapeWildcards.Replace(dir), pattern))
	if err != nil {
		return nil, err
	}
	return w.glob(ctx, pattern)
}

func (w *Workspace) glob(ctx context.Context, pattern string) ([]string, error) {
	var names []string
	add := func(name string, _ fs.DirEntry) error {
		if isFile, err := w.isPlainFile(name); err != nil || !isFile {
			return err
		}
		if len(names) == MaxCommandFiles {
			return ErrTooManyFiles
		}
		names = append(names, name)
		return ctx.Err()
	}
	err := doublestar.GlobWalk(w.root.FS(), pattern, add, doublestar.WithNoFollow(), doublestar.WithNoHidden())
	if errors.Is(err, doublestar.ErrBadPattern) {
		return nil, outbound.Refusal(fmt.Sprintf("%q names no file, and as a pattern it has an unclosed bracket", pattern))
	}
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	return names, nil
}

// isPlainFile follows links. One that leads out of the workspace is an error.
func (w *Workspace) isPlainFile(name string) (bool, error) {
	info, err := w.root.Stat(name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG) {
		return false, nil
	}
	if err != nil {
		return false, explainFileError(err)
	}
	return info.Mode().IsRegular(), nil
}
