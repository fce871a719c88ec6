package secret

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"millrace/app/core/value"
)

// Mask is the text that replaces a secret.
const Mask = "[secret]"

// MinLengthInsideWords is the length from which a secret is masked wherever it appears. A shorter one
// is masked only as a whole word, because it would turn up by chance inside ordinary words.
const MinLengthInsideWords = 8

// IsDistinctive reports whether a secret is unusual enough to be masked outside the step that has used it.
// One such as "yes" or "2400" appears in too much ordinary data.
func IsDistinctive(secret string) bool {
	const minTextLength, minNumberLength = 4, 6
	isNumber := strings.Trim(secret, "0123456789") == ""
	if isNumber {
		return len(secret) >= minNumberLength
	}
	return len(secret) >= minTextLength
}

// Masker removes from text the secrets that it has been given. The zero value is ready to use,
// and it is safe for concurrent use.
type Masker struct {
	mu      sync.RWMutex
	secrets map[string]bool
	// spellings lists the ways in which the secrets may be written, and hasSpelling is the same as a set.
	spellings   []spelling
	hasSpelling map[spelling]bool
	sorted      bool
}

// Add makes the masker mask a secret and its parts: plain, escaped for a URL, JSON or HTML, and in base64.
func (m *Masker) Add(secret string) {
	if secret == "" || m.has(secret) {
		return
	}
	for _, part := range partsOf(secret) {
		m.Add(part)
	}
	m.addSpellings(secret)
}

func (m *Masker) has(secret string) bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.secrets[secret]
}

func (m *Masker) addSpellings(secret string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.secrets[secret] {
		return
	}
	if m.secrets == nil {
		m.secrets = map[string]bool{}
		m.hasSpelling = map[spelling]bool{}
	}
	m.secrets[secret] = true
	m.sorted = false

	isShort := utf8.RuneCountInString(secret) < MinLengthInsideWords
	if !isShort && strings.ContainsFunc(secret, mayBeEscaped) {
		m.spellings = append(m.spellings, spelling{text: secret, escaped: newEscapedMatcher(secret)})
	}
	for _, text := range encodingsOf(secret, isShort) {
		s := spelling{text: text, wholeWord: isShort}
		if text != "" && !m.hasSpelling[s] {
			m.spellings = append(m.spellings, s)
			m.hasSpelling[s] = true
		}
	}
}

// longestFirst returns the spellings by falling length, so that a secret which contains another is masked whole.
func (m *Masker) longestFirst() []spelling {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.sorted {
		// It sorts a copy, because other goroutines may still be reading the slice that they were given.
		byLength := func(a, b spelling) int { return len(b.text) - len(a.text) }
		m.spellings = slices.SortedStableFunc(slices.Values(m.spellings), byLength)
		m.sorted = true
	}
	return m.spellings
}

// IsEmpty reports whether the masker has been given no secret.
func (m *Masker) IsEmpty() bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return len(m.secrets) == 0
}

// Shared returns a new masker that has only the distinctive secrets.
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

// Text masks the secrets in text.
func (m *Masker) Text(text string) string {
	for _, s := range m.longestFirst() {
		if s.escaped != nil {
			text = s.escaped.mask(text)
		}
		if s.wholeWord {
			text = maskWord(text, s.text)
		} else {
			text = strings.ReplaceAll(text, s.text, Mask)
		}
	}
	return text
}

// Message is like Text, and also masks the start of a secret that a message has quoted and cut short with "…".
func (m *Masker) Message(text string) string {
	const maxPieces = 20
	pieces := strings.SplitAfterN(m.Text(text), "…", maxPieces)
	for i, piece := range pieces {
		if kept, wasCut := strings.CutSuffix(piece, "…"); wasCut {
			pieces[i] = m.maskCutEnd(kept) + "…"
		}
	}
	return strings.Join(pieces, "")
}

// maskCutEnd masks the end of a text if that is the start of a secret.
func (m *Masker) maskCutEnd(text string) string {
	const minPrefix, maxPrefix = 4, 300
	for _, s := range m.longestFirst() {
		for n := min(len(s.text), len(text), maxPrefix); n >= minPrefix; n-- {
			if before, found := strings.CutSuffix(text, s.text[:n]); found {
				text = before + Mask
				break
			}
		}
	}
	return text
}

// Value masks the secrets in v's texts, keys and numbers. It leaves sealed values as they are.
func (m *Masker) Value(v any) any {
	if len(m.longestFirst()) == 0 {
		return v
	}
	return value.MapText(v, func(text string) string {
		if IsSealed(text) {
			return text
		}
		return m.Text(text)
	})
}

// maskWord masks word wherever it has no letter or digit next to it.
func maskWord(text, word string) string {
	var out strings.Builder
	copied := 0 // The text before this offset is in out.
	searchFrom := 0
	for {
		offset := strings.Index(text[searchFrom:], word)
		if offset < 0 {
			return out.String() + text[copied:]
		}
		start := searchFrom + offset
		end := start + len(word)
		before, _ := utf8.DecodeLastRuneInString(text[:start])
		after, _ := utf8.DecodeRuneInString(text[end:])
		if isWordRune(before) || isWordRune(after) {
			searchFrom = start + 1
			continue
		}
		out.WriteString(text[copied:start])
		out.WriteString(Mask)
		copied = end
		searchFrom = end
	}
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
