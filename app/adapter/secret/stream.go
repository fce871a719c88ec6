package secret

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Stream masks a text that arrives in pieces, where a secret may be split between two.
type Stream struct {
	Masker *Masker
	// held is the end of the text so far, which may be the start of a secret.
	held strings.Builder
}

// Next returns as much as is safe to show, and holds the rest back for the next piece.
func (s *Stream) Next(piece string) string {
	end := s.Masker.safeEnd(piece)
	if end == 0 {
		s.held.WriteString(piece)
		return s.releaseOverflow()
	}
	safe := s.held.String() + piece[:end]
	s.held.Reset()
	s.held.WriteString(piece[end:])
	return s.Masker.Text(safe)
}

const (
	// maxHeldBytes is how much a stream holds back of a text that has no safe place to end.
	maxHeldBytes = 1 << 20
	// overflowMargin is how much of that it still holds afterwards. It is longer than any spelling of a secret.
	overflowMargin = 256 << 10
)

// releaseOverflow returns the masked start of what is held back, once that has grown too long.
func (s *Stream) releaseOverflow() string {
	if s.held.Len() < maxHeldBytes {
		return ""
	}
	masked := s.Rest()
	cut := max(len(masked)-overflowMargin, 0)
	s.held.WriteString(masked[cut:])
	return masked[:cut]
}

// Rest returns what is held back, once the text has ended.
func (s *Stream) Rest() string {
	defer s.held.Reset()
	return s.Masker.Text(s.held.String())
}

// safeEnd returns the offset just after the last character that can't be part of any spelling of a secret,
// or 0 if there is none. Escapes and encodings use only visible ASCII, so any other character will do
// unless a secret itself has it.
func (m *Masker) safeEnd(text string) int {
	m.mu.RLock()
	defer m.mu.RUnlock()
	end := len(text)
	if len(m.secrets) == 0 {
		return end
	}
	for end > 0 {
		r, width := utf8.DecodeLastRuneInString(text[:end])
		// RuneError may be the start of a character whose rest comes in the next piece.
		neverInEncoding := unicode.IsSpace(r) || (r >= utf8.RuneSelf && r != utf8.RuneError)
		if neverInEncoding && !m.anySecretHas(r) {
			break
		}
		end -= width
	}
	return end
}

func (m *Masker) anySecretHas(r rune) bool {
	for secret := range m.secrets {
		if strings.ContainsRune(secret, r) {
			return true
		}
	}
	return false
}
