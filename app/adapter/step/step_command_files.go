package step

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"millrace/app/adapter/outbound"
	"millrace/app/adapter/workspace"
	"millrace/app/core/field"
	"millrace/app/core/file"
	"millrace/app/core/value"
)

// pathsOf returns the paths of the copies of a file, or of a list of files. For any other value it returns nil.
func pathsOf(v any, copies *workspace.Copies) []string {
	files, _ := file.ListFrom(v) // A value that holds something else has no files.
	var paths []string
	for _, f := range files {
		paths = append(paths, copies.Add(f))
	}
	return paths
}

// withPaths replaces a file, also one in a list, by the path of its copy.
func withPaths(v any, copies *workspace.Copies) any {
	if f, isFile := file.From(v); isFile {
		return copies.Add(f)
	}
	if paths := pathsOf(v, copies); paths != nil {
		return value.List(paths)
	}
	items, isList := v.([]any)
	if !isList {
		return v
	}
	replaced := make([]any, len(items))
	for i, item := range items {
		replaced[i] = withPaths(item, copies)
	}
	return replaced
}

func (x *execution) openFile(ctx context.Context, f file.File) (io.Reader, error) {
	reader, err := x.Files.Open(ctx, f)
	if err != nil {
		return nil, err
	}
	return reader, nil
}

// openStdin returns what a command reads, or nil if it is given nothing.
func (x *execution) openStdin(ctx context.Context, v any) (io.Reader, error) {
	if v == nil {
		return nil, nil
	}
	if f, isFile := file.From(v); isFile {
		return x.openFile(ctx, f)
	}
	return strings.NewReader(value.Text(v)), nil
}

// filePatterns renders the field "files", in which a placeholder may give a list of patterns.
func (x *execution) filePatterns() ([]string, error) {
	rendered, err := x.value("files")
	if err != nil {
		return nil, err
	}
	entries, isList := rendered.([]any)
	if !isList {
		entries = []any{rendered}
	}
	var patterns []string
	for _, entry := range entries {
		if _, isObject := entry.(*value.Object); isObject {
			return nil, x.fieldError("files", errors.New("must list the paths of files that the command writes, not objects. "+
				"To give it a file, put the placeholder in the command line"))
		}
		patterns = append(patterns, field.Texts(entry)...)
	}
	return slices.DeleteFunc(patterns, func(pattern string) bool { return pattern == "" }), nil
}

// keepFiles stores the files that match the patterns, and puts their values in a command's output.
// With mustExist, it is an error if a path without wildcards names no file.
func (x *execution) keepFiles(ctx context.Context, output *value.Object, dir string, patterns []string, mustExist bool) error {
	names, err := x.matchFiles(ctx, dir, patterns, mustExist)
	if err != nil {
		return err
	}
	if err := x.learnRunSecrets(); err != nil {
		return err
	}
	// What the command has printed as a sensitive value, it may have written to a file as well.
	replaceAll(output, x.Step.Sensitive, func(v any) any {
		x.learnSensitive(v, 1)
		return v
	})

	kept := []any{}
	for _, name := range names {
		masked, err := x.Workspace.Export(ctx, name, func(content io.Reader) error {
			saved, err := x.Files.Save(ctx, x.masker.Text(path.Base(name)), "", content)
			kept = append(kept, saved.Value())
			return err
		})
		if err != nil {
			return err
		}
		if masked {
			x.noteOnFiles("%q held a secret, which is masked in the stored file", name)
		}
	}
	output.Set("files", kept)
	return nil
}

// matchFiles returns the paths that the patterns match, each once, in the order of the patterns.
func (x *execution) matchFiles(ctx context.Context, dir string, patterns []string, mustExist bool) ([]string, error) {
	var names []string
	for _, pattern := range patterns {
		matches, err := x.Workspace.Match(ctx, dir, pattern)
		if err != nil {
			return nil, err
		}
		if len(matches) == 0 && mustExist && !workspace.HasWildcard(pattern) {
			return nil, outbound.Refusal(fmt.Sprintf(
				"the command left no file %q. Check the path; for the files in a folder, add /* or /**", pattern))
		}
		if len(matches) == 0 {
			x.noteOnFiles("%q matched no file", pattern)
		}

		for _, name := range matches {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		if len(names) > workspace.MaxCommandFiles {
			return nil, workspace.ErrTooManyFiles
		}
	}
	return names, nil
}

// noteOnFiles adds a warning to the attempt, which the run's page shows.
func (x *execution) noteOnFiles(format string, args ...any) {
	x.scope.Notes = append(x.scope.Notes, "command.files: "+fmt.Sprintf(format, args...))
}
