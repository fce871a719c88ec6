package filestore

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"github.com/gabriel-vasile/mimetype"

	"millrace/app/core/file"
	"millrace/app/core/problem"
	"millrace/db"
)

// unusedLife is how long a file is kept that nothing has used.
const unusedLife = 24 * time.Hour

// ErrTooLarge refuses a file that is larger than file.MaxBytes. Who knows the size beforehand should return it at once.
var ErrTooLarge = problem.New(problem.TooLarge, "The file is larger than the limit of %d GiB. Split it.", file.MaxBytes>>30)

// Save stores all that a reader gives, a chunk at a time. It returns that reader's error as it is.
// If contentType is empty or says nothing, the type is told from the name and the first bytes.
func (f Files) Save(ctx context.Context, name, contentType string, from io.Reader) (file.File, error) {
	return f.save(ctx, newFile(name, contentType), from)
}

func newFile(name, contentType string) file.File {
	return file.File{ID: file.IDPrefix + rand.Text(), Name: file.CleanName(name), Type: contentType}
}

// save stores a file that has its id, its name and its declared type.
func (f Files) save(ctx context.Context, saved file.File, from io.Reader) (file.File, error) {
	if err := f.checkLater(ctx, saved.ID, unusedLife); err != nil {
		return file.File{}, err
	}
	if err := f.writeChunks(ctx, &saved, from); err != nil {
		f.discard(ctx, saved.ID)
		return file.File{}, err
	}
	row := db.InsertFileParams{
		ID: saved.ID, TenantID: f.tenantID, Name: saved.Name, Type: saved.Type, Size: saved.Size, Sha256: saved.SHA256,
	}
	if err := db.RetryTransientExec(ctx, func() error { return f.store.queries.InsertFile(ctx, row) }); err != nil {
		return file.File{}, fmt.Errorf("store a file: %w", err)
	}
	return saved, nil
}

// writeChunks also fills in the file's type, size and hash.
func (f Files) writeChunks(ctx context.Context, saved *file.File, from io.Reader) error {
	hash := sha256.New()
	chunk := bytes.NewBuffer([]byte{}) // A nil slice would be sent as NULL.
	for number := 0; ; number++ {
		chunk.Reset()
		length, err := chunk.ReadFrom(io.LimitReader(from, chunkBytes))
		if err != nil {
			return err
		}
		if number == 0 {
			saved.Type = typeOf(saved.Name, saved.Type, chunk.Bytes())
		}
		saved.Size += length
		if saved.Size > file.MaxBytes {
			return ErrTooLarge
		}
		hash.Write(chunk.Bytes())

		row := db.InsertFileChunkParams{FileID: saved.ID, Number: number, Data: chunk.Bytes()}
		if err := db.RetryTransientExec(ctx, func() error { return f.store.queries.InsertFileChunk(ctx, row) }); err != nil {
			return fmt.Errorf("store a part of a file: %w", err)
		}
		if length < chunkBytes {
			saved.SHA256 = hex.EncodeToString(hash.Sum(nil))
			return nil
		}
	}
}

func (f Files) checkLater(ctx context.Context, id string, delay time.Duration) error {
	params := db.CheckFileLaterParams{FileID: id, Seconds: delay.Seconds()}
	if err := db.RetryTransientExec(ctx, func() error { return f.store.queries.CheckFileLater(ctx, params) }); err != nil {
		return fmt.Errorf("schedule the check of a file: %w", err)
	}
	return nil
}

// discard has the chunks of an unfinished file deleted now. If that fails, they still go after a day.
func (f Files) discard(ctx context.Context, id string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	db.LogFailure("discard an unfinished file", f.checkLater(ctx, id, 0))
}

// textTypes has the types that a file's extension tells better than its first bytes do.
var textTypes = map[string]string{
	".csv":  "text/csv",
	".tsv":  "text/tab-separated-values",
	".json": "application/json",
	".xml":  "application/xml",
	".md":   "text/markdown",
	".txt":  "text/plain",
}

func typeOf(name, declared string, start []byte) string {
	declared = file.CleanType(declared)
	byName := textTypes[strings.ToLower(path.Ext(name))]
	switch (file.File{Type: declared}).MediaType() {
	case file.UnknownType, "binary/octet-stream", "application/x-www-form-urlencoded": // curl sends the last by default.
	case "application/vnd.ms-excel": // Windows calls a CSV file this.
		if byName == "" {
			return declared
		}
	default:
		return declared
	}
	if byName != "" {
		return byName
	}
	return file.File{Type: mimetype.Detect(start).String()}.MediaType() // Its charset is only a guess.
}
