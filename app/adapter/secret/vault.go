package secret

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"millrace/app/core/value"
)

// Vault encrypts values where they stand inside a step's output. A sealed value is a text, so it goes
// wherever its output does: into a round, a list of items, or a retry. Whatever shows an output calls Hide.
type Vault struct {
	Key   *Key
	Owner []byte
}

const sealedPrefix = "[sealed:"

var sealedText = regexp.MustCompile(`\[sealed:[0-9a-f]{58,}\]`)

// IsSealed reports whether a text came from Seal.
func IsSealed(text string) bool {
	return strings.HasPrefix(text, sealedPrefix) && sealedText.FindString(text) == text
}

// Seal returns the text that stands for v.
func (vault Vault) Seal(v any) string {
	return fmt.Sprintf("%s%x]", sealedPrefix, vault.Key.Seal(string(value.Encode(v)), vault.Owner))
}

// Open returns what a sealed text stands for. Anything else, such as a mock, stands for itself.
func (vault Vault) Open(v any) any {
	text, _ := v.(string)
	if !IsSealed(text) {
		return v
	}
	sealed, _ := hex.DecodeString(text[len(sealedPrefix) : len(text)-1])
	plain, err := vault.Key.Open(sealed, vault.Owner)
	if opened, parseErr := value.JSON(plain).Value(); err == nil && parseErr == nil {
		return opened
	}
	return Mask
}

// Hide puts the mask in place of each sealed value.
func Hide(j value.JSON) value.JSON {
	if !strings.Contains(string(j), sealedPrefix) {
		return j
	}
	return value.JSON(sealedText.ReplaceAllLiteralString(string(j), Mask))
}

// SealedPaths lists where the sealed values are in v.
func SealedPaths(v any) (paths [][]string) {
	below := func(key string, member any) {
		for _, path := range SealedPaths(member) {
			paths = append(paths, append([]string{key}, path...))
		}
	}
	switch v := v.(type) {
	case []any:
		for i, item := range v {
			below(strconv.Itoa(i), item)
		}
	case *value.Object:
		for key, member := range v.All() {
			below(key, member)
		}
	case string:
		if IsSealed(v) {
			return [][]string{nil}
		}
	}
	return paths
}
