package outbound_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"millrace/app/adapter/outbound"
)

// send makes a request with an idempotency key, and returns the body of the response.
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
	client := outbound.New(parseRules(t, "127.0.0.1"), outbound.NoProxy)
	tests := []struct{ method, body string }{{"GET", ""}, {"POST", ""}, {"POST", "{}"}, {"DELETE", ""}}
	for _, test := range tests {
		if _, err := send(t, client, "GET", server.URL, ""); err != nil { // This leaves a connection to reuse.
			t.Fatal(err)
		}
		drops.Store(0)
		_, err := send(t, client, test.method, server.URL+"/drop", test.body)
		transient, _ := outbound.Transient(err, time.Now())
		if err == nil || !transient || drops.Load() != 1 {
			t.Errorf("%v: %v, after %d requests", test, err, drops.Load())
		}
	}
}

func TestTheOperatorsProxyIsUsedButCannotBeATarget(t *testing.T) {
	// The server is both the proxy and the target. A proxy is sent the whole address, and a target only the path.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.RequestURI)
	}))
	defer server.Close()
	allowedAddress := strings.Replace(server.URL, "127.0.0.1", "localhost", 1) + "/page"

	tests := map[string]struct {
		proxyFor outbound.ProxyFunc
		want     string
	}{
		"direct":  {proxyFor: outbound.NoProxy, want: "/page"},
		"proxied": {proxyFor: func(*url.URL) (*url.URL, error) { return url.Parse(server.URL) }, want: allowedAddress},
	}
	for name, test := range tests {
		client := outbound.New(parseRules(t, "localhost"), test.proxyFor)
		if got, err := send(t, client, "GET", allowedAddress, ""); got != test.want || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
		_, err := send(t, client, "GET", server.URL, "")
		if _, refused := errors.AsType[outbound.Refusal](err); !refused {
			t.Errorf("%s, to the proxy's own address: %v", name, err)
		}
	}
}
