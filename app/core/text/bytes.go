package text

import (
	"bytes"
	"fmt"
	"mime"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/ianaindex"
)

// ToUTF8 is Decode for a caller that goes on with bytes. It returns data itself if that needs no change.
func ToUTF8(data []byte, contentType string) ([]byte, error) {
	decoded, err := Decode(data, contentType)
	if err != nil {
		return nil, err
	}
	if decoded == string(data) {
		return data, nil
	}
	return []byte(decoded), nil
}

// Quotable returns what a message can quote of some bytes: their text, or else as much of their start as is text.
func Quotable(data []byte, contentType string) string {
	if decoded, err := Decode(data, contentType); err == nil {
		return decoded
	}
	end := bytes.IndexFunc(data, func(r rune) bool { return r == 0 || r == utf8.RuneError })
	if end < 0 {
		return string(data)
	}
	return string(data[:end])
}

var (
	binaryType = regexp.MustCompile(`(?i)^\s*(?:(?:image|audio|video|font)/|application/(?:x-)?` +
		`(?:pdf|zip|gzip|tar|7z|bzip|msword|wasm|protobuf|msgpack|cbor|vnd\.openxmlformats|vnd\.oasis\.opendocument))`)
	// textSubtype matches the few of those that are text all the same, such as SVG and playlists.
	textSubtype = regexp.MustCompile(`(?i)^[^;]*(?:\+xml|\+json|mpegurl)`)
)

// IsBinaryFormat reports whether a content type, or the start of some bytes, names a format that is not text.
// Such bytes may happen to be valid in a charset, as those of a simple PDF are.
func IsBinaryFormat(start []byte, contentType string) bool {
	return bytes.HasPrefix(start, []byte("%PDF-")) || binaryType.MatchString(contentType) && !textSubtype.MatchString(contentType)
}

// Encode writes a text in the charset that a content type names or, for XML and HTML, that the text itself does.
// Without one that is known, it stays UTF-8.
func Encode(content, contentType string) (string, error) {
	mediaType, parameters, _ := mime.ParseMediaType(contentType)
	charset := parameters["charset"]
	if charset == "" && (strings.HasSuffix(mediaType, "xml") || mediaType == "text/html") {
		charset = declaredIn([]byte(content[:min(len(content), headBytes)]))
	}
	if charset == "" || strings.EqualFold(charset, "utf-8") {
		return content, nil
	}
	encoding, _ := ianaindex.IANA.Encoding(charset) // It is nil beside an error.
	if encoding == nil {
		return content, nil
	}
	encoded, err := encoding.NewEncoder().String(content)
	if err != nil {
		return "", fmt.Errorf("it has a character that the charset %s lacks; put charset=utf-8 in its Content-Type", charset)
	}
	return encoded, nil
}
