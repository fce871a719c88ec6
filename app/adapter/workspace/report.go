package workspace

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"millrace/app/adapter/secret"
	"millrace/app/core/value"
)

const (
	// maxComparedBytes is how much may have changed in a repository for a report to show it.
	maxComparedBytes = 64 << 20
	maxDiffBytes     = 1 << 20
)

// Report describes a workspace for the pages and the API.
type Report struct {
	Sealed bool     `json:"sealed,omitempty"`
	Clones []Cloned `json:"clones,omitempty"`
	// Diff shows what has changed in each clone since it was made, and elsewhere since Watch.
	Diff string `json:"diff,omitempty"`
	// Note says what Diff leaves out.
	Note string `json:"note,omitempty"`
}

// Cloned describes a clone in a report. The OpenAPI document has a schema by this name.
type Cloned struct {
	Path   string `json:"path"`
	Repo   string `json:"repo"`
	Ref    string `json:"ref"`
	Commit string `json:"commit"`
}

// Watch takes a baseline of the whole workspace, unless there is one, so that reports also show the changes
// outside the clones. If it fails, it doesn't try again, and reports say why those changes are missing.
func (w *Workspace) Watch(ctx context.Context) {
	if w.inPlace || exists(w.path(unwatchedFile)) || w.hasBaseline() {
		return
	}
	if err := w.takeBaseline(ctx); err != nil && ctx.Err() == nil {
		// A disk that refuses this will soon fail the step too.
		_ = os.WriteFile(w.path(unwatchedFile), []byte(err.Error()), 0o600)
	}
}

// hasBaseline reports whether the top folder has a repository, which is either a baseline or a clone.
func (w *Workspace) hasBaseline() bool { return exists(w.repositoryAt(".").recordPath()) }

func (w *Workspace) takeBaseline(ctx context.Context) error {
	unlock, err := w.lock(ctx, transferLock)
	if err != nil {
		return err
	}
	defer unlock()
	if w.hasBaseline() { // Another job has taken it meanwhile.
		return nil
	}

	r := w.repositoryAt(".")
	if err := r.create(ctx); err != nil {
		return err
	}
	if _, err := w.snapshot(ctx, r, maxComparedBytes); err != nil {
		return err
	}
	r.Commit, err = r.git(ctx, "rev-parse", snapshotRef)
	if err != nil {
		return err
	}
	if _, err := r.git(ctx, "read-tree", r.Commit); err != nil {
		return err
	}
	return r.save()
}

// Report builds a report, masked and bounded in size, and passes it to store.
// It holds a lock until store returns, so that an older report never replaces a newer one.
func (w *Workspace) Report(ctx context.Context, masker *secret.Masker, store func(Report) error) error {
	unlock, err := w.lock(ctx, snapshotLock)
	if err != nil {
		return err
	}
	defer unlock()
	all, err := w.repositories()
	if err != nil {
		return fmt.Errorf("list the repositories: %w", err)
	}
	slices.SortFunc(all, func(a, b *repository) int { return cmp.Compare(a.Path, b.Path) })

	report := Report{Sealed: w.Sealed()}
	diff := &headBuffer{limit: maxDiffBytes}
	var notes []string
	for _, r := range all {
		if r.Repo != "" {
			report.Clones = append(report.Clones, Cloned{Path: r.Path, Repo: r.Repo, Ref: r.Ref, Commit: r.Commit})
		}
		if err := w.writeDiff(ctx, r, diff); err != nil {
			notes = append(notes, fmt.Sprintf("The changes in %q are left out: %v.", r.Path, err))
		}
		notes = append(notes, nestedRepositoryNotes(r, all)...)
	}
	if cause, err := os.ReadFile(w.path(unwatchedFile)); err == nil {
		notes = append(notes, fmt.Sprintf("Changes outside the clones are left out: %s.", cause))
	}
	if diff.truncated {
		notes = append(notes, fmt.Sprintf("Only the first %d MiB of the changes is shown.", maxDiffBytes>>20))
	}

	report.Diff = maskDiff(string(diff.data), masker)
	report.Note = value.Shorten(masker.Message(strings.Join(notes, "\n")), 4000)
	return store(report)
}

// writeDiff writes what has changed in a repository since r.Commit, with paths from the top of the workspace.
func (w *Workspace) writeDiff(ctx context.Context, r *repository, out io.Writer) error {
	tree, err := w.snapshot(ctx, r, maxComparedBytes)
	if err != nil {
		return err
	}
	if tree == r.unchangedTree() {
		return nil
	}
	prefix := strings.TrimPrefix(r.Path+"/", "./")
	return r.gitPipe(ctx, nil, out, "diff-tree", "-r", "-p", "-M",
		"--src-prefix=a/"+prefix, "--dst-prefix=b/"+prefix, r.Commit, tree)
}

// nestedRepositoryNotes returns a note for each repository inside r that is not one of Millrace's own.
func nestedRepositoryNotes(r *repository, all []*repository) []string {
	var notes []string
	for _, folder := range r.nested {
		if !slices.ContainsFunc(all, func(other *repository) bool { return other.Path == folder }) {
			notes = append(notes, fmt.Sprintf("%q has a .git of its own, so it is left out here and in a push.", folder))
		}
	}
	return notes
}

// hunkHeader matches a hunk's header, and captures its line numbers.
var hunkHeader = regexp.MustCompile(`(?m)^(@@ [^@\n]* @@).*`)

// maskDiff masks a diff. It first removes the two places that may hold half of a secret, which no masker would recognize:
// the line that Git quotes after a hunk's numbers and cuts at 80 bytes, and an incomplete last line.
func maskDiff(diff string, masker *secret.Masker) string {
	diff = hunkHeader.ReplaceAllString(diff, "$1")
	wholeLines := diff[:strings.LastIndexByte(diff, '\n')+1]
	return value.Printable(masker.Text(wholeLines))
}
