package workspace

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"millrace/app/adapter/outbound"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
)

// Push asks for a clone's changes to be committed, and pushed to a branch of its origin.
type Push struct {
	// Path is the clone's folder. It may be empty if there is only one clone.
	Path    string
	Branch  string
	Message string
	// Key and At are the same in each attempt, so that each makes the same commit.
	Key string
	At  time.Time
}

// Pushed is the result of a push. It is stored as JSON, under the names of its fields.
type Pushed struct {
	Key    string
	Commit string
	// Files lists the files that the push has changed.
	Files []string
}

// CredentialFinder returns the credential with a name, ready for use with Git.
type CredentialFinder func(name string) (*resource.Credential, error)

// Push commits a clone's changes and pushes them. It never forces, and it refuses changes that hold a secret.
// It sends nothing for a clone that has never changed.
func (w *Workspace) Push(ctx context.Context, p Push, findCredential CredentialFinder) (Pushed, error) {
	unlock, err := w.lock(ctx, transferLock)
	if err != nil {
		return Pushed{}, err
	}
	defer unlock()
	r, err := w.findClone(p.Path)
	if err != nil {
		return Pushed{}, err
	}
	if r.Pushed.Key == p.Key { // An earlier attempt has succeeded, and its result was lost.
		return r.Pushed, nil
	}

	p.Branch = strings.TrimPrefix(p.Branch, "refs/heads/")
	if err := r.checkRefName(ctx, "branch", p.Branch); err != nil {
		return Pushed{}, err
	}
	commit, err := w.commitChanges(ctx, r, p)
	if err != nil {
		return Pushed{}, err
	}
	if commit == r.Commit {
		return Pushed{Key: p.Key, Commit: commit}, nil
	}

	credential, err := findCredential(r.Credential)
	if err != nil {
		return Pushed{}, err
	}
	if err := w.checkNoSecrets(ctx, r, commit); err != nil {
		return Pushed{}, err
	}
	files, err := r.changedBetween(ctx, cmp.Or(r.Tips[p.Branch], r.Commit), commit)
	if err != nil {
		return Pushed{}, err
	}
	pushed := Pushed{Key: p.Key, Files: files}
	err = w.withOrigin(ctx, r, credential, func() (err error) {
		pushed.Commit, err = r.push(ctx, commit, p.Branch)
		return err
	})
	if err != nil {
		return Pushed{}, err
	}
	if err := r.savePush(p.Branch, pushed); err != nil {
		return Pushed{}, err
	}
	return pushed, nil
}

func (r *repository) savePush(branch string, pushed Pushed) error {
	if r.Tips == nil {
		r.Tips = map[string]string{}
	}
	r.Tips[branch] = pushed.Commit
	r.Head = pushed.Commit
	r.Pushed = pushed
	return r.save()
}

// findClone returns the clone in a folder. If the path is empty and there is only one clone, it returns that.
func (w *Workspace) findClone(path string) (*repository, error) {
	folder, err := cleanPath(path)
	if err != nil {
		return nil, err
	}
	all, err := w.repositories()
	if err != nil {
		return nil, err
	}
	clones := slices.DeleteFunc(all, func(r *repository) bool { return r.Repo == "" })
	if len(clones) == 0 {
		return nil, outbound.Refusal("the workspace has no clone to push; put a clone step before this one")
	}
	if path == "" && len(clones) == 1 {
		return clones[0], nil
	}

	var paths []string
	for _, r := range clones {
		if r.Path == folder {
			return r, nil
		}
		paths = append(paths, r.Path)
	}
	slices.Sort(paths)
	return nil, outbound.Refusal("path must be that of a clone: " + problem.Names(paths))
}

// commitChanges commits the clone's files on top of r.Head, and returns the commit. It returns r.Head if they are the same.
func (w *Workspace) commitChanges(ctx context.Context, r *repository, p Push) (string, error) {
	unlock, err := w.lock(ctx, snapshotLock)
	if err != nil {
		return "", err
	}
	defer unlock()
	tree, err := w.snapshot(ctx, r, math.MaxInt64)
	if err != nil {
		return "", err
	}
	files, err := r.changedBetween(ctx, r.Head, tree)
	if err != nil {
		return "", err
	}
	if len(files) == 0 {
		return r.Head, nil
	}

	date := fmt.Sprintf("%d +0000", p.At.Unix())
	for _, prefix := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		r.extraEnv = append(r.extraEnv, prefix+"NAME="+authorName, prefix+"EMAIL="+authorEmail, prefix+"DATE="+date)
	}
	message := strings.NewReader(strings.TrimSpace(p.Message) + "\n")
	var commit strings.Builder
	if err := r.gitPipe(ctx, message, &commit, "commit-tree", "-p", r.Head, tree); err != nil {
		return "", err
	}
	return strings.TrimSpace(commit.String()), nil
}

// changedBetween lists the files that differ between two commits or trees.
func (r *repository) changedBetween(ctx context.Context, from, to string) ([]string, error) {
	names, err := r.git(ctx, "diff-tree", "-r", "-z", "--name-only", from, to)
	if err != nil {
		return nil, err
	}
	return splitAtNUL(names), nil
}

// splitAtNUL splits the output that Git gives with -z.
func splitAtNUL(output string) []string {
	return strings.FieldsFunc(output, func(c rune) bool { return c == 0 })
}

// push pushes a commit to a branch, and returns the branch's new tip.
func (r *repository) push(ctx context.Context, commit, branch string) (string, error) {
	_, err := r.git(ctx, "push", "--quiet", "origin", commit+":refs/heads/"+branch)
	if err == nil {
		return commit, nil
	}
	message := err.Error()
	switch {
	case strings.Contains(message, "[remote rejected]"):
		// Git names the proxy's address, which means nothing to the user, and ends with a summary that adds nothing.
		message = strings.ReplaceAll(message, r.origin.localURL, r.Repo)
		message, _, _ = strings.Cut(message, "\nerror: failed")
		return "", outbound.Refusal("the server refused the push: " + message)
	case strings.Contains(message, "[rejected]"):
		return r.tipWithSameFiles(ctx, commit, branch)
	default:
		return "", err
	}
}

// tipWithSameFiles handles a push that is no fast-forward. If the branch has the commit's files already,
// as it does when a run is retried, it returns the branch's tip. Otherwise it fails.
func (r *repository) tipWithSameFiles(ctx context.Context, commit, branch string) (string, error) {
	if _, err := r.git(ctx, "fetch", "--quiet", "--no-tags", "--depth=1", "origin", "refs/heads/"+branch); err != nil {
		return "", err
	}
	files, err := r.changedBetween(ctx, "FETCH_HEAD", commit)
	if err != nil {
		return "", err
	}
	if len(files) > 0 {
		return "", outbound.Refusal(fmt.Sprintf("the branch %q has commits that this clone doesn't, and a push is never forced. "+
			"Push to a new branch, or clone that one with ref", branch))
	}
	return r.git(ctx, "rev-parse", "FETCH_HEAD")
}
