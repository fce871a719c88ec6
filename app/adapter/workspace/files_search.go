package workspace

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"millrace/app/adapter/secret"
	"millrace/app/core/value"
)

const (
	maxListed  = 1000
	maxMatches = 200
)

// skippedFolders are listed, but a walk enters one only if it starts there.
var skippedFolders = []string{".git", "node_modules", ".venv", "__pycache__"}

// List returns the paths under a folder, one to a line.
func (w *Workspace) List(ctx context.Context, folder string) (string, error) {
	var names []string
	complete, err := w.walk(ctx, folder, func(name string, entry fs.DirEntry) bool {
		if entry.IsDir() {
			name += "/"
		}
		names = append(names, name)
		return len(names) < maxListed
	})
	if err != nil {
		return "", err
	}
	return formatResults(names, complete, "The folder is empty."), nil
}

// Search returns the lines under a folder that match a pattern, as path:number:text.
// It masks each file before it searches, or patterns could spell out a secret.
func (w *Workspace) Search(ctx context.Context, folder string, pattern *regexp.Regexp, masker *secret.Masker) (string, error) {
	var matches []string
	complete, err := w.walk(ctx, folder, func(name string, entry fs.DirEntry) bool {
		if !entry.Type().IsRegular() {
			return true
		}
		content, err := w.Read(name)
		if err != nil || content == "" {
			return true // A file that is not text has no lines to match.
		}
		for i, line := range strings.Split(masker.Text(content), "\n") {
			if len(matches) < maxMatches && pattern.MatchString(line) {
				matches = append(matches, fmt.Sprintf("%s:%d:%s", name, i+1, value.Shorten(line, 2000)))
			}
		}
		return len(matches) < maxMatches
	})
	if err != nil {
		return "", err
	}
	return formatResults(matches, complete, "Nothing matches."), nil
}

func formatResults(lines []string, complete bool, ifEmpty string) string {
	if !complete {
		lines = append(lines, "[There may be more. Look in one folder at a time.]")
	}
	return cmp.Or(strings.Join(lines, "\n"), ifEmpty)
}

// walk calls visit for each entry under a folder, or for a single file, until visit returns false.
// It reports whether it got to the end.
func (w *Workspace) walk(ctx context.Context, start string, visit func(name string, entry fs.DirEntry) bool) (bool, error) {
	start, err := cleanPath(start)
	if err != nil {
		return false, err
	}
	complete := true
	err = fs.WalkDir(w.root.FS(), start, func(name string, entry fs.DirEntry, readErr error) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		switch {
		case name == start && (readErr != nil || entry.IsDir()):
			return readErr
		case readErr != nil:
			return nil //nolint:nilerr // A folder that can't be read is passed over.
		case !visit(name, entry):
			complete = false
			return fs.SkipAll
		case entry.IsDir() && slices.Contains(skippedFolders, entry.Name()):
			return fs.SkipDir
		default:
			return nil
		}
	})
	if err != nil {
		return false, explainFileError(err)
	}
	return complete, nil
}
