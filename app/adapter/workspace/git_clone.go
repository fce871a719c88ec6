package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"millrace/app/adapter/outbound"
	"millrace/app/core/resource"
)

var errSealed = outbound.Refusal("a command has run in this workspace, which seals it against clones. Clone before any command")

// Clone clones a repository into a staging folder, and then moves it into the workspace. It reads Path, Repo, Ref,
// Credential and Key from wanted, and returns the complete record. A depth of 0 fetches the whole history.
func (w *Workspace) Clone(ctx context.Context, wanted Clone, depth int, credential *resource.Credential) (Clone, error) {
	path, err := cleanPath(wanted.Path)
	if err != nil {
		return Clone{}, err
	}
	wanted.Path = path
	unlock, err := w.lock(ctx, transferLock)
	if err != nil {
		return Clone{}, err
	}
	defer unlock()

	r, err := w.earlierClone(wanted)
	if err != nil {
		return Clone{}, explainFileError(err)
	}
	if r == nil {
		r, err = w.stageClone(ctx, wanted, depth, credential)
		if err != nil {
			return Clone{}, err
		}
	}
	if err := w.moveStagedFiles(ctx, r); err != nil {
		return Clone{}, explainFileError(err)
	}
	return r.Clone, nil
}

// earlierClone returns the repository that an earlier attempt at the same work has cloned, or nil.
func (w *Workspace) earlierClone(wanted Clone) (*repository, error) {
	all, err := w.repositories()
	if err != nil {
		return nil, err
	}
	for _, r := range all {
		if r.Path == wanted.Path && r.Key == wanted.Key {
			return r, nil
		}
	}
	return nil, nil
}

// stageClone creates a repository, with its files in the staging folder.
func (w *Workspace) stageClone(
	ctx context.Context, wanted Clone, depth int, credential *resource.Credential,
) (*repository, error) {
	if err := w.checkCloneTarget(wanted.Path); err != nil {
		return nil, explainFileError(err)
	}
	r := w.repositoryAt(wanted.Path)
	r.Clone = wanted
	if err := r.create(ctx); err != nil {
		return nil, err
	}
	if err := w.fillRepository(ctx, r, depth, credential); err != nil {
		return nil, errors.Join(err, os.RemoveAll(r.gitDir))
	}
	return r, nil
}

// checkCloneTarget returns an error unless a repository may be cloned into a folder.
func (w *Workspace) checkCloneTarget(folder string) error {
	if w.Sealed() {
		return errSealed
	}
	if w.hasSymlink(folder) || strings.Contains("/"+folder+"/", "/.git/") {
		return outbound.Refusal(fmt.Sprintf("path is %q, which goes through a symbolic link or a .git folder; give another", folder))
	}
	entries, err := fs.ReadDir(w.root.FS(), folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if len(entries) > 0 {
		return outbound.Refusal(fmt.Sprintf("the folder %q of the workspace is not empty; give this clone a path of its own", folder))
	}
	return nil
}

// fillRepository fetches the wanted commit into an empty repository, checks it out and saves the record.
func (w *Workspace) fillRepository(ctx context.Context, r *repository, depth int, credential *resource.Credential) error {
	var branch string
	err := w.withOrigin(ctx, r, credential, func() (err error) {
		branch, err = r.fetch(ctx, depth)
		return err
	})
	if err != nil {
		return err
	}
	if err := r.checkOut(ctx, branch); err != nil {
		return err
	}
	if err := r.copyGitFolder(credential); err != nil {
		return explainFileError(err)
	}
	return r.save()
}

// stagingPath returns the folder that holds a clone's files until they are moved into the workspace.
func (r *repository) stagingPath() string { return r.gitDir + ".files" }

// checkOut writes the files of r.Commit to the staging folder. branch is empty for a detached HEAD.
func (r *repository) checkOut(ctx context.Context, branch string) error {
	if err := os.RemoveAll(r.stagingPath()); err != nil {
		return explainFileError(err)
	}
	if err := os.Mkdir(r.stagingPath(), 0o755); err != nil {
		return explainFileError(err)
	}

	checkout := []string{"--work-tree", r.stagingPath(), "checkout", "--quiet", "--force"}
	if branch == "" {
		_, err := r.git(ctx, append(checkout, "--detach", r.Commit)...)
		return err
	}
	if _, err := r.git(ctx, append(checkout, "-B", branch, r.Commit)...); err != nil {
		return err
	}
	_, err := r.git(ctx, "update-ref", "refs/remotes/origin/"+branch, r.Commit)
	return err
}

// commandGitConfig is the configuration of the .git that commands see. Its origin has no credential.
const commandGitConfig = `[core]
	bare = false
[remote "origin"]
	url = %s
[user]
	name = %s
	email = %s
`

// copyGitFolder gives the staged files a .git of their own, for commands to use.
func (r *repository) copyGitFolder(credential *resource.Credential) error {
	address, err := repoAddress(credential, r.Repo)
	if err != nil {
		return err
	}
	copied := filepath.Join(r.stagingPath(), ".git")
	if err := os.CopyFS(copied, os.DirFS(r.gitDir)); err != nil {
		return err
	}
	config := fmt.Appendf(nil, commandGitConfig, address, authorName, authorEmail)
	if err := os.WriteFile(filepath.Join(copied, "config"), config, 0o644); err != nil {
		return err
	}
	return os.RemoveAll(filepath.Join(copied, "FETCH_HEAD"))
}

// moveStagedFiles moves a clone's files into the workspace. If it is repeated, it goes on with those that are left.
func (w *Workspace) moveStagedFiles(ctx context.Context, r *repository) error {
	entries, err := os.ReadDir(r.stagingPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if w.Sealed() {
		return errSealed
	}
	if err := w.makeFolders(r.Path); err != nil {
		return err
	}
	if w.runsAsNobody() {
		if err := w.chownFolders(); err != nil {
			return err
		}
		if err := chownToNobody(r.stagingPath()); err != nil {
			return err
		}
	}

	target := filepath.Join(w.filesPath(), r.Path)
	for _, entry := range entries {
		if err := os.Rename(filepath.Join(r.stagingPath(), entry.Name()), filepath.Join(target, entry.Name())); err != nil {
			return err
		}
	}
	// This only saves time: with a fresh index, snapshots need not read the files that have merely moved.
	_, _ = r.git(ctx, "--work-tree", target, "update-index", "-q", "--ignore-submodules", "--refresh")
	return os.Remove(r.stagingPath())
}
