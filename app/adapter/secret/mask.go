package secret

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"millrace/app/core/value"
)

// Mask stands where a secret was.
const Mask = "[secret]"

// MinInsideWords is the length from which a secret is masked anywhere. A shorter one would turn up by chance inside ordinary words.
const MinInsideWords = 8

// IsDistinctive reports whether a secret is looked for outside the step that has used it.
// One such as yes or 2400 is in too much ordinary data.
func IsDistinctive(secret string) bool {
	const minText, minDigits = 4, 6
	return len(secret) >= minDigits || len(secret) >= minText && strings.Trim(secret, "0123456789") != ""
}

// Masker removes the secrets that it was given from text. The zero value knows none. It is safe for concurrent use.
type Masker struct {
	mu      sync.RWMutex
	secrets map[string]bool
	forms   []form
	known   map[form]bool
	sorted  bool
}

// form is one way in which a secret may be written.
type form struct {
	text      string
	wholeWord bool
	// escaped is set on the plain form of a secret with characters that each writer of JSON, HTML or URLs escapes in its own way.
	escaped *escaped
}

type escaped struct {
	// word is in every spelling, so most texts need no search.
	word    string
	pattern func() *regexp.Regexp
}

var percentEscape = regexp.MustCompile(`%[0-9A-F]{2}`)

// Add teaches the masker a secret: plain, escaped for a URL, JSON or HTML, and in base64.
func (m *Masker) Add(secret string) {
	if m.knows(secret) {
		return
	}
	for _, part := range partsOf(secret) {
		m.Add(part)
	}
	m.addForms(secret)
}

func (m *Masker) knows(secret string) bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.secrets[secret]
}

func (m *Masker) addForms(secret string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if secret == "" || m.secrets[secret] {
		return
	} else if m.secrets == nil {
		m.secrets, m.known = map[string]bool{}, map[form]bool{}
	}
	m.secrets[secret], m.sorted = true, false
	quoted := string(value.Encode(secret))
	inJSON, query := quoted[1:len(quoted)-1], url.QueryEscape(secret)
	spellings := []string{secret, inJSON, strings.ReplaceAll(inJSON, "/", `\/`)}
	for _, encoded := range []string{query, strings.ReplaceAll(query, "+", "%20"), strings.ReplaceAll(query, "%2F", "/"), url.PathEscape(secret)} {
		spellings = append(spellings, encoded, percentEscape.ReplaceAllStringFunc(encoded, strings.ToLower))
	}
	short := utf8.RuneCountInString(secret) < MinInsideWords
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		spellings = append(spellings, encoding.EncodeToString([]byte(secret)))
		for offset := 0; offset < 3 && !short; offset++ {
			spellings = append(spellings, base64Core(encoding, secret, offset))
		}
	}
	spellings = append(spellings, wrappedBase64(secret)...)
	if !short && strings.ContainsFunc(secret, mayBeEscaped) {
		word := slices.MaxFunc(append(strings.FieldsFunc(secret, mayBeEscaped), ""), func(a, b string) int { return len(a) - len(b) })
		m.forms = append(m.forms, form{text: secret, escaped: &escaped{word, sync.OnceValue(func() *regexp.Regexp { return escapedPattern(secret) })}})
	}
	for _, text := range spellings {
		if f := (form{text: text, wholeWord: short}); text != "" && !m.known[f] {
			m.forms, m.known[f] = append(m.forms, f), true
		}
	}
}

// ordered has the longest form first, so that a secret that holds another is masked whole.
func (m *Masker) ordered() []form {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.sorted {
		m.forms, m.sorted = slices.SortedStableFunc(slices.Values(m.forms), func(a, b form) int { return len(b.text) - len(a.text) }), true
	}
	return m.forms
}

