package views

import (
	"testing"
	"time"
)

func TestCount(t *testing.T) {
	for n, want := range map[int]string{0: "0 runs", 1: "1 run", 999: "999 runs", 1005: "1,005 runs", 1234567: "1,234,567 runs"} {
		if got := Count(n, "run"); got != want {
			t.Errorf("Count(%d) = %q, want %q", n, got, want)
		}
	}
}

func TestFormatDuration(t *testing.T) {
	for d, want := range map[time.Duration]string{
		time.Microsecond:        "1 ms",
		250 * time.Millisecond:  "250 ms",
		1500 * time.Millisecond: "1.5 s",
		125 * time.Second:       "2 min 5 s",
		90 * time.Minute:        "1 h 30 min",
		50 * time.Hour:          "2 d 2 h",
	} {
		if got := formatDuration(d); got != want {
			t.Errorf("formatDuration(%s) = %q, want %q", d, got, want)
		}
	}
}

func TestAsSentence(t *testing.T) {
	for message, want := range map[string]string{
		"is required":                       "This is required.",
		"the step is unknown":               "The step is unknown.",
		"is no step. Did you mean \"ask\"?": "This is no step. Did you mean \"ask\"?",
		"island is unknown.":                "Island is unknown.",
	} {
		if got := asSentence(message); got != want {
			t.Errorf("asSentence(%q) = %q, want %q", message, got, want)
		}
	}
}
