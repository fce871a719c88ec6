package secret

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestASecretIsFoundWhereverThePiecesOfAFileEnd(t *testing.T) {
	const key = "key-5f2c91d7"
	var m Masker
	m.Add(key)
	m.Add("pin")
	for before := pieceBytes - len(key) - 1; before <= pieceBytes+1; before++ {
		start := strings.Repeat("x", before)
		masked, err := io.ReadAll(m.Reader(strings.NewReader(start + key)))
		if err != nil || string(masked) != start+Mask {
			t.Errorf("after %d bytes: got %q, %v", before, masked[before:], err)
		}
		if _, err := io.ReadAll(m.Guard(strings.NewReader(start + key))); !errors.Is(err, ErrInBytes) {
			t.Errorf("after %d bytes: got %v", before, err)
		}
		clean := start + "\x00\xff pin "
		if kept, err := io.ReadAll(m.Guard(strings.NewReader(clean))); err != nil || string(kept) != clean {
			t.Errorf("after %d bytes: the file was changed, or %v", before, err)
		}
	}
	if _, err := io.ReadAll(m.Reader(iotest.ErrReader(io.ErrUnexpectedEOF))); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a file that broke off gave %v", err)
	}
}
