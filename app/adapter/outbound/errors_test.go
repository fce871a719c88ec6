package outbound_test

import (
	"net/http"
	"testing"
	"time"

	"millrace/app/adapter/outbound"
)

func TestRetryAfter(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	tests := map[string]time.Duration{
		"3":                             3 * time.Second,
		"Tue, 01 Jan 2030 00:01:00 GMT": time.Minute,
		"Mon, 01 Jan 2029 00:00:00 GMT": 0,
		"-1":                            0,
		"NaN":                           0,
		"soon":                          0,
		"1e30":                          1e9 * time.Second,
	}
	for header, want := range tests {
		response := &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {header}}}
		transient, got := outbound.Transient(&outbound.StatusError{Response: response}, now)
		if !transient || got != want {
			t.Errorf("%q: transient %v after %s, want %s", header, transient, got, want)
		}
	}
}
