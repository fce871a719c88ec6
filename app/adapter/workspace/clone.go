package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"millrace/app/adapter/outbound"
	"millrace/app/core/resource"
)

var errSealed = outbound.Refusal("a command has run in this workspace, which seals it against clones. Clone before any command")

// Clone fetches a repository beside the workspace, and then moves it in. With a depth of 0 it has all of its history.
func (w *Workspace) Clone(ctx context.Context, wanted Clone, depth int, credential *resource.Credential) (_ Clone, err error) {
	if wanted.Path, err = local(wanted.Path); err != nil {
		return wanted, err
	}
	unlock, err := w.lock(ctx, transfers)
	if err != nil {
		return wanted, err
	}
	defer unlock()
	existing, err := w.repositories()
	for _, r := range existing {
		if r.Path == wanted.Path && r.Key == wanted.Key { // The answer to it was lost.
			return r.Clone, w.moveIn(ctx, r)
		}
	}
	if err = cmp.Or(err, w.checkVacant(wanted.Path)); err != nil {
		return wanted, explain(err)
	}
	r := w.repository(wanted.Path)
	r.Clone = wanted
	if err := r.create(ctx); err != nil {
		return wanted, err
	}
	branch := ""
	err = w.connect(ctx, r, credential, func() (err error) {
		branch, err = r.fetch(ctx, depth)
		return err
	})
	if err == nil {
		err = r.checkOut(ctx, branch, credential)
	}
	if err == nil {
		err = r.save()
	}
	if err != nil {
		return wanted, errors.Join(err, os.RemoveAll(r.dir))
	}
	return r.Clone, w.moveIn(ctx, r)
}

func (w *Workspace) checkVacant(folder string) error {
	switch entries, err := fs.ReadDir(w.root.FS(), folder); {
	case w.Sealed():
		return errSealed
	case !w.unlinked(folder) || strings.Contains("/"+folder+"/", "/.git/"):
		return outbound.Refusal(fmt.Sprintf("path is %q, which goes through a symbolic link or a .git folder; give another", folder))
	case len(entries) > 0:
		return outbound.Refusal(fmt.Sprintf("the folder %q of the workspace is not empty; give this clone a path of its own", folder))
	case errors.Is(err, fs.ErrNotExist):
		return nil
	default:
		return err
	}
}

var commitID = regexp.MustCompile(`^[0-9a-fA-F]{7,40}$`)

// fetch takes a ref as a branch, or else a tag, a full ref or a commit. It returns the branch, if it is one.
func (r *repository) fetch(ctx context.Context, depth int) (branch string, _ error) {
	ref := cmp.Or(r.Ref, "HEAD")
	if err := r.checkName(ctx, "ref", ref); err != nil {
		return "", err
	}
	listed, err := r.git(ctx, "ls-remote", "--symref", "origin", "refs/heads/"+ref, "refs/tags/"+ref, ref)
	if err != nil {
		return "", err
	}
	has := func(name string) bool { return strings.Contains(listed+"\n", "\t"+name+"\n") }
	fetch, target := []string{"fetch", "--quiet", "--no-tags"}, "FETCH_HEAD"
	if depth > 0 {
		fetch = append(fetch, fmt.Sprint("--depth=", depth))
	} else {
		fetch[2] = "--tags"
	}
	missing := outbound.Refusal(fmt.Sprintf("the repository %s has no branch, tag or commit %q; check ref", r.Repo, ref))
	switch _, head, isDefault := strings.Cut(listed, "ref: refs/heads/"); {
	case ref == "HEAD" && !has(ref):
		return "", outbound.Refusal(fmt.Sprintf("the repository %s is empty or has no default branch; push a first commit to it, or give ref", r.Repo))
	case ref == "HEAD" && isDefault:
		branch, _, _ = strings.Cut(head, "\t")
		ref, r.Ref = "refs/heads/"+branch, branch
	case has("refs/heads/" + ref):
		branch, ref = ref, "refs/heads/"+ref
	case has("refs/tags/" + ref):
		ref = fmt.Sprintf("refs/tags/%s:refs/tags/%[1]s", ref)
	case has(ref) || len(ref) == 40 && commitID.MatchString(ref):
	case commitID.MatchString(ref): // Only a whole id can be asked for.
		fetch, target, ref = fetch[:3], ref, "refs/heads/*:refs/remotes/origin/*"
	default:
		return "", missing
	}
	if _, err = r.git(ctx, append(fetch, "origin", ref)...); err != nil && !strings.Contains(err.Error(), "not our ref") {
		return "", err
	}
	if r.Commit, err = r.git(ctx, "rev-parse", "--verify", target+"^{commit}"); err != nil {
		return "", missing
	}
	r.Head = r.Commit
	return branch, nil
}

func (r *repository) staging() string { return r.dir + ".files" }

// checkOut makes the files, and a .git for commands whose origin has no credential.
func (r *repository) checkOut(ctx context.Context, branch string, credential *resource.Credential) error {
	if err := cmp.Or(os.RemoveAll(r.staging()), os.Mkdir(r.staging(), 0o755)); err != nil {
		return explain(err)
	}
	where := []string{"--detach"}
	if branch != "" {
		where = []string{"-B", branch}
	}
	if _, err := r.git(ctx, append(append([]string{"--work-tree", r.staging(), "checkout", "--quiet", "--force"}, where...), r.Commit)...); err != nil {
		return err
	}
	if branch != "" {
		if _, err := r.git(ctx, "update-ref", "refs/remotes/origin/"+branch, r.Commit); err != nil {
			return err
		}
	}
	address, _ := repoAddress(credential, r.Repo) // It has been fetched from.
	own := filepath.Join(r.staging(), ".git")
	settings := fmt.Sprintf("[core]\n\tbare = false\n[remote \"origin\"]\n\turl = %s\n[user]\n\tname = %s\n\temail = %s\n", address, author, authorEmail)
	return explain(cmp.Or(os.CopyFS(own, os.DirFS(r.dir)), os.WriteFile(filepath.Join(own, "config"), []byte(settings), 0o644), os.RemoveAll(filepath.Join(own, "FETCH_HEAD"))))
}

// moveIn may be repeated, and goes on with what is left.
func (w *Workspace) moveIn(ctx context.Context, r *repository) error {
	entries, err := os.ReadDir(r.staging())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if w.Sealed() {
		return errSealed
	}
	if err = cmp.Or(err, w.makeFolders(r.Path)); err == nil && w.owner() != 0 {
		err = cmp.Or(w.handOver(), giveAway(r.staging()))
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		err = os.Rename(filepath.Join(r.staging(), entries[i].Name()), filepath.Join(w.files(), r.Path, entries[i].Name()))
	}
	if err == nil { // So that files which have only moved need not be read to be compared.
		_, _ = r.git(ctx, "--work-tree", filepath.Join(w.files(), r.Path), "update-index", "-q", "--ignore-submodules", "--refresh")
		err = os.Remove(r.staging())
	}
	return explain(err)
}
