package main

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"millrace/app/adapter/filestore"
	"millrace/app/core/file"
	"millrace/app/core/problem"
	"millrace/app/service/history"
)

// keepFiles copies the files in a local run's result and outputs to a folder, since its database goes when the command
// ends. It leaves out those that the run was given.
func keepFiles(ctx context.Context, store filestore.Files, r *history.Run, folder string) error {
	inputs, _ := r.Inputs.Value() // These three were written by Encode.
	result, _ := r.Result.Value()
	outputs, _ := r.Outputs().Value()
	given := file.Within(inputs)
	for _, f := range file.Within([]any{result, outputs}) {
		if slices.Contains(given, f) {
			continue
		}
		content, err := store.Open(ctx, f)
		if problem.Is(err, problem.Invalid) { // The value only looks like a file.
			continue
		}
		if err != nil {
			return err
		}
		path, err := writeNewFile(folder, f, content)
		if err != nil {
			return fmt.Errorf("save the run's file %q: %w", f.Name, err)
		}
		fmt.Fprintln(os.Stderr, printable("Saved "+path))
	}
	return nil
}

// writeNewFile replaces nothing: if another file has the name, this one gets a number.
func writeNewFile(folder string, f file.File, content io.Reader) (path string, err error) {
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return "", err
	}
	extension := filepath.Ext(f.Name)
	path = filepath.Join(folder, f.Name)
	for number := 2; ; number++ {
		out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			return path, fill(out, content)
		}
		if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
		if holds(path, f) {
			return path, nil
		}
		path = filepath.Join(folder, fmt.Sprintf("%s-%d%s", strings.TrimSuffix(f.Name, extension), number, extension))
	}
}

// fill writes and closes a new file. It leaves none behind that is not whole.
func fill(out *os.File, content io.Reader) error {
	_, err := io.Copy(out, content)
	if err := errors.Join(err, out.Close()); err != nil {
		return errors.Join(err, os.Remove(out.Name()))
	}
	return nil
}

// holds reports whether the file at a path has the bytes of f.
func holds(path string, f file.File) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() != f.Size {
		return false
	}
	existing, err := os.Open(path)
	if err != nil {
		return false
	}
	defer existing.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, existing)
	return err == nil && hex.EncodeToString(hash.Sum(nil)) == f.SHA256
}
