package workspace

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"time"
)

// discardLog keeps the proxies' errors, which a command can cause at will, out of the server's log.
var discardLog = log.New(io.Discard, "", 0)

// serveHTTP serves a listener in the background until stop is called, which also cancels the open requests.
func serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          discardLog,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	go func() {
		_ = server.Serve(listener) // It returns an error when it is closed.
	}()
	return func() {
		cancel()
		server.Close()
	}
}

// newReverseProxy returns a handler that passes each request to a transport unchanged, and streams the response back.
func newReverseProxy(transport http.RoundTripper, onError func(http.ResponseWriter, *http.Request, error)) http.Handler {
	return &httputil.ReverseProxy{
		// ReverseProxy would drop the parts of a query that it can't parse.
		Rewrite:       func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      discardLog,
		ErrorHandler:  onError,
	}
}
