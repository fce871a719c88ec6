package outbound_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"millrace/app/adapter/outbound"
)

func rules(t *testing.T, entries ...string) outbound.Rules {
	t.Helper()
	r, err := outbound.ParseRules(entries)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// Addresses are judged here as values. Nothing is dialled.
func TestAddressClasses(t *testing.T) {
	strict, listed := rules(t), rules(t, " 10.1.0.0/16", "[::1]", "Build.Internal.", "")
	for address, want := range map[string][2]bool{
		"93.184.215.14": {true, true}, "2606:4700::1": {true, true}, "::ffff:93.184.215.14": {true, true},
		"10.1.2.3": {false, true}, "::ffff:10.1.2.3": {false, true}, "::1": {false, true},
		"10.2.0.1": {}, "127.0.0.1": {}, "0.0.0.0": {}, "::": {}, "169.254.169.254": {}, "172.16.0.1": {}, "192.168.1.1": {}, "100.64.0.1": {},
		"224.0.0.1": {}, "fe80::1%eth0": {}, "fd00::1": {}, "::ffff:127.0.0.1": {}, "64:ff9b::7f00:1": {}, "2002:7f00:1::": {},
	} {
		ip := netip.MustParseAddr(address)
		if got := [2]bool{strict.Check("a.test", ip) == nil, listed.Check("a.test", ip) == nil}; got != want {
			t.Errorf("%s: allowed %v, want %v", address, got, want)
		}
		if err := listed.Check("build.internal", ip); err != nil {
			t.Errorf("a listed name at %s: %v", address, err)
		}
	}
	for _, entry := range []string{"*", "http://localhost", "localhost:80", "10.0.0.0/33", "10.0.0"} {
		if _, err := outbound.ParseRules([]string{entry}); err == nil {
			t.Errorf("%q was accepted", entry)
		}
	}
}

func send(t *testing.T, client *outbound.Client, method, address, body string) (string, error) {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
	request.Header.Set("Idempotency-Key", "k")
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	reply, err := outbound.ReadBody(response)
	return string(reply), err
}

func TestADroppedConnectionIsNotASecondRequest(t *testing.T) {
	var drops atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/drop" {
			drops.Add(1)
			panic(http.ErrAbortHandler)
		}
	}))
	defer server.Close()
	client := outbound.New(rules(t, "127.0.0.1"), outbound.NoProxy)
	for _, c := range [][2]string{{"GET", ""}, {"POST", ""}, {"POST", "{}"}, {"DELETE", ""}} {
		if _, err := send(t, client, "GET", server.URL, ""); err != nil { // This leaves a connection to reuse.
			t.Fatal(err)
		}
		_, err := send(t, client, c[0], server.URL+"/drop", c[1])
		if transient, _ := outbound.Transient(err, time.Now()); drops.Swap(0) != 1 || err == nil || !transient {
			t.Errorf("%v: %v", c, err)
		}
	}
}

func TestTheOperatorsProxyIsUsedButCannotBeATarget(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.RequestURI) }))
	defer proxy.Close()
	byName := strings.Replace(proxy.URL, "127.0.0.1", "localhost", 1) + "/page"
	for _, proxyFor := range []func(*url.URL) (*url.URL, error){outbound.NoProxy, func(*url.URL) (*url.URL, error) { return url.Parse(proxy.URL) }} {
		client := outbound.New(rules(t, "localhost"), proxyFor)
		via, _ := proxyFor(nil)
		// A proxy is sent the whole address, and a server only the path.
		if got, err := send(t, client, "GET", byName, ""); (got == byName) != (via != nil) || err != nil {
			t.Errorf("via %v: %q, %v", via, got, err)
		}
		_, err := send(t, client, "GET", proxy.URL, "")
		if _, refused := errors.AsType[outbound.Refusal](err); !refused {
			t.Errorf("via %v: %v", via, err)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"3": 3 * time.Second, "Tue, 01 Jan 2030 00:01:00 GMT": time.Minute, "Mon, 01 Jan 2029 00:00:00 GMT": 0, "-1": 0, "NaN": 0, "soon": 0, "1e30": 1e9 * time.Second,
	} {
		err := &outbound.StatusError{Response: &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {header}}}}
		if transient, got := outbound.Transient(err, now); !transient || got != want {
			t.Errorf("%q: %v, %s", header, transient, got)
		}
	}
}
