package secret

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"
)

// ErrInBytes ends a reader from Guard that has come to a secret.
var ErrInBytes = errors.New("the bytes hold a secret")

// Reader returns the text that source gives, with its secrets masked.
func (m *Masker) Reader(source io.Reader) io.Reader {
	if len(m.longestFirst()) == 0 {
		return source
	}
	stream := &Stream{Masker: m}
	return &pieceReader{source: source, change: func(piece []byte, isLast bool) ([]byte, error) {
		masked := stream.Next(string(piece))
		if isLast {
			masked += stream.Rest()
		}
		return []byte(masked), nil
	}}
}

// Guard is for bytes that a mask would damage. It returns them unchanged, and fails with ErrInBytes at a secret.
// It doesn't look for short secrets, which a large file holds by chance.
func (m *Masker) Guard(source io.Reader) io.Reader {
	long := m.withoutShort()
	spellings := long.longestFirst()
	if len(spellings) == 0 {
		return source
	}
	// A secret may lie across two pieces, with each of its characters escaped.
	const longestEscape = 12
	overlap := longestEscape * len(spellings[0].text)
	var window string
	return &pieceReader{source: source, change: func(piece []byte, _ bool) ([]byte, error) {
		// Without its zero bytes, UTF-16 reads as ASCII.
		window = window[max(len(window)-overlap, 0):] + string(bytes.ReplaceAll(piece, []byte{0}, nil))
		if long.Text(window) != window {
			return nil, ErrInBytes
		}
		return piece, nil
	}}
}

func (m *Masker) withoutShort() *Masker {
	m.mu.RLock()
	defer m.mu.RUnlock()
	long := &Masker{}
	for secret := range m.secrets {
		if utf8.RuneCountInString(secret) >= MinLengthInsideWords {
			long.addSpellings(secret)
		}
	}
	return long
}

const pieceBytes = 64 << 10

// pieceReader passes what it reads through a function, a piece at a time.
type pieceReader struct {
	source io.Reader
	change func(piece []byte, isLast bool) ([]byte, error)

	piece bytes.Buffer
	// ready is what has been changed and not yet read. err follows it.
	ready []byte
	err   error
}

func (r *pieceReader) Read(p []byte) (int, error) {
	for len(r.ready) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.ready, r.err = r.next()
	}
	n := copy(p, r.ready)
	r.ready = r.ready[n:]
	return n, nil
}

func (r *pieceReader) next() ([]byte, error) {
	r.piece.Reset()
	length, err := r.piece.ReadFrom(io.LimitReader(r.source, pieceBytes))
	if err != nil {
		return nil, err
	}
	isLast := length < pieceBytes
	changed, err := r.change(r.piece.Bytes(), isLast)
	if err == nil && isLast {
		return changed, io.EOF
	}
	return changed, err
}
