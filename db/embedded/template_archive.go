package embedded

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// pack writes a folder as a tar archive. It uses gzip only for the checksum, since inflating would slow each start.
func pack(folder string, out io.Writer) error {
	checked, err := gzip.NewWriterLevel(out, gzip.NoCompression)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(checked)
	if err := archive.AddFS(os.DirFS(folder)); err != nil {
		return err
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return checked.Close()
}

// unpack makes a folder, for an account, from what pack has written. It fails if any byte of that has changed.
func unpack(path, folder string, owner account) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	checked, err := gzip.NewReader(bufio.NewReaderSize(file, 256<<10))
	if err != nil {
		return err
	}
	if err := owner.makeFolder(folder); err != nil {
		return err
	}

	archive := tar.NewReader(checked)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, checked) // The checksum is at the very end.
			return err
		}
		if err != nil {
			return err
		}
		if err := unpackEntry(header, archive, folder, owner); err != nil {
			return err
		}
	}
}

func unpackEntry(header *tar.Header, content io.Reader, folder string, owner account) error {
	if !filepath.IsLocal(header.Name) {
		return tar.ErrInsecurePath
	}
	path := filepath.Join(folder, header.Name)
	if header.Typeflag == tar.TypeDir {
		return owner.makeFolder(path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return owner.own(path)
}
