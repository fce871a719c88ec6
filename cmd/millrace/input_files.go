package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/alecthomas/kong"

	"millrace/app"
	"millrace/app/core/access"
	"millrace/app/core/file"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/upload"
)

// inputPaths maps the name of an input to the local file that was given for it.
type inputPaths map[string]string

// findInputPaths reads each @PATH that was given for an input of the type file. To any other input, @ is ordinary text.
func findInputPaths(declared workflow.Inputs, given *value.Object) (inputPaths, error) {
	paths := inputPaths{}
	var problems problem.List
	for _, in := range declared.Files() {
		if _, isStored := workflow.AsFile(given.Get(in.Name)); isStored || !given.Has(in.Name) {
			continue
		}
		path, err := readablePath(given.Text(in.Name))
		if err != nil {
			problems.Errorf(problem.Path{"inputs", in.Name}, "%v", err)
		}
		paths[in.Name] = path
	}
	return paths, problems.Err("No run was started, because its inputs are not valid.")
}

// readablePath returns the path in @PATH, if that is a file which can be stored. The error's text is for users.
func readablePath(text string) (string, error) {
	path, isPath := strings.CutPrefix(text, "@")
	if !isPath || path == "" {
		return "", fmt.Errorf("must be a file; write @ and its path, as in @%s", cmp.Or(path, "invoice.pdf"))
	}
	path = kong.ExpandPath(path) // A shell leaves a ~ after the @ as it is.
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", fmt.Errorf("can't be read: %w", err)
	case info.IsDir():
		return "", fmt.Errorf("must be a file, but %s is a folder", path)
	case info.Size() > file.MaxBytes:
		return "", fmt.Errorf("is larger than the limit of %d GiB; split %s", file.MaxBytes>>30, path)
	default:
		return path, nil
	}
}

// upload stores the files, and puts their values among the inputs.
func (paths inputPaths) upload(ctx context.Context, store upload.Saver, inputs *value.Object) error {
	for name, path := range paths {
		saved, err := uploadPath(ctx, store, path)
		if err != nil {
			return err
		}
		inputs.Set(name, saved.Value())
	}
	return nil
}

func uploadPath(ctx context.Context, store upload.Saver, path string) (file.File, error) {
	content, err := os.Open(path)
	if err != nil {
		return file.File{}, err
	}
	defer content.Close()
	return store.Save(ctx, filepath.Base(path), "", content)
}

// Save implements upload.Saver, on the server.
func (c *client) Save(ctx context.Context, name, contentType string, from io.Reader) (file.File, error) {
	var saved file.File
	err := c.call(ctx, http.MethodPost, "/files?name="+url.QueryEscape(name), contentType, from, &saved)
	return saved, err
}

// uploadCaseFiles stores each file of an evaluation's cases that lies, under its name, beside the evaluation's own file.
// The cases are saved again with its new id. One that isn't there is left alone, since its steps may be mocked.
func uploadCaseFiles(ctx context.Context, local *app.App, caller access.Caller, evaluation *resource.Resource) error {
	var oldAndNewIDs []string
	for _, f := range file.Within(evaluation.Spec) {
		path := filepath.Join(filepath.Dir(evaluation.Origin.File), f.Name)
		saved, err := uploadPath(ctx, local.Files.Of(caller.Tenant.ID), path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return fmt.Errorf("store %s for the evaluation %q: %w", path, evaluation.Name, err)
		}
		if saved.SHA256 != f.SHA256 {
			fmt.Fprintln(os.Stderr, printable("warning: "+path+" is not the file that a case describes: its sha256 differs"))
		} else if file.IsID(f.ID) {
			oldAndNewIDs = append(oldAndNewIDs, f.ID, saved.ID)
		}
	}
	if oldAndNewIDs == nil {
		return nil
	}
	spec, err := value.JSON(strings.NewReplacer(oldAndNewIDs...).Replace(string(value.Encode(evaluation.Spec)))).Object()
	if err != nil {
		return fmt.Errorf("give the cases their files: %w", err)
	}
	evaluation.Spec = spec
	_, err = local.Catalog.Save(ctx, caller, []*resource.Resource{evaluation})
	return err
}
