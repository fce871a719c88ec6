package e2e

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	. "millrace/app/e2e/apptest"
)

// echoBody answers with the body of the request.
func echoBody(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }

// echoPath answers with the path of the request, as a JSON string.
func echoPath(w http.ResponseWriter, r *http.Request) { Reply(200, strconv.Quote(r.URL.Path))(w, r) }

// notFoundAt answers 404 at one path, and is echoPath at every other.
func notFoundAt(path string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == path {
			Reply(404, `{}`)(w, r)
			return
		}
		echoPath(w, r)
	}
}

// nextKey returns the idempotency key of the peer's next request.
func nextKey(peer *Peer) string {
	return peer.Next().Header.Get("Idempotency-Key")
}

// requestLog lists the paths of all of a peer's requests, as in "a b b*".
// A star marks a request whose idempotency key was sent before.
func requestLog(peer *Peer) string {
	var paths []string
	seen := map[string]bool{}
	for range peer.Count() {
		request := peer.Next()
		path := strings.TrimPrefix(request.URL.Path, "/")
		key := request.Header.Get("Idempotency-Key")
		if seen[key] {
			path += "*"
		}
		seen[key] = true
		paths = append(paths, path)
	}
	return strings.Join(paths, " ")
}

// waitForAbort waits until the sender of a request has given it up.
func waitForAbort(t *testing.T, request Request) {
	t.Helper()
	Until(t, "the request to be aborted", func() bool { return request.Context().Err() != nil })
}

// freePort returns a port on 127.0.0.1 at which nothing listens.
func freePort(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	NoError(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// waitForLine reads what a program prints up to the first line that matches a pattern, and returns that line.
func waitForLine(t *testing.T, lines *bufio.Scanner, pattern string) string {
	t.Helper()
	wanted := regexp.MustCompile(pattern)
	for lines.Scan() {
		if wanted.MatchString(lines.Text()) {
			return lines.Text()
		}
	}
	t.Fatalf("the program ended without printing %s", pattern)
	return ""
}
