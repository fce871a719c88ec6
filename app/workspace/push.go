package workspace

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"millrace/app/outbound"
	"millrace/app/problem"
	"millrace/app/resource"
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

// Push never forces. It sends nothing for a clone that is as it came.
func (w *Workspace) Push(ctx context.Context, p Push, credential func(name string) (*resource.Credential, error)) (Pushed, error) {
	unlock, err := w.lock()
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
	pushed, err := w.commit(ctx, r, p)
	if err != nil || pushed.Commit == r.Commit {
		return pushed, err
	}
	login, err := credential(r.Credential)
	if err == nil {
		err = w.connect(ctx, r, login, func() error { return r.push(ctx, pushed.Commit, p.Branch) })
	}
	if r.Head, r.Pushed = pushed.Commit, pushed; err != nil {
		return pushed, err
	}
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

func (w *Workspace) commit(ctx context.Context, r *repository, p Push) (pushed Pushed, _ error) {
	pushed = Pushed{Key: p.Key, Commit: r.Head}
	if err := r.checkName(ctx, "branch", p.Branch); err != nil {
		return pushed, err
	}
	tree, err := w.snapshot(ctx, r, math.MaxInt64)
	if err != nil {
		return pushed, err
	}
	names, err := r.git(ctx, "diff-tree", "-r", "-z", "--name-only", r.Head, tree)
	if pushed.Files = strings.FieldsFunc(names, func(c rune) bool { return c == 0 }); err != nil || len(pushed.Files) == 0 {
		return pushed, err
	}
	for _, role := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		r.env = append(r.env, role+"NAME="+author, role+"EMAIL="+authorEmail, fmt.Sprintf("%sDATE=%d +0000", role, p.At.Unix()))
	}
	var id strings.Builder
	err = r.pipe(ctx, strings.NewReader(strings.TrimSpace(p.Message)+"\n"), &id, "commit-tree", "-p", r.Head, tree)
	pushed.Commit = strings.TrimSpace(id.String())
	return pushed, err
}

func (r *repository) push(ctx context.Context, commit, branch string) error {
	_, err := r.git(ctx, "push", "--quiet", "origin", commit+":refs/heads/"+strings.TrimPrefix(branch, "refs/heads/"))
	switch {
	case err == nil:
		return nil
	case strings.Contains(err.Error(), "[rejected]"):
		return outbound.Refusal(fmt.Sprintf("the branch %q has commits that this clone doesn't, and a push is never forced. Push to a new branch, or clone that one with ref", branch))
	case strings.Contains(err.Error(), "[remote rejected]"):
		return outbound.Refusal("the server refused the push: " + err.Error())
	default:
		return err
	}
}
