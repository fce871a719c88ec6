package filestore

import (
	"context"
	"fmt"
	"slices"

	"millrace/app/core/file"
	"millrace/db"
)

// Stored returns those of some ids that name a stored file.
func (f Files) Stored(ctx context.Context, ids []string) ([]string, error) {
	wellFormed := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !file.IsID(id) })
	stored, err := f.store.queries.ListStoredFiles(ctx, db.ListStoredFilesParams{TenantID: f.tenantID, Ids: wellFormed})
	if err != nil {
		return nil, fmt.Errorf("look for files: %w", err)
	}
	return stored, nil
}
