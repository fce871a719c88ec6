package filestore

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"

	"millrace/app/core/file"
)

// Describe returns what Save would make of some bytes, and stores nothing. It is for a caller that needs a file's
// value in order to decide whether to keep the file.
func Describe(name, contentType string, data []byte) file.File {
	described := newFile(name, contentType)
	described.Type = typeOf(described.Name, contentType, data)
	described.Size = int64(len(data))
	sum := sha256.Sum256(data)
	described.SHA256 = hex.EncodeToString(sum[:])
	return described
}

// SaveDescribed stores the bytes that Describe was given, under the id that it chose.
func (f Files) SaveDescribed(ctx context.Context, described file.File, data []byte) error {
	_, err := f.save(ctx, file.File{ID: described.ID, Name: described.Name, Type: described.Type}, bytes.NewReader(data))
	return err
}

// Discard has files deleted now, unless something uses them.
func (f Files) Discard(ctx context.Context, ids []string) {
	for _, id := range ids {
		f.discard(ctx, id)
	}
}
