package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"slices"
	"strconv"
	"time"

	"golang.org/x/net/netutil"

	"millrace/app/adapter/outbound"
)

// maxConnections keeps one command from using up the server's descriptors.
const maxConnections = 256

var silent = log.New(io.Discard, "", 0)

// serveProxy is a sandbox's only way out. It serves one command, until stop.
// Few tools show why a proxy refused them, so the command's log is told as well.
func (h *Host) serveProxy(ctx context.Context, listener net.Listener, note func(string)) (stop func()) {
	refuse := func(w http.ResponseWriter, r *http.Request, err error) {
		status := http.StatusBadGateway
		if r.URL.Hostname() == "127.0.0.1" {
			err = fmt.Errorf("%w. That is the server's machine; the sandbox itself is localhost", err)
		}
		if _, refused := errors.AsType[outbound.Refusal](err); refused {
			status = http.StatusForbidden
			note(err.Error())
		}
		http.Error(w, "Millrace: "+err.Error(), status)
	}
	forward := &httputil.ReverseProxy{Rewrite: keepQuery, Transport: h.Client, FlushInterval: -1, ErrorLog: silent, ErrorHandler: refuse}
	return serve(ctx, netutil.LimitListener(listener, maxConnections), func(w http.ResponseWriter, r *http.Request) {
		port, _ := strconv.Atoi(r.URL.Port())
		switch {
		case slices.Contains(h.ClosedPorts, port):
			refuse(w, r, outbound.Refusal("a command may not reach the port of Millrace's database"))
		case r.Method == http.MethodConnect:
			if err := h.tunnel(w, r); err != nil {
				refuse(w, r, err)
			}
		default:
			forward.ServeHTTP(w, r)
		}
	})
}

func keepQuery(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery }

func serve(ctx context.Context, listener net.Listener, handle http.HandlerFunc) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	server := &http.Server{Handler: handle, ReadHeaderTimeout: time.Minute, ErrorLog: silent, BaseContext: func(net.Listener) context.Context { return ctx }}
	go func() { _ = server.Serve(listener) }() // It ends when it is closed.
	return func() {
		cancel()
		server.Close()
	}
}

func (h *Host) tunnel(w http.ResponseWriter, r *http.Request) error {
	far, err := h.Client.Tunnel(r.Context(), r.URL.Host)
	if err != nil {
		return err
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer near.Close()
	defer context.AfterFunc(r.Context(), func() { far.Close() })()
	// However a copy ends, the tunnel does.
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(far, buffered)
		far.Close()
	}()
	_, _ = io.Copy(near, far)
	return nil
}
