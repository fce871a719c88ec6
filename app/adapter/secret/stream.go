package secret

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Stream masks a text that arrives in pieces, where a secret may be split between two.
type Stream struct {
	Masker *Masker
	held   strings.Builder
}

// Next returns as much as is safe to show, and holds the rest back for the next piece.
func (s *Stream) Next(piece string) string {
	end := s.Masker.safeEnd(piece)
	if end == 0 {
		s.held.WriteString(piece)
		return s.overflow()
	}
	safe := s.held.String() + piece[:end]
	s.held.Reset()
	s.held.WriteString(piece[end:])
	return s.Masker.Text(safe)
}

// A text with no safe end is let through in parts, each this far from what may be the start of a secret.
const margin = 256 << 10

func (s *Stream) overflow() string {
	if s.held.Len() < 4*margin {
		return ""
	}
	masked := s.Rest()
	cut := max(len(masked)-margin, 0)
	s.held.WriteString(masked[cut:])
	return masked[:cut]
}

// Rest returns what is held back, once the text has ended.
func (s *Stream) Rest() string {
	defer s.held.Reset()
	return s.Masker.Text(s.held.String())
}

// safeEnd is just after the last character that no spelling of a secret can have. Escapes and encodings are all visible ASCII.
func (m *Masker) safeEnd(text string) (end int) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for end = len(text); end > 0 && len(m.secrets) > 0; {
		r, width := utf8.DecodeLastRuneInString(text[:end])
		if (unicode.IsSpace(r) || r >= utf8.RuneSelf && r != utf8.RuneError) && !m.inSecret(r) {
			break
		}
		end -= width
	}
	return end
}

func (m *Masker) inSecret(r rune) bool {
	for secret := range m.secrets {
		if strings.ContainsRune(secret, r) {
			return true
		}
	}
	return false
}
