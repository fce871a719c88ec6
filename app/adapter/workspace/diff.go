package workspace

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"millrace/app/adapter/secret"
	"millrace/app/core/value"
)

const (
	maxCompared = 64 << 20
	maxDiff     = 1 << 20
)

// Report is a workspace as pages show it.
type Report struct {
	Sealed bool     `json:"sealed,omitempty"`
	Clones []Cloned `json:"clones,omitempty"`
	// Diff is what has changed since each clone, and since an agent was first let write. Note says what it leaves out.
	Diff string `json:"diff,omitempty"`
	Note string `json:"note,omitempty"`
}

// Cloned is a clone in a report.
type Cloned struct {
	Path   string `json:"path"`
	Repo   string `json:"repo"`
	Ref    string `json:"ref"`
	Commit string `json:"commit"`
}

// Watch notes the workspace as it is, unless that has been done, so that changes outside any clone show in the diff too.
// If it can't, reports say so.
func (w *Workspace) Watch(ctx context.Context) {
	if _, err := os.Stat(w.private("unwatched")); err == nil || w.inPlace || w.isWatched() {
		return
	}
	if err := w.watch(ctx); err != nil && ctx.Err() == nil {
		_ = os.WriteFile(w.private("unwatched"), []byte(err.Error()), 0o600) // A disk that refuses this fails the step soon enough.
	}
}

func (w *Workspace) isWatched() bool {
	_, err := os.Stat(filepath.Join(w.repository(".").dir, recordName))
	return err == nil
}

func (w *Workspace) watch(ctx context.Context) error {
	unlock, err := w.lock(ctx, transfers)
	if err != nil {
		return err
	}
	defer unlock()
	if w.isWatched() {
		return nil
	}
	r := w.repository(".")
	if err := r.create(ctx); err != nil {
		return err
	}
	if _, err = w.snapshot(ctx, r, maxCompared); err == nil {
		r.Commit, err = r.git(ctx, "rev-parse", "refs/millrace/snapshot")
	}
	if err == nil {
		_, err = r.git(ctx, "read-tree", r.Commit)
	}
	if err != nil {
		return err
	}
	return r.save()
}

// Report is masked and bounded. It is stored before the next is made, so that an older never replaces a newer.
func (w *Workspace) Report(ctx context.Context, masker *secret.Masker, store func(Report) error) error {
	unlock, err := w.lock(ctx, snapshots)
	if err != nil {
		return err
	}
	defer unlock()
	all, err := w.repositories()
	if err != nil {
		return err
	}
	slices.SortFunc(all, func(a, b *repository) int { return cmp.Compare(a.Path, b.Path) })
	report, diff := Report{Sealed: w.Sealed()}, &diffWriter{masker: masker}
	var notes []string
	for _, r := range all {
		if r.Repo != "" {
			report.Clones = append(report.Clones, Cloned{r.Path, r.Repo, r.Ref, r.Commit})
		}
		tree, err := w.snapshot(ctx, r, maxCompared)
		if prefix := strings.TrimPrefix(r.Path+"/", "./"); err == nil && tree != r.Commit+"^{tree}" {
			err = r.pipe(ctx, nil, diff, "diff-tree", "-r", "-p", "-M", "--src-prefix=a/"+prefix, "--dst-prefix=b/"+prefix, r.Commit, tree)
		}
		if err != nil {
			notes = append(notes, fmt.Sprintf("The changes in %q are left out: %v.", r.Path, err))
		}
		for _, folder := range r.nested {
			if !slices.ContainsFunc(all, func(other *repository) bool { return other.Path == folder }) {
				notes = append(notes, fmt.Sprintf("%q has a .git of its own, so it is left out here and in a push.", folder))
			}
		}
	}
	if cause, err := os.ReadFile(w.private("unwatched")); err == nil {
		notes = append(notes, fmt.Sprintf("Changes outside the clones are left out: %s.", cause))
	}
	if diff.isCut {
		notes = append(notes, fmt.Sprintf("Only the first %d MiB of the changes is shown.", maxDiff>>20))
	}
	report.Diff, report.Note = diff.String(), value.Shorten(masker.Message(strings.Join(notes, "\n")), 4000)
	return store(report)
}

// diffWriter keeps the start of a diff.
type diffWriter struct {
	masker *secret.Masker
	text   []byte
	isCut  bool
}

func (d *diffWriter) Write(data []byte) (int, error) {
	room := maxDiff - len(d.text)
	d.text, d.isCut = append(d.text, data[:min(len(data), room)]...), d.isCut || len(data) > room
	return len(data), nil
}

// Git quotes the start of an earlier line after a hunk's numbers, cut wherever it reaches 80 bytes.
var hunkContext = regexp.MustCompile(`(?m)^(@@ [^@\n]* @@).*`)

// String ends at a whole line, so that no half of a secret is left at the cut.
func (d *diffWriter) String() string {
	text := hunkContext.ReplaceAllString(string(d.text), "$1")
	return value.Printable(d.masker.Text(text[:strings.LastIndexByte(text, '\n')+1]))
}
