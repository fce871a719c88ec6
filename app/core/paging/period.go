package paging

import (
	"cmp"
	"strings"
	"time"

	"millrace/app/core/problem"
)

// Period bounds a list by time. A zero end is open.
type Period struct{ Since, Until time.Time }

// ErrBackwards refuses a period in which nothing could lie.
var ErrBackwards = problem.New(problem.Invalid, "The period ends before it begins. Give a since that is earlier than until.")

// ParsePeriod reads each end as a time in RFC 3339, or as a length of time before now.
func ParsePeriod(since, until string, now time.Time) (p Period, err error) {
	if p.Since, err = parseTime("since", since, now); err != nil {
		return Period{}, err
	}
	if p.Until, err = parseTime("until", until, now); err != nil {
		return Period{}, err
	}
	if p.End().Before(p.Since) {
		return Period{}, ErrBackwards
	}
	return p, nil
}

// End is Until, or a time that never comes.
func (p Period) End() time.Time { return cmp.Or(p.Until, time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)) }

func parseTime(name, text string, now time.Time) (time.Time, error) {
	if ago, err := time.ParseDuration(text); err == nil {
		return now.Add(-ago), nil
	}
	t, err := time.Parse(time.RFC3339, strings.ReplaceAll(text, " ", "+")) // In an address, a bare + reads as a space.
	if err != nil && text != "" {
		return t, problem.New(problem.Invalid, "%s must be a time such as 2027-03-01T09:00:00Z, or how long ago, such as 24h.", name)
	}
	return t, nil
}
