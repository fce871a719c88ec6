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
	key, source, err := s.key()
	if errors.Is(err, fs.ErrNotExist) {
		key, err = createKey(ctx, q, source)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	fingerprint, err := q.ClaimKeyFingerprint(ctx, key.Fingerprint)
	if err != nil {
		return nil, fmt.Errorf("check the encryption key: %w", err)
	}
	if !bytes.Equal(fingerprint, key.Fingerprint) {
		return nil, fmt.Errorf("the encryption key in %s is not the one that this database was set up with. "+
			"Set MILLRACE_ENCRYPTION_KEY to that key; nothing was changed", source)
	}
	return key, nil
}

// createKey refuses if the database already has a key, since a new one could not read its secrets.
func createKey(ctx context.Context, q *db.Queries, path string) (*secret.Key, error) {
	_, err := q.KeyFingerprint(ctx)
	if err == nil {
		return nil, errors.New("the file is missing, and this database was set up with an encryption key. " +
			"Restore the file, or set MILLRACE_ENCRYPTION_KEY to its content")
	}
	if !db.IsNoRows(err) {
		return nil, err
	}
	if err := secret.CreateKeyFile(path); err != nil {
		return nil, err
	}
	return secret.ReadKey(path)
}

// key reads the encryption key. source says where from, even with an error.
func (s StoreSettings) key() (key *secret.Key, source string, err error) {
	if s.EncryptionKey != "" {
		key, err = secret.NewKey(s.EncryptionKey)
		return key, "MILLRACE_ENCRYPTION_KEY", err
	}
	dir, err := s.dataDir()
	source = filepath.Join(dir, "encryption.key")
	if err != nil {
		return nil, source, err
	}
	key, err = secret.ReadKey(source)
	return key, source, err
}

// FindKey says where a server would look for its key, and whether the one there has the fingerprint.
func (s StoreSettings) FindKey(fingerprint []byte) (source string, matches bool) {
	key, source, err := s.key()
	return source, err == nil && bytes.Equal(key.Fingerprint, fingerprint)
}
