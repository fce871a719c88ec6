package account

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"millrace/app/core/problem"
)

// MinPassword is the fewest characters that a password may have.
const MinPassword = 10

func checkPassword(password string, problems *problem.List) {
	if length := utf8.RuneCountInString(password); length < MinPassword || length > 1000 {
		problems.Errorf(problem.Path{"password"}, "must have at least %d characters, and at most 1,000", MinPassword)
	}
}

// cost is stored with each hash, so it can be raised without breaking the old ones.
type cost struct {
	memory, passes uint32
	threads        uint8
}

const costFormat = "m=%d,t=%d,p=%d"

var (
	// OWASP's recommendation for Argon2id.
	currentCost = cost{memory: 19 << 10, passes: 2, threads: 1}
	// One hash at a time bounds both the memory that sign-ins can take and the rate of guesses.
	hashing = make(chan struct{}, 1)
)

func hashPassword(password string) string { return currentCost.hash(password, []byte(rand.Text())) }

func (c cost) hash(password string, salt []byte) string {
	hashing <- struct{}{}
	defer func() { <-hashing }()
	// Keyboards differ in how they compose an accent.
	key := argon2.IDKey([]byte(norm.NFKC.String(password)), salt, c.passes, c.memory, c.threads, 32)
	return fmt.Sprintf("$argon2id$v=%d$"+costFormat+"$%s$%s", argon2.Version, c.memory, c.passes, c.threads,
		base64.RawStdEncoding.EncodeToString(salt), base64.RawStdEncoding.EncodeToString(key))
}

// passwordMatches does the same work when there is no stored hash.
func passwordMatches(password, stored string) bool {
	c, salt := currentCost, []byte("no such user")
	if parts := strings.Split(stored, "$"); len(parts) == 6 {
		_, _ = fmt.Sscanf(parts[3], costFormat, &c.memory, &c.passes, &c.threads) // A damaged hash then fails to match.
		salt, _ = base64.RawStdEncoding.DecodeString(parts[4])
	}
	return subtle.ConstantTimeCompare([]byte(c.hash(password, salt)), []byte(stored)) == 1
}
