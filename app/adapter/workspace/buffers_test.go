package workspace

import (
	"testing"
)

func TestHeadTailBuffer(t *testing.T) {
	tests := map[string]string{
		"0123456789":       "0123456789",
		"0123456789a":      "01\n[… 7 bytes are left out …]\n9a",
		"0123456789abcdef": "01\n[… 12 bytes are left out …]\nef",
	}
	for text, want := range tests {
		buffer := headTailBuffer{limit: 10, endSize: 2}
		for _, letter := range text {
			buffer.add(string(letter))
		}
		if got := buffer.String(); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
