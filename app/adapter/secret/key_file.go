package secret

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// ReadKey reads a key from a file.
func ReadKey(path string) (*Key, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return NewKey(string(text))
}

// CreateKeyFile writes a new key unless the file exists. The file appears whole and is on disk
// when it returns, because a lost key loses every secret. Its errors name the operation and the path.
func CreateKeyFile(path string) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(dir, ".key-")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	defer temp.Close()
	if _, err := temp.WriteString(Random() + "\n"); err != nil {
		return err
	}
	if err := temp.Sync(); err != nil {
		return err
	}

	// Unlike a rename, a link never replaces a key that another server has just written.
	if err := os.Link(temp.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncFolder(dir)
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}
