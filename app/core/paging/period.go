package paging

import (
	"strings"
	"time"

	"millrace/app/core/problem"
)

// Period bounds a list by time. A zero end is open.
type Period struct{ Since, Until time.Time }

// ErrBackwards refuses a period that ends before it begins.
var ErrBackwards = problem.New(problem.Invalid,
	"The period ends before it begins. Give a since that is earlier than until.")

// ParsePeriod reads each end as a time in RFC 3339, or as a length of time before now. An empty end is open.
func ParsePeriod(since, until string, now time.Time) (Period, error) {
	start, err := parseTime("since", since, now)
	if err != nil {
		return Period{}, err
	}
	end, err := parseTime("until", until, now)
	if err != nil {
		return Period{}, err
	}
	p := Period{Since: start, Until: end}
	if p.End().Before(p.Since) {
		return Period{}, ErrBackwards
	}
	return p, nil
}

// End returns Until or, if that is open, a time that never comes.
func (p Period) End() time.Time {
	if p.Until.IsZero() {
		return time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	return p.Until
}

// parseTime reads one end of a period. name is what an error calls it.
func parseTime(name, text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if ago, err := time.ParseDuration(text); err == nil {
		return now.Add(-ago), nil
	}
	t, err := time.Parse(time.RFC3339, strings.ReplaceAll(text, " ", "+")) // In an address, a bare + reads as a space.
	if err != nil {
		const message = "%s must be a time such as 2027-03-01T09:00:00Z, or how long ago, such as 24h."
		return time.Time{}, problem.New(problem.Invalid, message, name)
	}
	return t, nil
}
