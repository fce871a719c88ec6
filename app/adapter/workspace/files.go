package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"
)

const maxFileBytes = 8 << 20

// openRegular opens a file, and refuses anything but a regular one. It doesn't block,
// as it otherwise would on a pipe that a command has left in a file's place.
func (w *Workspace) openRegular(name string, flags int) (*os.File, fs.FileInfo, error) {
	file, err := w.root.OpenFile(name, flags|syscall.O_NONBLOCK, 0o644)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	if !info.Mode().IsRegular() {
		file.Close()
		return nil, nil, &fs.PathError{Path: name, Err: errors.New("is not a plain file")}
	}
	return file, info, nil
}

// Read returns the content of a text file.
func (w *Workspace) Read(name string) (string, error) {
	name, err := cleanPath(name)
	if err != nil {
		return "", err
	}
	file, _, err := w.openRegular(name, os.O_RDONLY)
	if err != nil {
		return "", explainFileError(err)
	}
	defer file.Close()

	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return "", explainFileError(err)
	}
	if len(data) > maxFileBytes {
		return "", fmt.Errorf("%q is larger than the limit of %d MiB", name, maxFileBytes>>20)
	}
	if bytes.IndexByte(data, 0) >= 0 || !utf8.Valid(data) {
		return "", fmt.Errorf("%q is not text in UTF-8", name)
	}
	return string(data), nil
}

// Write creates or replaces a file, and creates the folders above it.
// It refuses a path under .git, because Git might later run what is written there.
func (w *Workspace) Write(name, content string) error {
	w.shared.writeMu.Lock()
	defer w.shared.writeMu.Unlock()
	return w.writeLocked(name, content)
}

// Edit replaces the one occurrence of a text in a file. In a file with Windows line breaks,
// a bare line break in either text counts as a Windows one.
func (w *Workspace) Edit(name, oldText, newText string) error {
	w.shared.writeMu.Lock()
	defer w.shared.writeMu.Unlock()
	content, err := w.Read(name)
	if err != nil {
		return err
	}
	if usesCRLF(content) {
		oldText = toCRLF.Replace(oldText)
		newText = toCRLF.Replace(newText)
	}
	if count := strings.Count(content, oldText); count != 1 || oldText == "" {
		return fmt.Errorf(
			"the old text must be in the file exactly once, and is there %d times; read the file, and quote more of it", count)
	}
	return w.writeLocked(name, strings.Replace(content, oldText, newText, 1))
}

var toCRLF = strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")

// usesCRLF reports whether a text has line breaks, and all of them are Windows ones.
func usesCRLF(text string) bool {
	breaks := strings.Count(text, "\n")
	return breaks > 0 && strings.Count(text, "\r\n") == breaks
}

// writeLocked is Write for a caller that holds writeMu.
func (w *Workspace) writeLocked(name, content string) error {
	name, err := cleanPath(name)
	if err != nil {
		return err
	}
	inGitFolder := slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git")
	if inGitFolder || w.hasSymlink(name) {
		return fmt.Errorf("%q is in a .git folder or behind a symbolic link, where nothing may be written", name)
	}
	if err := w.makeFolders(path.Dir(name)); err != nil {
		return explainFileError(err)
	}
	return explainFileError(w.overwrite(name, content))
}

// overwrite writes a file's content from its start, and only then cuts off the rest of the old content.
func (w *Workspace) overwrite(name, content string) error {
	file, _, err := w.openRegular(name, os.O_WRONLY|os.O_CREATE)
	if err != nil {
		return err
	}
	defer file.Close()
	if w.runsAsNobody() {
		if err := file.Chown(nobody, nobody); err != nil {
			return err
		}
	}
	if _, err := file.WriteString(content); err != nil {
		return err
	}
	if err := file.Truncate(int64(len(content))); err != nil {
		return err
	}
	return file.Sync()
}

// makeFolders creates a folder and those above it, each owned by the user that commands run as.
func (w *Workspace) makeFolders(name string) error {
	if _, err := w.root.Stat(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := w.makeFolders(path.Dir(name)); err != nil {
		return err
	}
	if err := w.root.MkdirAll(name, 0o755); err != nil {
		return err
	}
	if w.runsAsNobody() {
		return w.root.Lchown(name, nobody, nobody)
	}
	return nil
}
