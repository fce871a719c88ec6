package tool

import (
	"bytes"
	"io"
	"strings"
	"sync"
	"unicode"

	"millrace/app/adapter/outbound"
	"millrace/app/core/value"
)

const (
	// A result often comes twice in one message, as text and as a structure.
	maxMessage = 2 * value.MaxBytes
	maxStderr  = 600
)

// wire sees what passes between the SDK and a server, for the little that the SDK doesn't keep.
type wire struct {
	mu            sync.Mutex
	heard, stderr []byte
	err           error
	// stop ends a server that is a process.
	stop func()
}

func (w *wire) reset() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.heard, w.err = nil, nil
}

func (w *wire) note(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.err = err
}

func (w *wire) trouble() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

func (w *wire) hangUp() {
	if w.stop != nil {
		w.stop()
	}
}

func (w *wire) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.heard)+len(data) > maxMessage {
		w.err = outbound.ErrTooLarge
		return 0, w.err
	}
	w.heard = append(w.heard, data...)
	return len(data), nil
}

func (w *wire) tap(body io.ReadCloser) io.ReadCloser {
	return struct {
		io.Reader
		io.Closer
	}{io.TeeReader(body, w), body}
}

func readCloser(data []byte) io.ReadCloser { return io.NopCloser(bytes.NewReader(data)) }

// structuredContent is the latest call's, with all of its digits. The SDK decodes it into floats, which would change a long id.
func (w *wire) structuredContent() (found any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, message := range append(bytes.Split(w.heard, []byte("\n")), w.heard) {
		if bytes.Contains(message, []byte(`"structuredContent"`)) && found == nil {
			response, _ := value.JSON(bytes.TrimPrefix(message, []byte("data:"))).Object() // Other lines are no messages.
			found = response.Object("result").Get("structuredContent")
		}
	}
	return found
}

// stderrOf keeps the end of what a process complains of.
type stderrOf wire

func (w *stderrOf) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stderr = append(w.stderr, data...); len(w.stderr) > maxStderr {
		// The cut may fall inside a secret, whose rest no masker would know.
		w.stderr = bytes.TrimLeftFunc(w.stderr[len(w.stderr)-maxStderr:], func(r rune) bool { return !unicode.IsSpace(r) })
	}
	return len(data), nil
}

func (w *wire) lastWords() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if words := strings.TrimSpace(string(w.stderr)); words != "" {
		return ". It wrote: " + words
	}
	return ""
}
