package workspace

import (
	"fmt"
	"strings"
)

// headBuffer is a writer that keeps the first limit bytes and drops the rest.
type headBuffer struct {
	limit     int
	data      []byte
	truncated bool
}

func (b *headBuffer) Write(data []byte) (int, error) {
	kept := min(len(data), b.limit-len(b.data))
	b.data = append(b.data, data[:kept]...)
	if kept < len(data) {
		b.truncated = true
	}
	return len(data), nil
}

// headTailBuffer keeps a text whole up to a limit. Of a longer one it keeps the head and the tail.
type headTailBuffer struct {
	// limit is the size at which the middle is next dropped.
	limit int
	// endSize is how many bytes are kept of the head, and how many of the tail.
	endSize int
	data    []byte
	dropped int64
}

func (b *headTailBuffer) add(text string) {
	b.data = append(b.data, text...)
	if len(b.data) > b.limit {
		b.dropMiddle()
	}
}

func (b *headTailBuffer) dropMiddle() {
	middle := len(b.data) - 2*b.endSize
	if middle <= 0 {
		return
	}
	b.data = append(b.data[:b.endSize], b.data[b.endSize+middle:]...)
	b.dropped += int64(middle)
	// The text is no longer whole, so from now on the limit only keeps the copying rare.
	b.limit = 4 * b.endSize
}

// String returns the text as valid UTF-8, with a remark in place of what has been dropped.
func (b *headTailBuffer) String() string {
	if b.dropped == 0 {
		return strings.ToValidUTF8(string(b.data), "\uFFFD")
	}
	b.dropMiddle()
	text := fmt.Sprintf("%s\n[… %d bytes are left out …]\n%s", b.data[:b.endSize], b.dropped, b.data[b.endSize:])
	return strings.ToValidUTF8(text, "\uFFFD")
}
