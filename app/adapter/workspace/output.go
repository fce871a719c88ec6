package workspace

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"millrace/app/adapter/secret"
	"millrace/app/core/value"
)

const (
	// A stream that is too long for a step's output keeps this much of its head, and of its tail.
	keptOfStream = 512 << 10
	keptOfLog    = 64 << 10
)

// Output takes what a command prints. It masks it as it comes, and holds a bounded part of it.
type Output struct {
	mu             sync.Mutex
	stdout, stderr stream
	// log has both streams, in the order in which they came.
	log   ends
	notes []string
	hear  func(string)
}

type stream struct {
	ends
	output *Output
	masked secret.Stream
}

// NewOutput tells hear of each piece, once that is masked. With no hear, nobody is told, the terminal neither.
func (w *Workspace) NewOutput(masker *secret.Masker, hear func(string)) *Output {
	o := &Output{log: ends{whole: 2 * keptOfLog, each: keptOfLog}, hear: hear}
	if echo := w.host.Echo; hear == nil {
		o.hear = func(string) {}
	} else if echo != nil {
		o.hear = func(text string) { _, _ = io.WriteString(echo, text) } // It is the terminal.
	}
	for _, s := range []*stream{&o.stdout, &o.stderr} {
		s.ends, s.output, s.masked.Masker = ends{whole: value.MaxBytes, each: keptOfStream}, o, masker
	}
	return o
}

func (s *stream) Write(data []byte) (int, error) {
	s.take(s.masked.Next(string(data)))
	return len(data), nil
}

func (s *stream) take(text string) {
	s.add(text)
	s.output.mu.Lock()
	defer s.output.mu.Unlock()
	s.output.say(text)
}

func (o *Output) say(text string) {
	o.log.add(text)
	o.hear(text)
}

func (o *Output) note(text string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if text = o.stdout.masked.Masker.Text(text); len(o.notes) < 10 && !slices.Contains(o.notes, text) {
		o.notes = append(o.notes, text)
		o.say("Millrace: " + text + "\n")
	}
}

// Printed is what a command printed.
type Printed struct {
	Stdout, Stderr, Log string
	Truncated           bool
	// Refusals is why the proxy turned requests down.
	Refusals []string
}

// End is for when the command has ended. The two streams together fit into a step's output.
func (o *Output) End() Printed {
	o.stdout.take(o.stdout.masked.Rest())
	o.stderr.take(o.stderr.masked.Rest())
	streams := []*stream{&o.stdout, &o.stderr}
	slices.SortFunc(streams, func(a, b *stream) int { return len(b.kept) - len(a.kept) })
	for _, s := range streams {
		if encodedLength(o.stdout.kept)+encodedLength(o.stderr.kept) > value.MaxBytes-1<<16 {
			s.cut()
		}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	return Printed{o.stdout.String(), o.stderr.String(), value.Printable(o.log.String()), o.stdout.lost+o.stderr.lost > 0, o.notes}
}

// encodedLength is at least that of the text as JSON.
func encodedLength(text []byte) (length int) {
	for _, r := range string(text) {
		switch {
		case r == '\n' || r == '\t' || r == '"' || r == '\\':
			length += 2
		case r < ' ' || r == '\uFFFD' || r == '\u2028' || r == '\u2029':
			length += 6
		default:
			length += len(string(r))
		}
	}
	return length
}

// ends holds a text whole up to a length, and beyond that its head and its tail.
type ends struct {
	whole, each int
	kept        []byte
	lost        int64
}

func (e *ends) add(text string) {
	if e.kept = append(e.kept, text...); len(e.kept) > e.whole {
		e.cut()
	}
}

func (e *ends) cut() {
	if extra := len(e.kept) - 2*e.each; extra > 0 {
		e.kept, e.lost, e.whole = append(e.kept[:e.each], e.kept[e.each+extra:]...), e.lost+int64(extra), 4*e.each
	}
}

func (e *ends) String() string {
	if e.lost == 0 {
		return strings.ToValidUTF8(string(e.kept), "\uFFFD")
	}
	e.cut()
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[… %d bytes are left out …]\n%s", e.kept[:e.each], e.lost, e.kept[e.each:]), "\uFFFD")
}
