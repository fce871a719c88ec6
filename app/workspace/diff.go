package workspace

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"millrace/app/secret"
	"millrace/app/value"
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
func (w *Workspace) Watch(ctx context.Context) error {
	unlock, err := w.lock()
	if err != nil {
		return err
	}
	defer unlock()
	all, err := w.repositories()
	if err != nil || w.inPlace || slices.ContainsFunc(all, func(r *repository) bool { return r.Path == "." }) {
		return err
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

// Report is masked and bounded.
func (w *Workspace) Report(ctx context.Context, masker *secret.Masker) (report Report, _ error) {
	unlock, err := w.lock()
	if err != nil {
		return report, err
	}
	defer unlock()
	all, err := w.repositories()
	slices.SortFunc(all, func(a, b *repository) int { return cmp.Compare(a.Path, b.Path) })
	diff := &diffWriter{masker: masker}
	for _, r := range all {
		if r.Repo != "" {
			report.Clones = append(report.Clones, Cloned{r.Path, r.Repo, r.Ref, r.Commit})
		}
		tree, err := w.snapshot(ctx, r, maxCompared)
		if prefix := strings.TrimPrefix(r.Path+"/", "./"); err == nil && tree != r.Commit+"^{tree}" {
			err = r.pipe(ctx, nil, diff, "diff-tree", "-r", "-p", "-M", "--src-prefix=a/"+prefix, "--dst-prefix=b/"+prefix, r.Commit, tree)
		}
		if err != nil {
			report.Note = masker.Message(fmt.Sprintf("The changes in %q are left out: %v.", r.Path, err))
		}
	}
	if report.Sealed, report.Diff = w.Sealed(), diff.String(); diff.isCut {
		report.Note = fmt.Sprintf("Only the first %d MiB of the changes is shown.", maxDiff>>20)
	}
	return report, err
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

// String ends at a whole line, so that no half of a secret is left at the cut.
func (d *diffWriter) String() string {
	text := string(d.text)
	return value.Printable(d.masker.Text(text[:strings.LastIndexByte(text, '\n')+1]))
}
