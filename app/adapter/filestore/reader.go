package filestore

import (
	"context"
	"fmt"
	"io"
	"sync"

	"millrace/app/core/file"
	"millrace/app/core/problem"
	"millrace/db"
)

// Reader reads a stored file, in order or at any offset.
type Reader struct{ *io.SectionReader }

func newReader(ctx context.Context, files Files, of file.File) *Reader {
	return &Reader{io.NewSectionReader(&chunks{ctx: ctx, files: files, file: of}, 0, of.Size)}
}

// chunks reads a file's chunks as they are needed, and keeps the latest.
type chunks struct {
	ctx   context.Context
	files Files
	file  file.File

	mu     sync.Mutex
	number int
	data   []byte
}

// ReadAt implements io.ReaderAt, for a range that lies within the file.
func (c *chunks) ReadAt(p []byte, offset int64) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	read := 0
	for read < len(p) {
		at := offset + int64(read)
		if err := c.load(int(at / chunkBytes)); err != nil {
			return read, err
		}
		read += copy(p[read:], c.data[at%chunkBytes:])
	}
	return read, nil
}

func (c *chunks) load(number int) error {
	if c.data != nil && c.number == number {
		return nil
	}
	params := db.GetFileChunkParams{TenantID: c.files.tenantID, ID: c.file.ID, Number: number}
	data, err := db.RetryTransient(c.ctx, func() ([]byte, error) { return c.files.store.queries.GetFileChunk(c.ctx, params) })
	if db.IsNoRows(err) {
		return problem.New(problem.NotFound, "the file %q was deleted while it was being read", c.file.Name)
	}
	if err != nil {
		return fmt.Errorf("read the file %q: %w", c.file.Name, err)
	}
	c.number = number
	c.data = data
	return nil
}
