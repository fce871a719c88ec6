package app_test

import (
	"strings"
	"testing"
	"time"

	"millrace/app"
)

func TestRetentionIsWrittenInDaysHoursOrSeconds(t *testing.T) {
	t.Parallel()
	valid := map[string]time.Duration{
		"":     0,
		"90d":  90 * 24 * time.Hour,
		"1.5d": 36 * time.Hour,
		"12H":  12 * time.Hour,
		"600s": 10 * time.Minute,
	}
	for text, want := range valid {
		var got app.Retention
		err := got.UnmarshalText([]byte(text))
		if err != nil || time.Duration(got) != want {
			t.Errorf("%q: got %s and %v, want %s", text, time.Duration(got), err, want)
		}
	}

	for _, text := range []string{"30", "3m", "1ms", "0", "0d", "-1d", "d", "1h2d", "30 days", "1w", "999999d"} {
		var got app.Retention
		err := got.UnmarshalText([]byte(text))
		if err == nil || !strings.Contains(err.Error(), "Write it as 90d") {
			t.Errorf("%q: got %v, want a refusal that shows the form", text, err)
		}
	}
}
