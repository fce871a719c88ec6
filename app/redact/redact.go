// Package redact keeps callback addresses from those who may only read. Whoever has such an address can end a wait.
//
// An address is ordinary data to a run, so it can turn up in any input, output, message or transcript.
// That is why it is taken out of whole responses, and not out of the fields that are known to hold one.
package redact

import (
	"context"
	"net/http"
	"regexp"
	"sync/atomic"

	"millrace/app/access"
)

// address matches the end of a callback's path and its token, also where JSON, a URL or HTML has escaped the slash.
var address = regexp.MustCompile(`(workflow-callbacks(?:\\*/|%(?:25)*2[fF]|&#?\w+;))[\w-]{16,}`)

type revealKey struct{}

// Callbacks hides the addresses in each response, unless its handler has called RevealTo. A handler
// must write each value in one piece.
func Callbacks(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hiding := &writer{ResponseWriter: w}
		next.ServeHTTP(hiding, r.WithContext(context.WithValue(r.Context(), revealKey{}, &hiding.revealed)))
	})
}

// RevealTo lets a request's response show callback addresses, if its caller may start runs.
func RevealTo(ctx context.Context, caller access.Caller) {
	if revealed, ok := ctx.Value(revealKey{}).(*atomic.Bool); ok {
		revealed.Store(caller.Can(access.Trigger))
	}
}

type writer struct {
	http.ResponseWriter
	revealed atomic.Bool
}

// Write keeps the length, which the handler may have announced.
func (w *writer) Write(p []byte) (int, error) {
	if w.revealed.Load() {
		return w.ResponseWriter.Write(p)
	}
	matches := address.FindAllSubmatchIndex(p, -1)
	if matches == nil {
		return w.ResponseWriter.Write(p)
	}
	hidden := append([]byte(nil), p...)
	for _, match := range matches {
		token := hidden[match[3]:match[1]]
		for i := copy(token, "hidden"); i < len(token); i++ {
			token[i] = '_'
		}
	}
	return w.ResponseWriter.Write(hidden)
}

// Unwrap lets an http.ResponseController reach the connection.
func (w *writer) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// Flush implements http.Flusher, which libraries that stream look for.
func (w *writer) Flush() {
	_ = http.NewResponseController(w.ResponseWriter).Flush() // It fails only if the reader has gone.
}
