// Package text is the one place where bytes from outside become text.
package text

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"mime"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrNotText is wrapped by the error for bytes that are not valid in their charset.
var ErrNotText = errors.New("not valid text")

// ownCharset matches the charset that an XML or HTML document names near its start.
var ownCharset = regexp.MustCompile(`(?is)^\s*(?:<\?xml[^>]*\sencoding|(?:<.*?)?<meta\s[^>]*\bcharset)\s*=\s*["']?([\w.:-]+)`)

// Decode reads bytes in the charset that their byte-order mark gives, or else their content type, or else the
// XML or HTML in them. Without any of those they are UTF-8. Nothing is guessed, and nothing is replaced.
func Decode(data []byte, contentType string) (string, error) {
	_, parameters, _ := mime.ParseMediaType(contentType)
	if _, err := htmlindex.Get(parameters["charset"]); err == nil {
		return DecodeAs(data, parameters["charset"])
	}
	return DecodeAs(data, cmp.Or(declaredIn(data), "utf-8"))
}

// headBytes is how far into a document its own charset is looked for.
const headBytes = 1024

// declaredIn returns the charset that an XML or HTML document names, or "".
func declaredIn(data []byte) string {
	match := ownCharset.FindSubmatch(data[:min(len(data), headBytes)])
	if match == nil {
		return ""
	}
	// A document whose declaration could be read as ASCII is not in UTF-16, whatever it says.
	if charset := strings.ToLower(string(match[1])); !strings.HasPrefix(charset, "utf-16") {
		return charset
	}
	return ""
}

// DecodeAs reads bytes in a charset, such as windows-1252, unless a byte-order mark gives another.
func DecodeAs(data []byte, charset string) (string, error) {
	encoding, err := htmlindex.Get(charset)
	if err != nil {
		return "", fmt.Errorf("%w: the charset %q is unknown", ErrNotText, charset)
	}
	if withoutMark, marked := bytes.CutPrefix(data, []byte("\uFEFF")); marked || encoding == unicode.UTF8 && utf8.Valid(data) {
		return checked(withoutMark, utf8.Valid(withoutMark), "utf-8")
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), data)
	// A decoder writes U+FFFD for what it can't read.
	return checked(decoded, err == nil && !bytes.ContainsRune(decoded, utf8.RuneError), charset)
}

// checked also refuses a zero byte, which is valid in most charsets but is a sure sign of something else.
func checked(decoded []byte, isValid bool, charset string) (string, error) {
	if !isValid || bytes.IndexByte(decoded, 0) >= 0 {
		return "", fmt.Errorf("%w in %s", ErrNotText, charset)
	}
	return string(decoded), nil
}
