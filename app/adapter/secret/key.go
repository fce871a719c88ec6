// Package secret encrypts secrets for storage, and masks them in whatever is stored beside them.
package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const minKeyLength = 32

// Key encrypts with AES-256-GCM. It is kept outside the database.
type Key struct {
	aead    cipher.AEAD
	signing []byte
	// Fingerprint tells keys apart and reveals nothing of them.
	Fingerprint []byte
}

// NewKey derives a key from random text.
func NewKey(text string) (*Key, error) {
	if text = strings.TrimSpace(text); len(text) < minKeyLength {
		return nil, fmt.Errorf("the encryption key needs at least %d random characters; `openssl rand -hex 32` makes one", minKeyLength)
	}
	derived, err := hkdf.Key(sha256.New, []byte(text), nil, "millrace secrets", 80)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(derived[:32])
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &Key{aead, derived[48:], derived[32:48]}, err
}

// Seal encrypts a secret for one owner, so that it can't be moved to another's row.
func (k *Key) Seal(secret string, owner []byte) []byte {
	return k.aead.Seal(nil, nil, []byte(secret), owner)
}

// Open decrypts what Seal made. No ciphertext is no secret.
func (k *Key) Open(sealed, owner []byte) (string, error) {
	if sealed == nil {
		return "", nil
	}
	secret, err := k.aead.Open(nil, nil, sealed, owner)
	if err != nil {
		return "", fmt.Errorf("decrypt a secret: %w", err)
	}
	return string(secret), nil
}

// Sign returns 128 bits that only this key can make of a text.
func (k *Key) Sign(text string) []byte {
	mac := hmac.New(sha256.New, k.signing)
	mac.Write([]byte(text))
	return mac.Sum(nil)[:16]
}

// Random returns 256 random bits as text.
func Random() string {
	var b [32]byte
	rand.Read(b[:])
	return hex.EncodeToString(b[:])
}

// ReadKey reads a key from a file.
func ReadKey(path string) (*Key, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return NewKey(string(text))
}

// CreateKeyFile writes a new key unless the file exists. The file appears whole
// and is on disk on return, because a lost key loses every secret.
func CreateKeyFile(path string) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, ".key-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(Random() + "\n")
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
