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
	"fmt"
	"strings"
)

const minKeyLength = 32

// Key encrypts with AES-256-GCM and signs with HMAC-SHA256. It is kept outside the database.
type Key struct {
	aead       cipher.AEAD
	signingKey []byte
	// Fingerprint tells keys apart and reveals nothing of them.
	Fingerprint []byte
}

// NewKey derives a key from random text.
func NewKey(text string) (*Key, error) {
	text = strings.TrimSpace(text)
	if len(text) < minKeyLength {
		return nil, fmt.Errorf(
			"the encryption key needs at least %d random characters; `openssl rand -hex 32` makes one", minKeyLength)
	}
	// Stored secrets depend on this label and on the order of the three parts.
	derived, err := hkdf.Key(sha256.New, []byte(text), nil, "millrace secrets", 80)
	if err != nil {
		return nil, fmt.Errorf("derive the keys: %w", err)
	}
	encryptionKey := derived[:32]
	fingerprint := derived[32:48]
	signingKey := derived[48:]

	block, err := aes.NewCipher(encryptionKey)
	if err != nil {
		return nil, fmt.Errorf("create the cipher: %w", err)
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, fmt.Errorf("set up GCM: %w", err)
	}
	return &Key{aead: aead, signingKey: signingKey, Fingerprint: fingerprint}, nil
}

// Seal encrypts a secret for one owner, so that it can't be moved to another's row.
func (k *Key) Seal(secret string, owner []byte) []byte {
	return k.aead.Seal(nil, nil, []byte(secret), owner)
}

// Open decrypts what Seal made for the same owner. For a nil ciphertext it returns "".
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

// Sign returns a 128-bit signature of a text.
func (k *Key) Sign(text string) []byte {
	mac := hmac.New(sha256.New, k.signingKey)
	mac.Write([]byte(text))
	return mac.Sum(nil)[:16]
}

// Random returns 256 random bits as text.
func Random() string {
	var b [32]byte
	rand.Read(b[:])
	return hex.EncodeToString(b[:])
}
