package views

import (
	"testing"
	"time"
)

func TestFormatInterval(t *testing.T) {
	for d, want := range map[time.Duration]string{
		time.Hour:               "hour",
		48 * time.Hour:          "2 days",
		90 * time.Minute:        "90 minutes",
		1500 * time.Millisecond: "1.5 s",
	} {
		if got := formatInterval(d); got != want {
			t.Errorf("formatInterval(%s) = %q, want %q", d, got, want)
		}
	}
}
