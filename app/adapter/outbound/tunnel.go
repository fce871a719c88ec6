package outbound

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
)

// RoundTrip is Do, for what takes a transport.
func (c *Client) RoundTrip(r *http.Request) (*http.Response, error) { return c.Do(r) }

// Tunnel opens a bare connection to host:port, under the rules of an HTTPS request.
func (c *Client) Tunnel(ctx context.Context, address string) (net.Conn, error) {
	request := (&http.Request{Method: http.MethodConnect, URL: &url.URL{Scheme: "https", Host: address}, Header: http.Header{}}).WithContext(ctx)
	transport, err := c.route(request)
	if err != nil {
		return nil, err
	}
	if transport == c.proxied {
		return c.tunnelByProxy(request)
	}
	conn, err := c.dial(ctx, "tcp", address)
	if refusal, ok := errors.AsType[Refusal](err); ok {
		return nil, refusal
	}
	return conn, err
}

func (c *Client) tunnelByProxy(request *http.Request) (net.Conn, error) {
	proxy, _ := c.proxyFor(request.URL) // The route has been found by it.
	dial, port := (&net.Dialer{}).DialContext, "80"
	if proxy.Scheme == "https" {
		dial, port = (&tls.Dialer{}).DialContext, "443"
	}
	conn, err := dial(request.Context(), "tcp", net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), port)))
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(request.Context(), func() { conn.Close() })()
	if password, _ := proxy.User.Password(); proxy.User != nil {
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(proxy.User.Username()+":"+password)))
	}
	answers := bufio.NewReader(conn)
	_ = request.Write(conn) // The answer shows a failure.
	response, err := http.ReadResponse(answers, request)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("the server's proxy answered %s", response.Status)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return bufferedConn{conn, answers}, nil
}

type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c bufferedConn) Read(data []byte) (int, error) { return c.reader.Read(data) }
