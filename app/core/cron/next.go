package cron

import "time"

// Schedule is an expression in a time zone.
type Schedule struct {
	*Expression
	Zone *time.Location
}

// Next is the first tick after a time.
//
// A fixed time that a change of the clocks removes fires at the moment of the change, and one that
// it repeats fires the first time. With a wildcard hour, whatever the clock really shows counts.
func (s Schedule) Next(after time.Time) time.Time {
	// Between two changes the zone is a plain offset, so each such stretch is searched by itself.
	for t := after.In(s.Zone); ; {
		start, end := t.ZoneBounds()
		if !end.IsZero() && !end.After(t) { // Past a zone's table, Go ends a leap year a day early.
			end = end.Add(24 * time.Hour)
		}
		offset, from := offsetAt(t), later(after, t.Add(-time.Second))
		if shift := offset - offsetAt(start.Add(-time.Second).In(s.Zone)); !s.realClock && !start.IsZero() {
			if start.After(after) && s.match(start.Add(-time.Second), offset-shift).Before(start.Add(shift)) {
				return start
			}
			from = later(from, start.Add(-shift-time.Second))
		}
		if next := s.match(from, offset); end.IsZero() || next.Before(end) {
			return next
		}
		t = end
	}
}

// match is the first tick after a time, on a clock that is always so far ahead of UTC.
func (s Schedule) match(after time.Time, offset time.Duration) time.Time {
	wall := after.UTC().Add(offset)
	next := s.wall.Next(wall)
	if next.IsZero() { // The library looks five years ahead, and 2100 has no 29 February.
		next = s.wall.Next(wall.AddDate(4, 0, 0))
	}
	return next.Add(-offset).In(s.Zone)
}

func offsetAt(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Upcoming lists so many ticks after a time.
func (s Schedule) Upcoming(after time.Time, count int) []time.Time {
	ticks := make([]time.Time, count)
	for i := range ticks {
		after = s.Next(after)
		ticks[i] = after
	}
	return ticks
}

// Latest goes from a tick to the last one that is due by now, and counts those that it passes over.
func (s Schedule) Latest(tick, now time.Time) (latest time.Time, missed int) {
	for next := s.Next(tick); !next.After(now); next = s.Next(tick) {
		tick, missed = next, missed+1
	}
	return tick, missed
}
