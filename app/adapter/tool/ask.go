package tool

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf16"

	"millrace/app/core/run"
	"millrace/app/core/value"
)

// QuestionKey starts the key of each question about a call.
const QuestionKey = "call "

// ApprovalTimeout is how long a call waits for its decision.
const ApprovalTimeout = 7 * 24 * time.Hour

const maxShown = 256 << 10

// These show as nothing, or turn the text around them round.
var unseen = regexp.MustCompile(`[\p{Cf}\p{Co}\x{2028}\x{2029}\x{7f}-\x{9f}\x{FE00}-\x{FE0E}\x{E0100}-\x{E01EF}]`)

// Ask words the approval of a call: a line, and then exactly its arguments. Its key covers both, so an answer holds only for what was shown.
func Ask(key, who, id string, arguments *value.Object) (run.Question, error) {
	exact := unseen.ReplaceAllStringFunc(value.Encode(arguments.Without()).Indented(), func(character string) string {
		var escaped strings.Builder
		for _, unit := range utf16.Encode([]rune(character)) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
		return escaped.String()
	})
	question := run.Question{Key: fmt.Sprintf("%s%s %.8x", QuestionKey, key, sha256.Sum256([]byte(id+exact))), Message: value.Printable(fmt.Sprintf("%s wants to call %s with:\n%s", who, strings.Join(strings.Fields(id), " "), exact))}
	if len(exact) > maxShown {
		return question, fmt.Errorf("its arguments need approval, and are longer than the %d KiB that can be shown", maxShown>>10)
	}
	return question, nil
}
