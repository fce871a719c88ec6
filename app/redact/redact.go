// Package redact hides callback addresses from callers who may only read, because such an address can end a wait step.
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

// revealKey is the context key of the flag that RevealTo sets.
type revealKey struct{}

// Callbacks hides the addresses in each response, unless its handler has called Reveal or RevealTo. A handler
// must write each value in one piece. isToken recognises the last part of an address where that stands alone.
func Callbacks(next http.Handler, isToken func(string) bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hiding := &hidingWriter{ResponseWriter: w, isToken: isToken}
		next.ServeHTTP(hiding, r.WithContext(context.WithValue(r.Context(), revealKey{}, &hiding.revealed)))
	})
}

// RevealTo lets a request's response show callback addresses, if its caller may start runs.
func RevealTo(ctx context.Context, caller access.Caller) {
	if revealed, ok := ctx.Value(revealKey{}).(*atomic.Bool); ok {
		revealed.Store(caller.Can(access.Trigger))
	}
}

// Reveal lets a request's response show callback addresses. It is for a reply, which has what its author put there.
func Reveal(ctx context.Context) {
	if revealed, ok := ctx.Value(revealKey{}).(*atomic.Bool); ok {
		revealed.Store(true)
	}
}

// hidingWriter hides the tokens of callback addresses in a response, until revealed is set.
type hidingWriter struct {
	http.ResponseWriter
	isToken  func(string) bool
	revealed atomic.Bool
}

// Write overwrites each token in place. That keeps the length of the response, which the handler may have announced.
func (w *hidingWriter) Write(p []byte) (int, error) {
	if w.revealed.Load() {
		return w.ResponseWriter.Write(p)
	}
	tokens := w.findTokens(p)
	if tokens == nil {
		return w.ResponseWriter.Write(p)
	}
	hidden := slices.Clone(p)
	for _, token := range tokens {
		overwrite(hidden[token.start:token.end])
	}
	return w.ResponseWriter.Write(hidden)
}

// overwrite turns a token into the word hidden, padded with underscores.
func overwrite(token []byte) {
	for i := range token {
		token[i] = '_'
	}
	copy(token, "hidden")
}

// span is a range of bytes.
type span struct{ start, end int }

// findTokens finds the tokens that are part of an address, and those that stand alone.
func (w *hidingWriter) findTokens(p []byte) []span {
	var tokens []span
	for _, match := range address.FindAllSubmatchIndex(p, -1) {
		tokens = append(tokens, span{start: match[3], end: match[1]}) // It is what follows the first group.
	}
	// A word of another length can't be a token, and is not worth the cost of isToken.
	const shortest, longest = 44, 400
	start := 0
	for end := 0; end <= len(p); end++ {
		if end < len(p) && isTokenByte(p[end]) {
			continue
		}
		length := end - start
		if length >= shortest && length <= longest && w.isToken(string(p[start:end])) {
			tokens = append(tokens, span{start: start, end: end})
		}
		start = end + 1
	}
	return tokens
}

func isTokenByte(b byte) bool {
	return b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z' || b >= '0' && b <= '9' || b == '-' || b == '_'
}

// Unwrap lets an http.ResponseController reach the connection.
func (w *hidingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// Flush implements http.Flusher, which libraries that stream look for.
func (w *hidingWriter) Flush() {
	_ = http.NewResponseController(w.ResponseWriter).Flush() // It fails only if the reader has gone.
}
