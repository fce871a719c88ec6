package workspace

import (
	"io"
	"slices"
	"sync"
	"unicode/utf8"

	"millrace/app/adapter/secret"
	"millrace/app/core/value"
)

const (
	// streamEndBytes is how much is kept of the head, and of the tail, of a stream that is too long for a step's output.
	streamEndBytes = 512 << 10
	// logEndBytes is the same for the log.
	logEndBytes = 64 << 10
	// maxStreamsBytes is what both streams together may take of a step's output. The rest is for its other members.
	maxStreamsBytes = value.MaxBytes - 64<<10
	maxRefusals     = 10
)

// Output collects what a command prints. It masks the text as it arrives, and keeps a bounded part of it.
type Output struct {
	masker *secret.Masker
	stdout *outputStream
	stderr *outputStream

	mu sync.Mutex
	// log holds both streams, in the order in which their pieces arrived.
	log      headTailBuffer
	refusals []string
	onText   func(string)
}

// Printed is what a command has printed.
type Printed struct {
	Stdout string
	Stderr string
	// Log holds both streams as they were interleaved, and is cut much sooner than they are.
	Log string
	// Truncated is set if the middle of Stdout or Stderr is left out.
	Truncated bool
	// Refusals lists the reasons for which the sandbox's proxy has refused requests.
	Refusals []string
}

// NewOutput returns an Output that passes each masked piece to onText or, if the host has one, to its Echo.
// If onText is nil, the pieces go to neither.
func (w *Workspace) NewOutput(masker *secret.Masker, onText func(string)) *Output {
	switch echo := w.host.Echo; {
	case onText == nil:
		onText = func(string) {}
	case echo != nil:
		onText = func(text string) {
			_, _ = io.WriteString(echo, text) // A terminal that is gone doesn't fail the command.
		}
	}
	o := &Output{masker: masker, log: headTailBuffer{limit: 2 * logEndBytes, endSize: logEndBytes}, onText: onText}
	o.stdout = newOutputStream(o)
	o.stderr = newOutputStream(o)
	return o
}

// End returns what was printed. Call it once, after the command has ended.
// It cuts the streams so that both together fit into a step's output.
func (o *Output) End() Printed {
	o.stdout.flush()
	o.stderr.flush()
	longer, shorter := &o.stdout.buffer, &o.stderr.buffer
	if len(shorter.data) > len(longer.data) {
		longer, shorter = shorter, longer
	}
	for _, buffer := range []*headTailBuffer{longer, shorter} {
		if maxJSONLength(longer.data)+maxJSONLength(shorter.data) > maxStreamsBytes {
			buffer.dropMiddle()
		}
	}

	o.mu.Lock()
	defer o.mu.Unlock()
	return Printed{
		Stdout:    o.stdout.buffer.String(),
		Stderr:    o.stderr.buffer.String(),
		Log:       value.Printable(o.log.String()),
		Truncated: longer.dropped+shorter.dropped > 0,
		Refusals:  o.refusals,
	}
}

// addRefusal records why the proxy has refused a request, and shows that in the log. It skips repeats.
func (o *Output) addRefusal(reason string) {
	reason = o.masker.Text(reason)
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.refusals) >= maxRefusals || slices.Contains(o.refusals, reason) {
		return
	}
	o.refusals = append(o.refusals, reason)
	o.logLocked("Millrace: " + reason + "\n")
}

// logLocked adds masked text to the log. The caller must hold o.mu.
func (o *Output) logLocked(text string) {
	o.log.add(text)
	o.onText(text)
}

// outputStream is the writer for a command's standard output or its standard error.
type outputStream struct {
	output *Output
	masked secret.Stream
	buffer headTailBuffer
}

func newOutputStream(o *Output) *outputStream {
	return &outputStream{
		output: o,
		masked: secret.Stream{Masker: o.masker},
		buffer: headTailBuffer{limit: value.MaxBytes, endSize: streamEndBytes},
	}
}

func (s *outputStream) Write(data []byte) (int, error) {
	s.addMasked(s.masked.Next(string(data)))
	return len(data), nil
}

// flush adds the text that masking has held back.
func (s *outputStream) flush() { s.addMasked(s.masked.Rest()) }

func (s *outputStream) addMasked(text string) {
	s.buffer.add(text)
	s.output.mu.Lock()
	defer s.output.mu.Unlock()
	s.output.logLocked(text)
}

// maxJSONLength returns an upper bound of a text's length once it is escaped for JSON.
func maxJSONLength(text []byte) int {
	length := 0
	for _, r := range string(text) {
		switch {
		case r == '\n' || r == '\t' || r == '"' || r == '\\':
			length += len(`\n`)
		case r < ' ' || r == utf8.RuneError || r == '\u2028' || r == '\u2029':
			length += len(`\u0000`)
		default:
			length += utf8.RuneLen(r)
		}
	}
	return length
}
