package trigger

import (
	"testing"
	"time"
)

func TestPollDelay(t *testing.T) {
	tests := []struct {
		name             string
		interval         time.Duration
		failures         int
		retryAfter, want time.Duration
	}{
		{name: "all is well", interval: time.Minute, want: time.Minute},
		{name: "each failure doubles it", interval: time.Minute, failures: 3, want: 8 * time.Minute},
		{name: "up to a limit", interval: time.Minute, failures: 1000, want: 15 * time.Minute},
		{name: "never below the interval", interval: 365 * 24 * time.Hour, failures: 20, want: 365 * 24 * time.Hour},
		{name: "as long as was asked", interval: time.Minute, failures: 1, retryAfter: 20 * time.Minute, want: 20 * time.Minute},
		{name: "but for an hour at most", interval: time.Minute, failures: 1, retryAfter: 9 * time.Hour, want: time.Hour},
	}
	for _, test := range tests {
		if got := pollDelay(test.interval, test.failures, test.retryAfter); got != test.want {
			t.Errorf("%s: got %s, want %s", test.name, got, test.want)
		}
	}
}
