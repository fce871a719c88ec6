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

// Git is only asked which files have changed. It is never left to add them: it would run the settings
// of a repository that a command had put among them, and could be led out of the workspace by a link.

var errTooMuch = errors.New("there is too much to compare")

// snapshot stores a folder's files as they are now, unless more than limit bytes have changed, and returns their tree.
func (w *Workspace) snapshot(ctx context.Context, r *repository, limit int64) (tree string, _ error) {
	if info, err := w.root.Stat(r.Path); err != nil || !info.IsDir() || !w.unlinked(r.Path) {
		return "", outbound.Refusal(fmt.Sprintf("the folder %q has been removed, or replaced by a link", r.Path))
	}
	changed, err := w.changedFiles(ctx, r)
	if err != nil || changed == nil && r.Commit != "" {
		return r.Commit + "^{tree}", err
	}
	script, writer := io.Pipe()
	written := make(chan error, 1)
	go func() {
		err := panics.Catch("read changed files", func() error { return w.writeImport(writer, r, changed, limit) })
		written <- err
		writer.CloseWithError(err)
	}()
	err = r.pipe(ctx, script, nil, "fast-import", "--quiet", "--force", "--done")
	script.Close()
	if own := <-written; own != nil && !errors.Is(own, io.ErrClosedPipe) {
		return "", explain(own)
	} else if err != nil {
		return "", err
	}
	return r.git(ctx, "rev-parse", "refs/millrace/snapshot^{tree}")
}

// changedFiles leaves out what is ignored, and other repositories.
func (w *Workspace) changedFiles(ctx context.Context, r *repository) (names []string, _ error) {
	list := []string{"-C", filepath.Join(w.files(), r.Path), "--work-tree", ".", "ls-files", "-z"}
	modified, err := r.git(ctx, append(list, "--stage", "--modified")...)
	if err != nil {
		return nil, err
	}
	for entry := range strings.SplitSeq(modified, "\x00") {
		if about, name, ok := strings.Cut(entry, "\t"); ok && !strings.HasPrefix(about, "160000") {
			names = append(names, name)
		}
	}
	added, err := r.git(ctx, append(list, "--others", "--exclude-standard")...)
	for name := range strings.SplitSeq(added, "\x00") {
		if strings.HasSuffix(name, "/") {
			r.nested = append(r.nested, path.Join(r.Path, name))
		} else if name != "" {
			names = append(names, name)
		}
	}
	return names, err
}

func (w *Workspace) writeImport(to io.Writer, r *repository, names []string, room int64) error {
	out := bufio.NewWriter(to)
	fmt.Fprintf(out, "reset refs/millrace/snapshot\ncommit refs/millrace/snapshot\ncommitter %s <%s> 0 +0000\ndata 0\n", author, authorEmail)
	if r.Commit != "" {
		fmt.Fprintf(out, "from %s\n", r.Commit)
	}
	for _, name := range names {
		size, err := w.writeFile(out, path.Join(r.Path, name), quoted(name), room)
		if room -= size + 4096; err != nil { // Many small files take as long as a large one.
			return err
		}
	}
	fmt.Fprintln(out, "done")
	return out.Flush()
}

func (w *Workspace) writeFile(out io.Writer, name, as string, room int64) (size int64, _ error) {
	switch info, err := w.root.Lstat(name); {
	case errors.Is(err, fs.ErrPermission):
		return 0, err
	case err != nil || !w.unlinked(path.Dir(name)) || !info.Mode().IsRegular() && info.Mode()&fs.ModeSymlink == 0:
		_, err = fmt.Fprintf(out, "D %s\n", as)
		return 0, err
	case info.Size() > room:
		return 0, errTooMuch
	case !info.Mode().IsRegular():
		target, err := w.root.Readlink(name)
		fmt.Fprintf(out, "M 120000 inline %s\ndata %d\n%s\n", as, len(target), target)
		return 0, err
	}
	file, info, err := w.open(name, os.O_RDONLY)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	mode := "100644"
	if info.Mode()&0o100 != 0 {
		mode = "100755"
	}
	fmt.Fprintf(out, "M %s inline %s\ndata %d\n", mode, as, info.Size())
	return io.CopyN(out, file, info.Size())
}

var importEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func quoted(name string) string { return `"` + importEscapes.Replace(name) + `"` }
