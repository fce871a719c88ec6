// Package filestore keeps the bytes of files in PostgreSQL, in chunks, so that every server and every backup has them.
// A file never changes. It is deleted once nothing uses it any more, or if nothing has used it after a day.
package filestore

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"

	"millrace/app/adapter/memory"
	"millrace/app/core/file"
	"millrace/app/core/problem"
	"millrace/db"
)

// chunkBytes is the size of every chunk but a file's last. Stored files rely on it, so it never changes.
const chunkBytes = 1 << 20

// Store holds the files of all tenants.
type Store struct {
	pool    *pgxpool.Pool
	queries *db.Queries
}

// New returns the store of a database.
func New(pool *pgxpool.Pool) *Store { return &Store{pool: pool, queries: db.New(pool)} }

// Files is one tenant's part of a Store. An error that is about a file, and not about the database, is a problem.Error.
type Files struct {
	store    *Store
	tenantID int64
}

// Of returns a tenant's files.
func (s *Store) Of(tenantID int64) Files { return Files{store: s, tenantID: tenantID} }

// Get returns a file as it was stored.
func (f Files) Get(ctx context.Context, id string) (file.File, error) {
	missing := problem.New(problem.NotFound,
		"There is no such file. A file is deleted with the last run that uses it, or after a day if none does; upload it again.")
	if !file.IsID(id) {
		return file.File{}, missing
	}
	row, err := db.RetryTransient(ctx, func() (db.GetFileRow, error) {
		return f.store.queries.GetFile(ctx, db.GetFileParams{TenantID: f.tenantID, ID: id})
	})
	if db.IsNoRows(err) {
		return file.File{}, missing
	}
	if err != nil {
		return file.File{}, fmt.Errorf("look for a file: %w", err)
	}
	return file.File{ID: id, Name: row.Name, Type: row.Type, Size: row.Size, SHA256: row.Sha256}, nil
}

// Check refuses a value that describes no stored file. Only its name and its type may differ from those it was stored with.
func (f Files) Check(ctx context.Context, claimed file.File) error {
	stored, err := f.Get(ctx, claimed.ID)
	if problem.Is(err, problem.NotFound) {
		return problem.New(problem.Invalid,
			"the file %q is not stored here: its id is wrong, or it has been deleted; upload it again", claimed.Name)
	}
	if err != nil {
		return err
	}
	if stored.Size != claimed.Size || stored.SHA256 != claimed.SHA256 {
		return problem.New(problem.Invalid,
			"the size or the sha256 of the file %q is not that of the stored file; pass its value on unchanged", claimed.Name)
	}
	return nil
}

// Open checks a file, and returns a reader that holds one chunk at a time. It needs no closing, and ends with ctx.
func (f Files) Open(ctx context.Context, claimed file.File) (*Reader, error) {
	if err := f.Check(ctx, claimed); err != nil {
		return nil, err
	}
	return newReader(ctx, f, claimed), nil
}

// ReadAll checks a file, takes memory for it and reads it. The caller must have bounded its Size.
func (f Files) ReadAll(ctx context.Context, claimed file.File) ([]byte, error) {
	reader, err := f.Open(ctx, claimed)
	if err != nil {
		return nil, err
	}
	if err := memory.TakeForText(ctx, int(claimed.Size)); err != nil {
		return nil, err
	}
	data := make([]byte, claimed.Size)
	if len(data) == 0 {
		return data, nil
	}
	_, err = reader.ReadAt(data, 0)
	return data, err
}
