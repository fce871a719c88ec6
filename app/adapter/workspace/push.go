package workspace

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"millrace/app/adapter/outbound"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
)

const author, authorEmail = "Millrace", "millrace@localhost"

// Push asks for a clone's changes to be committed to a branch of its origin.
type Push struct {
	// Path may be empty if there is one clone.
	Path, Branch, Message string
	// Key and At are the same for each attempt, which so makes the same commit.
	Key string
	At  time.Time
}

// Pushed is what came of one. Files lists what it changed.
type Pushed struct {
	Key, Commit string
	Files       []string
}

// Push never forces, and never sends a secret. It sends nothing for a clone that is as it came.
func (w *Workspace) Push(ctx context.Context, p Push, credential func(name string) (*resource.Credential, error)) (Pushed, error) {
	unlock, err := w.lock(ctx, transfers)
	if err != nil {
		return Pushed{}, err
	}
	defer unlock()
	r, err := w.cloneAt(p.Path)
	if err != nil {
		return Pushed{}, err
	}
	if r.Pushed.Key == p.Key {
		return r.Pushed, nil
	}
	p.Branch = strings.TrimPrefix(p.Branch, "refs/heads/")
	pushed := Pushed{Key: p.Key}
	if pushed.Commit, err = w.commit(ctx, r, p); err != nil || pushed.Commit == r.Commit {
		return pushed, err
	}
	login, err := credential(r.Credential)
	if err == nil {
		err = w.refuseSecrets(ctx, r, pushed.Commit)
	}
	if err == nil {
		pushed.Files, err = r.changes(ctx, cmp.Or(r.Tips[p.Branch], r.Commit), pushed.Commit)
	}
	if err == nil {
		err = w.connect(ctx, r, login, func() (err error) {
			pushed.Commit, err = r.push(ctx, pushed.Commit, p.Branch)
			return err
		})
	}
	if err != nil {
		return pushed, err
	}
	tips := map[string]string{}
	maps.Copy(tips, r.Tips)
	r.Head, r.Pushed, r.Tips, tips[p.Branch] = pushed.Commit, pushed, tips, pushed.Commit
	return pushed, r.save()
}

func (w *Workspace) cloneAt(given string) (*repository, error) {
	folder, err := local(given)
	if err != nil {
		return nil, err
	}
	all, err := w.repositories()
	all = slices.DeleteFunc(all, func(r *repository) bool { return r.Repo == "" })
	var paths []string
	for _, r := range all {
		if paths = append(paths, r.Path); r.Path == folder || given == "" && len(all) == 1 {
			return r, nil
		}
	}
	switch slices.Sort(paths); {
	case err != nil:
		return nil, err
	case paths == nil:
		return nil, outbound.Refusal("the workspace has no clone to push; put a clone step before this one")
	default:
		return nil, outbound.Refusal(fmt.Sprintf("path must be that of a clone: %s", problem.Names(paths)))
	}
}

// commit gives the latest one if nothing has changed since.
func (w *Workspace) commit(ctx context.Context, r *repository, p Push) (string, error) {
	if err := r.checkName(ctx, "branch", p.Branch); err != nil {
		return "", err
	}
	unlock, err := w.lock(ctx, snapshots)
	if err != nil {
		return "", err
	}
	defer unlock()
	tree, err := w.snapshot(ctx, r, math.MaxInt64)
	if err != nil {
		return "", err
	}
	if files, err := r.changes(ctx, r.Head, tree); err != nil || len(files) == 0 {
		return r.Head, err
	}
	for _, role := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		r.env = append(r.env, role+"NAME="+author, role+"EMAIL="+authorEmail, fmt.Sprintf("%sDATE=%d +0000", role, p.At.Unix()))
	}
	var id strings.Builder
	err = r.pipe(ctx, strings.NewReader(strings.TrimSpace(p.Message)+"\n"), &id, "commit-tree", "-p", r.Head, tree)
	return strings.TrimSpace(id.String()), err
}

func (r *repository) changes(ctx context.Context, from, to string) ([]string, error) {
	names, err := r.git(ctx, "diff-tree", "-r", "-z", "--name-only", from, to)
	return strings.FieldsFunc(names, func(c rune) bool { return c == 0 }), err
}

// push returns the branch's new tip. One that has the same files already will do, as after a retry of the run.
func (r *repository) push(ctx context.Context, commit, branch string) (string, error) {
	_, err := r.git(ctx, "push", "--quiet", "origin", commit+":refs/heads/"+branch)
	switch {
	case err != nil && strings.Contains(err.Error(), "[remote rejected]"):
		return "", outbound.Refusal("the server refused the push: " + strings.Split(strings.ReplaceAll(err.Error(), r.settings[1], r.Repo), "\nerror: failed")[0])
	case err == nil || !strings.Contains(err.Error(), "[rejected]"):
		return commit, err
	}
	if _, err := r.git(ctx, "fetch", "--quiet", "--no-tags", "--depth=1", "origin", "refs/heads/"+branch); err != nil {
		return "", err
	}
	if files, err := r.changes(ctx, "FETCH_HEAD", commit); err != nil || len(files) > 0 {
		return "", cmp.Or(err, error(outbound.Refusal(fmt.Sprintf(
			"the branch %q has commits that this clone doesn't, and a push is never forced. Push to a new branch, or clone that one with ref", branch))))
	}
	return r.git(ctx, "rev-parse", "FETCH_HEAD")
}
