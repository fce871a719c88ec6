package workspace

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"millrace/app/adapter/outbound"
	"millrace/app/adapter/panics"
)

const (
	// snapshotRef names the commit of a repository's latest snapshot.
	snapshotRef = "refs/millrace/snapshot"
	// perFileBytes is what each file counts towards a snapshot's limit beside its size,
	// because many small files take as long as a large one.
	perFileBytes = 4096
)

// Git's modes for the entries of a tree.
const (
	modeFile       = "100644"
	modeExecutable = "100755"
	modeSymlink    = "120000"
	modeSubmodule  = "160000"
)

var errTooManyChanges = errors.New("there is too much to compare")

// snapshot stores the files of a repository's folder as they are now, and returns their tree.
// It fails if more than maxBytes have changed.
//
// Git is only asked which files have changed. Millrace reads them itself and feeds them to fast-import, because
// "git add" would run the settings of a repository that a command had put among them, and could follow a link out.
func (w *Workspace) snapshot(ctx context.Context, r *repository, maxBytes int64) (string, error) {
	if err := w.checkIsFolder(r.Path); err != nil || w.hasSymlink(r.Path) {
		return "", outbound.Refusal(fmt.Sprintf("the folder %q has been removed, or replaced by a link", r.Path))
	}
	changed, err := w.changedFiles(ctx, r)
	if err != nil {
		return "", err
	}
	if len(changed) == 0 && r.Commit != "" {
		return r.unchangedTree(), nil
	}

	stream, streamWriter := io.Pipe()
	written := make(chan error, 1)
	go func() {
		err := panics.Catch("read changed files", func() error { return w.writeImport(streamWriter, r, changed, maxBytes) })
		written <- err
		streamWriter.CloseWithError(err)
	}()
	gitErr := r.gitPipe(ctx, stream, nil, "fast-import", "--quiet", "--force", "--done")
	stream.Close()

	// When either side fails, so does the other. A closed pipe means that Git was the first.
	if err := <-written; err != nil && !errors.Is(err, io.ErrClosedPipe) {
		return "", explainFileError(err)
	}
	if gitErr != nil {
		return "", gitErr
	}
	return r.git(ctx, "rev-parse", snapshotRef+"^{tree}")
}

// unchangedTree is what snapshot returns if no file has changed since r.Commit.
func (r *repository) unchangedTree() string { return r.Commit + "^{tree}" }

// changedFiles lists the files that have been modified, deleted or added since r.Commit. It leaves out
// ignored files, submodules and other repositories, and adds the last to r.nested.
func (w *Workspace) changedFiles(ctx context.Context, r *repository) ([]string, error) {
	lsFiles := []string{"-C", filepath.Join(w.filesPath(), r.Path), "--work-tree", ".", "ls-files", "-z"}
	modified, err := r.git(ctx, append(lsFiles, "--stage", "--modified")...)
	if err != nil {
		return nil, err
	}
	added, err := r.git(ctx, append(lsFiles, "--others", "--exclude-standard")...)
	if err != nil {
		return nil, err
	}

	var names []string
	for _, entry := range splitAtNUL(modified) {
		// An entry is "mode id stage", a tab and the name.
		if _, name, ok := strings.Cut(entry, "\t"); ok && !strings.HasPrefix(entry, modeSubmodule) {
			names = append(names, name)
		}
	}
	for _, name := range splitAtNUL(added) {
		if strings.HasSuffix(name, "/") { // Git lists another repository as a folder, without its files.
			r.nested = append(r.nested, path.Join(r.Path, name))
		} else {
			names = append(names, name)
		}
	}
	return names, nil
}

// writeImport writes the fast-import stream of one commit, which changes the named files of r.Commit.
func (w *Workspace) writeImport(to io.Writer, r *repository, names []string, maxBytes int64) error {
	out := bufio.NewWriter(to) // It keeps the first error of a write, and Flush returns that.
	fmt.Fprintf(out, "reset %s\ncommit %[1]s\n", snapshotRef)
	fmt.Fprintf(out, "committer %s <%s> 0 +0000\ndata 0\n", authorName, authorEmail)
	if r.Commit != "" {
		fmt.Fprintf(out, "from %s\n", r.Commit)
	}
	remaining := maxBytes
	for _, name := range names {
		size, err := w.importEntry(out, path.Join(r.Path, name), quoteImportPath(name), remaining)
		if err != nil {
			return err
		}
		remaining -= size + perFileBytes
	}
	fmt.Fprintln(out, "done")
	return out.Flush()
}

// importEntry writes the command for one changed path, and returns the size of its file. name is the path in the
// workspace, and gitPath the quoted one in the repository. Whatever is neither a file nor a link counts as deleted.
func (w *Workspace) importEntry(out io.Writer, name, gitPath string, maxBytes int64) (int64, error) {
	info, err := w.root.Lstat(name)
	if errors.Is(err, fs.ErrPermission) {
		return 0, err
	}
	isStorable := err == nil && (info.Mode().IsRegular() || isSymlink(info))
	if !isStorable || w.hasSymlink(path.Dir(name)) {
		_, err := fmt.Fprintf(out, "D %s\n", gitPath)
		return 0, err
	}
	if info.Size() > maxBytes {
		return 0, errTooManyChanges
	}
	if !isSymlink(info) {
		return w.importFile(out, name, gitPath)
	}

	target, err := w.root.Readlink(name)
	if err != nil {
		return 0, err
	}
	fmt.Fprintf(out, "M %s inline %s\ndata %d\n%s\n", modeSymlink, gitPath, len(target), target)
	return 0, nil
}

func (w *Workspace) importFile(out io.Writer, name, gitPath string) (int64, error) {
	file, info, err := w.openRegular(name, os.O_RDONLY)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	mode := modeFile
	if info.Mode()&0o100 != 0 {
		mode = modeExecutable
	}
	fmt.Fprintf(out, "M %s inline %s\ndata %d\n", mode, gitPath, info.Size())
	return io.CopyN(out, file, info.Size())
}

var importEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func quoteImportPath(name string) string { return `"` + importEscapes.Replace(name) + `"` }
