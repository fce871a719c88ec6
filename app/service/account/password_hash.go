package account

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"
)

// hashCost holds the parameters of Argon2id. They are stored with each hash, so they can be raised without breaking
// the old hashes.
type hashCost struct {
	memoryKiB, passes uint32
	threads           uint8
}

const costFormat = "m=%d,t=%d,p=%d"

var (
	// currentCost is OWASP's recommendation.
	currentCost = hashCost{memoryKiB: 19 << 10, passes: 2, threads: 1}
	// hashSlot allows one hash at a time, which bounds both the memory that sign-ins can take and the rate of guesses.
	hashSlot = make(chan struct{}, 1)
)

func hashPassword(password string) string { return currentCost.hash(password, []byte(rand.Text())) }

// hash returns a text of the form $argon2id$version$cost$salt$key.
func (c hashCost) hash(password string, salt []byte) string {
	hashSlot <- struct{}{}
	defer func() { <-hashSlot }()

	normalized := norm.NFKC.String(password) // Keyboards differ in how they compose an accent.
	key := argon2.IDKey([]byte(normalized), salt, c.passes, c.memoryKiB, c.threads, 32)
	cost := fmt.Sprintf(costFormat, c.memoryKiB, c.passes, c.threads)
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf("$argon2id$v=%d$%s$%s$%s", argon2.Version, cost, encode(salt), encode(key))
}

// passwordMatches reports whether a password has the stored hash. It takes just as long if there is no stored hash,
// so that its time doesn't reveal whether an account exists.
func passwordMatches(password, stored string) bool {
	cost := currentCost
	salt := []byte("no such user")
	if parts := strings.Split(stored, "$"); len(parts) == 6 {
		// A damaged hash needs no error, because it then fails to match.
		_, _ = fmt.Sscanf(parts[3], costFormat, &cost.memoryKiB, &cost.passes, &cost.threads)
		salt, _ = base64.RawStdEncoding.DecodeString(parts[4])
	}
	return subtle.ConstantTimeCompare([]byte(cost.hash(password, salt)), []byte(stored)) == 1
}
