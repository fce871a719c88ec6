package outbound

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/url"
)

// Tunnel opens a plain TCP connection to host:port, under the same rules as an HTTPS request.
func (c *Client) Tunnel(ctx context.Context, address string) (net.Conn, error) {
	target := &url.URL{Scheme: "https", Host: address}
	proxy, err := c.checkedProxy(ctx, target)
	if err != nil {
		return nil, err
	}
	if proxy != nil {
		return tunnelThrough(ctx, proxy, target)
	}
	conn, err := c.dial(ctx, "tcp", address)
	if err != nil {
		return nil, bareRefusal(err)
	}
	return conn, nil
}

// tunnelThrough has a proxy connect to the target.
func tunnelThrough(ctx context.Context, proxy, target *url.URL) (net.Conn, error) {
	dial := (&net.Dialer{}).DialContext
	if proxy.Scheme == "https" {
		dial = (&tls.Dialer{}).DialContext
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(proxy.Hostname(), portOf(proxy)))
	if err != nil {
		return nil, err
	}
	stopClosing := context.AfterFunc(ctx, func() { conn.Close() })
	defer stopClosing()

	request := &http.Request{Method: http.MethodConnect, URL: target, Header: http.Header{}}
	if proxy.User != nil {
		password, _ := proxy.User.Password()
		login := base64.StdEncoding.EncodeToString([]byte(proxy.User.Username() + ":" + password))
		request.Header.Set("Proxy-Authorization", "Basic "+login)
	}
	_ = request.Write(conn) // If this fails, so does reading the response.

	reader := bufio.NewReader(conn)
	response, err := http.ReadResponse(reader, request)
	if err != nil {
		conn.Close()
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		conn.Close()
		return nil, fmt.Errorf("the server's proxy answered %s", response.Status)
	}
	return bufferedConn{Conn: conn, reader: reader}, nil
}

// bufferedConn is a connection whose first bytes may already be in a reader's buffer.
type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c bufferedConn) Read(data []byte) (int, error) { return c.reader.Read(data) }
