package secret

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"millrace/app/core/value"
)

// spelling is one way in which a secret may be written.
type spelling struct {
	text string
	// wholeWord is set for a short secret, which is not masked inside a word.
	wholeWord bool
	// escaped is set on the plain spelling of a secret that has characters which may be escaped.
	escaped *escapedMatcher
}

var percentEscape = regexp.MustCompile(`%[0-9A-F]{2}`)

// encodingsOf returns a secret as it is, and as it appears in JSON, in a URL and in base64. The list may have repeats.
func encodingsOf(secret string, isShort bool) []string {
	quoted := string(value.Encode(secret))
	inJSON := quoted[1 : len(quoted)-1]
	texts := []string{secret, inJSON, strings.ReplaceAll(inJSON, "/", `\/`)}

	inQuery := url.QueryEscape(secret)
	inURLs := []string{
		inQuery,
		strings.ReplaceAll(inQuery, "+", "%20"),
		strings.ReplaceAll(inQuery, "%2F", "/"),
		url.PathEscape(secret),
	}
	for _, inURL := range inURLs {
		texts = append(texts, inURL, percentEscape.ReplaceAllStringFunc(inURL, strings.ToLower))
	}

	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		texts = append(texts, encoding.EncodeToString([]byte(secret)))
		if isShort {
			continue
		}
		for offset := range 3 {
			texts = append(texts, base64Inside(encoding, secret, offset))
		}
	}
	return append(texts, base64Lines(secret)...)
}

// base64Inside returns the part of a longer text's encoding that depends on the secret alone,
// when the secret starts offset bytes into a group of three, as it does after "user:".
func base64Inside(encoding *base64.Encoding, secret string, offset int) string {
	encoded := encoding.EncodeToString(append(make([]byte, offset), secret...))
	// Each character holds six bits. Those that share bits with the text before or after are left out.
	first := (offset*8 + 5) / 6
	end := (offset + len(secret)) * 8 / 6
	return encoded[first:end]
}

// base64Lines returns the lines of a long secret's encoding. The program base64 breaks them
// at 76 columns, and openssl at 64.
func base64Lines(secret string) []string {
	encoded := []byte(base64Inside(base64.RawStdEncoding, secret, 0))
	var lines []string
	for _, width := range []int{76, 64} {
		for line := range slices.Chunk(encoded, width) {
			if len(line) >= MinLengthInsideWords {
				lines = append(lines, string(line))
			}
		}
	}
	return lines
}

// escapedMatcher finds a secret in which any of the characters are escaped. No list of spellings
// could, because each writer of JSON, HTML or URLs escapes other characters, in its own way.
type escapedMatcher struct {
	// literal is the longest part of the secret that is never escaped. A text that lacks it needs no search.
	literal string
	// pattern is compiled on first use.
	pattern func() *regexp.Regexp
}

func newEscapedMatcher(secret string) *escapedMatcher {
	var longest string
	for literal := range strings.FieldsFuncSeq(secret, mayBeEscaped) {
		if len(literal) > len(longest) {
			longest = literal
		}
	}
	return &escapedMatcher{
		literal: longest,
		pattern: sync.OnceValue(func() *regexp.Regexp { return escapedPattern(secret) }),
	}
}

func (e *escapedMatcher) mask(text string) string {
	if !strings.Contains(text, e.literal) || !strings.ContainsAny(text, `\&%`) {
		return text
	}
	return e.pattern().ReplaceAllLiteralString(text, Mask)
}

func mayBeEscaped(r rune) bool { return r >= utf8.RuneSelf || !isWordRune(r) }

// escapedPattern matches a secret in which any of the characters is escaped, once or more.
func escapedPattern(secret string) *regexp.Regexp {
	var pattern strings.Builder
	for _, r := range secret {
		if !mayBeEscaped(r) {
			pattern.WriteRune(r)
			continue
		}
		// The character itself after any backslashes, an HTML entity, or an escape such as \n.
		pattern.WriteString(`(?:\\*` + regexp.QuoteMeta(string(r)) + `|&(?:amp;)*#?\w+;|\\+[bfnrt]|(?i:`)
		// Its bytes as %xx.
		for _, b := range []byte(string(r)) {
			fmt.Fprintf(&pattern, `%%(?:25)*%02x`, b)
		}
		pattern.WriteString("|")
		// Its UTF-16 units as \uxxxx.
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&pattern, `\\+u%04x`, unit)
		}
		pattern.WriteString(`))`)
	}
	return regexp.MustCompile(pattern.String())
}
