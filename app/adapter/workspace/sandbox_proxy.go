package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"

	"golang.org/x/net/netutil"

	"millrace/app/adapter/outbound"
)

// maxProxyConnections keeps one command from using up the server's descriptors.
const maxProxyConnections = 256

// sandboxProxy is the HTTP proxy that is a sandbox's only way to the network. It applies the outbound rules.
type sandboxProxy struct {
	host *Host
	// onRefusal is told why a request was refused, since few tools show what a proxy has answered.
	onRefusal func(reason string)
}

// serveProxy serves the proxy of one command until stop is called.
func (h *Host) serveProxy(ctx context.Context, listener net.Listener, onRefusal func(string)) (stop func()) {
	proxy := &sandboxProxy{host: h, onRefusal: onRefusal}
	return serveHTTP(ctx, netutil.LimitListener(listener, maxProxyConnections), proxy)
}

func (p *sandboxProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	port, _ := strconv.Atoi(r.URL.Port()) // An address without a port gives 0.
	switch {
	case slices.Contains(p.host.ClosedPorts, port):
		p.fail(w, r, outbound.Refusal("a command may not reach the port of Millrace's database"))
	case r.Method == http.MethodConnect:
		if err := p.tunnel(w, r); err != nil {
			p.fail(w, r, err)
		}
	default:
		newReverseProxy(p.host.Client, p.fail).ServeHTTP(w, r)
	}
}

func (p *sandboxProxy) fail(w http.ResponseWriter, r *http.Request, err error) {
	if r.URL.Hostname() == "127.0.0.1" {
		err = fmt.Errorf("%w. That is the server's machine; the sandbox itself is localhost", err)
	}
	status := http.StatusBadGateway
	if _, refused := errors.AsType[outbound.Refusal](err); refused {
		status = http.StatusForbidden
		p.onRefusal(err.Error())
	}
	http.Error(w, "Millrace: "+err.Error(), status)
}

// tunnel answers a CONNECT request, and copies both ways until either side closes.
func (p *sandboxProxy) tunnel(w http.ResponseWriter, r *http.Request) error {
	server, err := p.host.Client.Tunnel(r.Context(), r.URL.Host)
	if err != nil {
		return err
	}
	defer server.Close()
	client, clientReader, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer client.Close()
	stopClosing := context.AfterFunc(r.Context(), func() { server.Close() })
	defer stopClosing()

	// From here on an error can't be reported. It just ends the tunnel.
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(server, clientReader)
		server.Close()
	}()
	_, _ = io.Copy(client, server)
	return nil
}
