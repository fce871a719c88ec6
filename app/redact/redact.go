// Package redact keeps callback addresses from those who may only read. Whoever has such an address can end a wait.
//
// An address is ordinary data to a run, so it can turn up in any input, output, message or transcript.
// That is why it is taken out of whole responses, and not out of the fields that are known to hold one.
package redact

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"sync/atomic"

	"millrace/app/core/access"
)

// address matches the end of a callback's path and its token, also where JSON, a URL or HTML has escaped the slash.
var address = regexp.MustCompile(`(workflow-callbacks(?:\\*/|%(?:25)*2[fF]|&#?\w+;))[\w-]{16,}`)

type revealKey struct{}

// Callbacks hides the addresses in each response, unless its handler has called RevealTo. A handler
// must write each value in one piece. isToken recognises the last part of an address where that stands alone.
func Callbacks(next http.Handler, isToken func(string) bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hiding := &writer{ResponseWriter: w, isToken: isToken}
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
	isToken  func(string) bool
	revealed atomic.Bool
}

// Write keeps the length, which the handler may have announced.
func (w *writer) Write(p []byte) (int, error) {
	if w.revealed.Load() {
		return w.ResponseWriter.Write(p)
	}
	tokens := w.findTokens(p)
	if tokens == nil {
		return w.ResponseWriter.Write(p)
	}
	hidden := slices.Clone(p)
	for _, at := range tokens {
		token := hidden[at[0]:at[1]]
		for i := copy(token, "hidden"); i < len(token); i++ {
			token[i] = '_'
		}
	}
	return w.ResponseWriter.Write(hidden)
}

// findTokens gives the start and the end of each.
func (w *writer) findTokens(p []byte) (tokens [][2]int) {
	for _, match := range address.FindAllSubmatchIndex(p, -1) {
		tokens = append(tokens, [2]int{match[3], match[1]})
	}
	const shortest, longest = 44, 400
	start := 0
	for end := 0; end <= len(p); end++ {
		if end < len(p) && isTokenByte(p[end]) {
			continue
		}
		if length := end - start; length >= shortest && length <= longest && w.isToken(string(p[start:end])) {
			tokens = append(tokens, [2]int{start, end})
		}
		start = end + 1
	}
	return tokens
}

func isTokenByte(b byte) bool {
	return b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z' || b >= '0' && b <= '9' || b == '-' || b == '_'
}

// Unwrap lets an http.ResponseController reach the connection.
func (w *writer) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// Flush implements http.Flusher, which libraries that stream look for.
func (w *writer) Flush() {
	_ = http.NewResponseController(w.ResponseWriter).Flush() // It fails only if the reader has gone.
}
