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

// QuestionKeyPrefix starts the key of each question about a tool call.
const QuestionKeyPrefix = "call "

// ApprovalTimeout is how long a call waits for its decision.
const ApprovalTimeout = 7 * 24 * time.Hour

// maxShownArguments is how many bytes of arguments an approval can show.
const maxShownArguments = 256 << 10

// ApprovalQuestion returns the question that asks a person to approve a call. It shows the exact arguments, and its key
// includes a hash of the tool and the arguments, so that an answer holds only for what was shown.
func ApprovalQuestion(callKey, caller, toolID string, arguments *value.Object) (run.Question, error) {
	shown := escapeInvisible(value.Encode(arguments.Without()).Indented())
	if len(shown) > maxShownArguments {
		return run.Question{}, fmt.Errorf(
			"its arguments need approval, and are longer than the %d KiB that can be shown", maxShownArguments>>10)
	}
	oneLineID := strings.Join(strings.Fields(toolID), " ")
	return run.Question{
		Key:     fmt.Sprintf("%s%s %.8x", QuestionKeyPrefix, callKey, sha256.Sum256([]byte(toolID+shown))),
		Message: value.Printable(fmt.Sprintf("%s wants to call %s with:\n%s", caller, oneLineID, shown)),
	}, nil
}

// invisible matches the characters that show as nothing, or that reverse the text around them.
var invisible = regexp.MustCompile(`[\p{Cf}\p{Co}\x{2028}\x{2029}\x{7f}-\x{9f}\x{FE00}-\x{FE0E}\x{E0100}-\x{E01EF}]`)

// escapeInvisible writes each invisible character of a JSON text as a \u escape.
func escapeInvisible(text string) string {
	return invisible.ReplaceAllStringFunc(text, func(character string) string {
		var escaped strings.Builder
		for _, unit := range utf16.Encode([]rune(character)) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
		return escaped.String()
	})
}