// wrappedBase64 gives the lines of a long secret's encoding. The program base64 breaks them at 76 columns, and openssl at 64.
func wrappedBase64(secret string) (lines []string) {
	for _, width := range []int{76, 64} {
		for line := range slices.Chunk([]byte(base64Core(base64.RawStdEncoding, secret, 0)), width) {
			if len(line) >= MinInsideWords {
				lines = append(lines, string(line))
			}
		}
	}
	return lines
}

// base64Core is the part of an encoding that depends on the secret alone, when
// the secret starts offset bytes into a group of three, as after "user:".
func base64Core(encoding *base64.Encoding, secret string, offset int) string {
	encoded := encoding.EncodeToString(append(make([]byte, offset), secret...))
	return encoded[(offset*8+5)/6 : (offset+len(secret))*8/6]
}

// Text masks the secrets in text.
func (m *Masker) Text(text string) string {
	for _, f := range m.ordered() {
		if e := f.escaped; e != nil && strings.Contains(text, e.word) && strings.ContainsAny(text, `\&%`) {
			text = e.pattern().ReplaceAllLiteralString(text, Mask)
		}
		if f.wholeWord {
			text = maskWord(text, f.text)
		} else {
			text = strings.ReplaceAll(text, f.text, Mask)
		}
	}
	return text
}

// Shared returns a masker that knows those of the secrets that are distinctive.
func (m *Masker) Shared() *Masker {
	m.mu.RLock()
	defer m.mu.RUnlock()
	shared := &Masker{}
	for secret := range m.secrets {
		if IsDistinctive(secret) {
			shared.Add(secret)
		}
	}
	return shared
}

// Message is Text for a message, which may quote a value that it has cut short with "…".
func (m *Masker) Message(text string) string {
	pieces := strings.SplitAfterN(m.Text(text), "…", 20)
	for i, piece := range pieces {
		kept, wasCut := strings.CutSuffix(piece, "…")
		for _, f := range m.ordered() {
			for n := min(len(f.text), len(kept), 300); wasCut && n >= 4; n-- {
				if strings.HasSuffix(kept, f.text[:n]) {
					kept = kept[:len(kept)-n] + Mask
					pieces[i] = kept + "…"
					break
				}
			}
		}
	}
	return strings.Join(pieces, "")
}

// Value masks the secrets in v's texts, keys and numbers.
func (m *Masker) Value(v any) any {
	if len(m.ordered()) == 0 {
		return v
	}
	return value.MapText(v, func(text string) string {
		if IsSealed(text) {
			return text
		}
		return m.Text(text)
	})
}

func maskWord(text, word string) string {
	var out strings.Builder
	copied := 0
	for from := 0; ; {
		at := strings.Index(text[from:], word)
		if at < 0 {
			return out.String() + text[copied:]
		}
		start, end := from+at, from+at+len(word)
		before, _ := utf8.DecodeLastRuneInString(text[:start])
		after, _ := utf8.DecodeRuneInString(text[end:])
		if from = start + 1; !inWord(before) && !inWord(after) {
			out.WriteString(text[copied:start] + Mask)
			copied, from = end, end
		}
	}
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func mayBeEscaped(r rune) bool { return r >= utf8.RuneSelf || !inWord(r) }

// escapedPattern matches a secret in which any of the characters is escaped, once or more.
func escapedPattern(secret string) *regexp.Regexp {
	var pattern strings.Builder
	for _, r := range secret {
		if !mayBeEscaped(r) {
			pattern.WriteRune(r)
			continue
		}
		pattern.WriteString(`(?:\\*` + regexp.QuoteMeta(string(r)) + `|&(?:amp;)*#?\w+;|\\+[bfnrt]|(?i:`)
		for _, b := range []byte(string(r)) {
			fmt.Fprintf(&pattern, `%%(?:25)*%02x`, b)
		}
		pattern.WriteString("|")
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&pattern, `\\+u%04x`, unit)
		}
		pattern.WriteString(`))`)
	}
	return regexp.MustCompile(pattern.String())
}
