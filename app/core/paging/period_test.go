package paging_test

import (
	"strings"
	"testing"
	"time"

	"millrace/app/core/paging"
	"millrace/app/core/problem"
)

var now = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)

func TestParsePeriod(t *testing.T) {
	never := time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
	hoursAgo := func(n time.Duration) time.Time { return now.Add(-n * time.Hour) }
	for _, c := range []struct {
		since, until string
		start, end   time.Time
	}{
		{end: never},
		{since: "24h", start: hoursAgo(24), end: never},
		{until: "1h", end: hoursAgo(1)},
		{since: "1h", until: "60m", start: hoursAgo(1), end: hoursAgo(1)},
		{since: "2027-03-01T09:00:00Z", until: "2027-03-01T12:00:00+02:00", start: hoursAgo(3), end: hoursAgo(2)},
		{since: "2027-03-01T12:00:00 02:00", start: hoursAgo(2), end: never},
	} {
		p, err := paging.ParsePeriod(c.since, c.until, now)
		if err != nil || !p.Since.Equal(c.start) || !p.End().Equal(c.end) {
			t.Errorf("%q to %q gave %v, %v", c.since, c.until, p, err)
		}
	}
}

func TestABadPeriodIsRefused(t *testing.T) {
	for _, c := range []struct{ since, until, want string }{
		{since: "yesterday", want: "since must be a time"},
		{until: "2027-03-01", want: "until must be a time"},
		{since: "1h", until: "2h", want: "ends before it begins"},
	} {
		_, err := paging.ParsePeriod(c.since, c.until, now)
		if !problem.Is(err, problem.Invalid) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q to %q: got %v, want %q", c.since, c.until, err, c.want)
		}
	}
}
