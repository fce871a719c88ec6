package app

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"millrace/app/adapter/secret"
	"millrace/db"
)

// loadKey returns the key that the database's secrets are encrypted with. It
// makes one only for a database that has never had one.
func loadKey(ctx context.Context, q *db.Queries, s Settings) (*secret.Key, error) {
	key, source, err := readKey(ctx, q, s)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	fingerprint, err := q.ClaimKeyFingerprint(ctx, key.Fingerprint)
	if err == nil && !bytes.Equal(fingerprint, key.Fingerprint) {
		err = fmt.Errorf("the encryption key in %s is not the one that this database was set up with. Set MILLRACE_ENCRYPTION_KEY to that key; nothing was changed", source)
	}
	return key, err
}

func readKey(ctx context.Context, q *db.Queries, s Settings) (key *secret.Key, source string, err error) {
	if key, source, err = s.key(); !errors.Is(err, fs.ErrNotExist) {
		return key, source, err
	}
	switch _, err = q.KeyFingerprint(ctx); {
	case err == nil:
		err = errors.New("the file is missing, and this database was set up with an encryption key. Restore the file, or set MILLRACE_ENCRYPTION_KEY to its content")
	case db.IsNoRows(err):
		if err = secret.CreateKeyFile(source); err == nil {
			key, err = secret.ReadKey(source)
		}
	}
	return key, source, err
}

func (s StoreSettings) key() (key *secret.Key, source string, err error) {
	if s.EncryptionKey != "" {
		key, err = secret.NewKey(s.EncryptionKey)
		return key, "MILLRACE_ENCRYPTION_KEY", err
	}
	dir, err := s.dataDir()
	if source = filepath.Join(dir, "encryption.key"); err == nil {
		key, err = secret.ReadKey(source)
	}
	return key, source, err
}

// FindKey says where a server would look for its key, and whether the one there has the fingerprint.
func (s StoreSettings) FindKey(fingerprint []byte) (source string, matches bool) {
	key, source, err := s.key()
	return source, err == nil && bytes.Equal(key.Fingerprint, fingerprint)
}
