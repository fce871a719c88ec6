package outbound

import (
	"context"
	"crypto/sha256"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"sync/atomic"
	"syscall"
	"time"

	"millrace/app/core/resource"
)

var errDropped = errors.New("the connection was closed before an answer came")

// Client sends requests under the rules.
type Client struct {
	rules    Rules
	proxyFor func(*url.URL) (*url.URL, error)
	// The proxy is the operator's own and may be private, so it has a transport
	// that dials unchecked, and that nothing else can be reached through.
	direct, proxied *http.Transport

	grants grants
}

// NoProxy sends every request directly.
func NoProxy(*url.URL) (*url.URL, error) { return nil, nil }

// New makes a client. proxyFor names the proxy for an address, or nil.
func New(rules Rules, proxyFor func(*url.URL) (*url.URL, error)) *Client {
	c := &Client{rules: rules, proxyFor: proxyFor, grants: grants{latest: map[[sha256.Size]byte]*grant{}}}
	c.direct = newTransport(c.dial, NoProxy)
	c.proxied = newTransport((&net.Dialer{}).DialContext, c.proxyFor)
	return c
}

// Unguarded is a client like c that may reach any address. It is for one that the operator has named.
func (c *Client) Unguarded() *Client {
	return New(Rules{prefixes: []netip.Prefix{netip.MustParsePrefix("0.0.0.0/0"), netip.MustParsePrefix("::/0")}}, c.proxyFor)
}

type sentKey struct{}

func newTransport(dial func(context.Context, string, string) (net.Conn, error), proxyFor func(*url.URL) (*url.URL, error)) *http.Transport {
	return &http.Transport{
		DialContext: dial,
		// When a reused connection drops, the transport sends a GET, or anything with
		// an Idempotency-Key, again. It asks this function before each send.
		Proxy: func(r *http.Request) (*url.URL, error) {
			if r.Context().Value(sentKey{}).(*atomic.Bool).Load() {
				return nil, errDropped
			}
			return proxyFor(r.URL)
		},
		// HTTP/2 stays off: its layer repeats a request after some resets, without asking.
		ForceAttemptHTTP2:   false,
		MaxIdleConnsPerHost: 256,
		// Many servers close an idle connection after 5 s. Leaving first avoids sending into one that is closing.
		IdleConnTimeout:        4 * time.Second,
		TLSHandshakeTimeout:    30 * time.Second,
		MaxResponseHeaderBytes: 1 << 20,
	}
}

// dial checks each address as it is connected to, so a name can't resolve to another afterwards.
func (c *Client) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: 30 * time.Second, Control: func(_, resolved string, _ syscall.RawConn) error {
		to, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return err
		}
		return c.rules.Check(host, to.Addr())
	}}
	return dialer.DialContext(ctx, network, address)
}

// Do sends one request and returns its answer, whatever the status. Only one whose OAuth token is refused is sent again.
func (c *Client) Do(r *http.Request) (*http.Response, error) {
	if credential, ok := r.Context().Value(oauthKey{}).(*resource.Credential); ok {
		return c.sendWithToken(r, credential)
	}
	return c.send(r)
}

func (c *Client) send(r *http.Request) (*http.Response, error) {
	transport, err := c.route(r)
	if err != nil {
		return nil, err
	}
	sent := &atomic.Bool{}
	ctx := httptrace.WithClientTrace(context.WithValue(r.Context(), sentKey{}, sent), &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }})
	response, err := transport.RoundTrip(r.WithContext(ctx))
	if refusal, ok := errors.AsType[Refusal](err); ok {
		return nil, refusal
	}
	return response, ExplainCertificate(err)
}

func (c *Client) route(r *http.Request) (*http.Transport, error) {
	proxy, err := c.proxyFor(r.URL)
	if proxy == nil || err != nil {
		return c.direct, err
	}
	// The proxy resolves the name, and behind one we may be unable to. What we can see of it must pass.
	host := r.URL.Hostname()
	addresses, _ := net.DefaultResolver.LookupNetIP(r.Context(), "ip", host)
	for _, ip := range addresses {
		if err := c.rules.Check(host, ip); err != nil {
			return nil, err
		}
	}
	if len(addresses) == 0 && numericHost.MatchString(host) {
		return nil, Refusal(host + " is not a valid address; write an IP address as four numbers with dots")
	}
	return c.proxied, nil
}
