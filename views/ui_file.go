package views

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"slices"

	"github.com/a-h/templ"
	"github.com/dustin/go-humanize"

	"millrace/app/core/file"
)

const (
	// maxPreviewBytes is the size of the largest image that a page loads without being asked.
	maxPreviewBytes = 20 << 20
	// maxListedFiles bounds the files that are shown under a message.
	maxListedFiles = 50
)

// shownFile is a file as a page shows it.
type shownFile struct {
	file.File
	isStored bool
	// isNamedOnly is set if the viewer can't download it.
	isNamedOnly bool
}

type storedFilesKey struct{}

// lookingUp renders its children after one query for the files among them.
func lookingUp(files []file.File) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		children := templ.GetChildren(ctx)
		ctx = templ.ClearChildren(ctx)
		if len(files) == 0 {
			return children.Render(ctx, w)
		}
		ids := make([]string, len(files))
		for i, f := range files {
			ids[i] = f.ID
		}
		viewer, _ := ctx.Value(viewerKey{}).(Viewer)
		stored, err := viewer.StoredFiles(ctx, ids)
		if err != nil {
			return fmt.Errorf("show files: %w", err)
		}
		return children.Render(context.WithValue(ctx, storedFilesKey{}, stored), w)
	})
}

// lookedUp returns one of the files that were given to the enclosing lookingUp.
func lookedUp(ctx context.Context, f file.File) shownFile {
	stored, _ := ctx.Value(storedFilesKey{}).([]string)
	viewer, _ := ctx.Value(viewerKey{}).(Viewer)
	return shownFile{File: f, isStored: slices.Contains(stored, f.ID), isNamedOnly: viewer.NamesFilesOnly}
}

func (f shownFile) url() string { return "/files/" + f.ID + "?name=" + url.QueryEscape(f.Name) }

func (f shownFile) size() string { return humanize.Bytes(uint64(max(f.Size, 0))) }

func (f shownFile) hasPreview() bool { return f.isStored && f.IsImage() && f.Size <= maxPreviewBytes }

// withFileNames returns a text with the name of each file in place of its JSON.
func withFileNames(text string) string {
	named, _ := file.NamedIn(text)
	return named
}

// filesNamedIn lists the files whose JSON stands in a text.
func filesNamedIn(text string) []file.File {
	_, files := file.NamedIn(text)
	return files
}
