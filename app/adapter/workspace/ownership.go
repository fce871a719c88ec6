package workspace

import (
	"io/fs"
	"os"
	"syscall"

	"millrace/app/core/workflow"
)

// nobody is the user and the group that own the files, and run the sandboxed commands, of a server that is root.
const nobody = 65534

// runsAsNobody reports whether commands run as nobody, so that the files must belong to nobody too.
func (w *Workspace) runsAsNobody() bool {
	return os.Geteuid() == 0 && !w.inPlace && w.runner != workflow.Host
}

// chownFolders gives the folders that commands use to nobody, if commands run as nobody and that hasn't been done.
func (w *Workspace) chownFolders() error {
	for _, name := range []string{workFolder, homeFolder, tmpFolder} {
		info, err := os.Stat(w.path(name))
		if err != nil {
			return err
		}
		if !w.runsAsNobody() || info.Sys().(*syscall.Stat_t).Uid == nobody {
			continue
		}
		if err := chownToNobody(w.path(name)); err != nil {
			return err
		}
	}
	return nil
}

// chownToNobody gives a folder and everything in it to nobody. It follows no link.
func chownToNobody(folder string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return root.Lchown(name, nobody, nobody)
	})
}
