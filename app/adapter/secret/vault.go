package secret

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"millrace/app/core/value"
)

// Vault encrypts the sensitive values inside a step's output, in place. A sealed value is a text, so it goes
// wherever its output does: into a round, a list of items, or a retry. Code that shows an output must call Hide.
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

// Seal encrypts v, and returns it as a text.
func (vault Vault) Seal(v any) string {
	return fmt.Sprintf("%s%x]", sealedPrefix, vault.Key.Seal(string(value.Encode(v)), vault.Owner))
}

// Open decrypts a sealed text, or returns Mask if it can't. It returns any other value, such as a mock, as it is.
func (vault Vault) Open(v any) any {
	text, _ := v.(string)
	if !IsSealed(text) {
		return v
	}
	sealed, err := hex.DecodeString(text[len(sealedPrefix) : len(text)-1])
	if err != nil {
		return Mask
	}
	plain, err := vault.Key.Open(sealed, vault.Owner)
	if err != nil {
		return Mask
	}
	opened, err := value.JSON(plain).Value()
	if err != nil {
		return Mask
	}
	return opened
}

// Hide replaces each sealed value with Mask.
func Hide(j value.JSON) value.JSON {
	if !strings.Contains(string(j), sealedPrefix) {
		return j
	}
	return value.JSON(sealedText.ReplaceAllLiteralString(string(j), Mask))
}

// SealedPaths returns the path of each sealed value in v. If v itself is sealed, that is one empty path.
func SealedPaths(v any) [][]string {
	var paths [][]string
	addPathsIn := func(key string, member any) {
		for _, path := range SealedPaths(member) {
			paths = append(paths, append([]string{key}, path...))
		}
	}
	switch v := v.(type) {
	case []any:
		for i, item := range v {
			addPathsIn(strconv.Itoa(i), item)
		}
	case *value.Object:
		for key, member := range v.All() {
			addPathsIn(key, member)
		}
	case string:
		if IsSealed(v) {
			return [][]string{nil}
		}
	}
	return paths
}
