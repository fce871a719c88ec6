package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"millrace/app/adapter/secret"
	"millrace/app/core/value"
)

const (
	maxFile    = 8 << 20
	maxListed  = 1000
	maxMatches = 200
)

// A walk lists these, and goes into one only if it starts there.
var bulky = []string{".git", "node_modules", ".venv", "__pycache__"}

// open never waits, as it would on a pipe that a command has left in a file's place.
func (w *Workspace) open(name string, flags int) (*os.File, fs.FileInfo, error) {
	file, err := w.root.OpenFile(name, flags|syscall.O_NONBLOCK, 0o644)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		file.Close()
		return nil, nil, cmp.Or(err, error(&fs.PathError{Path: name, Err: errors.New("is not a plain file")}))
	}
	return file, info, nil
}

// Read returns a text file.
func (w *Workspace) Read(name string) (string, error) {
	name, err := local(name)
	if err != nil {
		return "", err
	}
	file, _, err := w.open(name, os.O_RDONLY)
	if err != nil {
		return "", explain(err)
	}
	defer file.Close()
	switch data, err := io.ReadAll(io.LimitReader(file, maxFile+1)); {
	case len(data) > maxFile:
		return "", fmt.Errorf("%q is larger than the limit of %d MiB", name, maxFile>>20)
	case bytes.IndexByte(data, 0) >= 0 || !utf8.Valid(data):
		return "", fmt.Errorf("%q is not text in UTF-8", name)
	default:
		return string(data), explain(err)
	}
}

// Write makes or replaces a file, and the folders above it. What is under .git could run later, so that is refused.
func (w *Workspace) Write(name, content string) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	return w.write(name, content)
}

func (w *Workspace) write(name, content string) error {
	name, err := local(name)
	if err != nil {
		return err
	}
	if slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git") || !w.unlinked(name) {
		return fmt.Errorf("%q is in a .git folder or behind a symbolic link, where nothing may be written", name)
	}
	if err := w.makeFolders(path.Dir(name)); err != nil {
		return explain(err)
	}
	file, _, err := w.open(name, os.O_WRONLY|os.O_CREATE)
	if err != nil {
		return explain(err)
	}
	if _, err = file.WriteString(content); w.owner() != 0 {
		err = cmp.Or(err, file.Chown(nobody, nobody))
	}
	return explain(cmp.Or(err, file.Truncate(int64(len(content))), file.Sync(), file.Close()))
}

func (w *Workspace) makeFolders(name string) error {
	if _, err := w.root.Stat(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	err := cmp.Or(w.makeFolders(path.Dir(name)), w.root.MkdirAll(name, 0o755))
	if err == nil && w.owner() != 0 {
		err = w.root.Lchown(name, nobody, nobody)
	}
	return err
}

// Edit replaces the one place where a file has a text. A model's bare line breaks also match those of Windows.
func (w *Workspace) Edit(name, old, replacement string) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	content, err := w.Read(name)
	if err != nil {
		return err
	}
	if strings.Count(content, "\r\n") == strings.Count(content, "\n") && strings.Contains(content, "\n") {
		windows := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
		old, replacement = windows.Replace(old), windows.Replace(replacement)
	}
	if count := strings.Count(content, old); count != 1 || old == "" {
		return fmt.Errorf("the old text must be in the file exactly once, and is there %d times; read the file, and quote more of it", count)
	}
	return w.write(name, strings.Replace(content, old, replacement, 1))
}

// walk visits what is under a path until visit has had enough, and reports whether it got to the end.
func (w *Workspace) walk(ctx context.Context, from string, visit func(name string, entry fs.DirEntry) (more bool)) (all bool, _ error) {
	from, err := local(from)
	if err != nil {
		return false, err
	}
	all = true
	err = fs.WalkDir(w.root.FS(), from, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case ctx.Err() != nil || err != nil && name == from:
			return cmp.Or(ctx.Err(), err)
		case err != nil || name == from && entry.IsDir(): // A folder that can't be read is passed over.
		case !visit(name, entry):
			all = false
			return fs.SkipAll
		case entry.IsDir() && slices.Contains(bulky, entry.Name()):
			return fs.SkipDir
		}
		return nil //nolint:nilerr // As said above.
	})
	return all, explain(err)
}

// List names what is under a folder, one to a line.
func (w *Workspace) List(ctx context.Context, folder string) (string, error) {
	var names []string
	all, err := w.walk(ctx, folder, func(name string, entry fs.DirEntry) bool {
		if entry.IsDir() {
			name += "/"
		}
		names = append(names, name)
		return len(names) < maxListed
	})
	return lines(names, all, "The folder is empty."), err
}

// Search gives the lines that match, as path:number:text. It masks first, or a pattern could spell out a secret.
func (w *Workspace) Search(ctx context.Context, folder string, pattern *regexp.Regexp, masker *secret.Masker) (string, error) {
	var found []string
	all, err := w.walk(ctx, folder, func(name string, entry fs.DirEntry) bool {
		if !entry.Type().IsRegular() {
			return true
		}
		content, _ := w.Read(name) // What is no text has no lines.
		for i, line := range strings.Split(masker.Text(content), "\n") {
			if len(found) < maxMatches && content != "" && pattern.MatchString(line) {
				found = append(found, fmt.Sprintf("%s:%d:%s", name, i+1, value.Shorten(line, 2000)))
			}
		}
		return len(found) < maxMatches
	})
	return lines(found, all, "Nothing matches."), err
}

func lines(found []string, all bool, none string) string {
	if !all {
		found = append(found, "[There may be more. Look in one folder at a time.]")
	}
	return cmp.Or(strings.Join(found, "\n"), none)
}
