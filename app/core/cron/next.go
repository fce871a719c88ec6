package cron

import "time"

// Schedule is an expression in a time zone.
type Schedule struct {
	*Expression
	Zone *time.Location
}

// Next returns the first tick after a time.
//
// A fixed time that a change of the clocks removes fires at the moment of the change, and one that
// it repeats fires the first time. With a wildcard hour, whatever the clock really shows counts.
func (s Schedule) Next(after time.Time) time.Time {
	// Between two changes the zone is a plain offset, so each such period is searched by itself.
	t := after.In(s.Zone)
	for {
		start, end := zoneBounds(t)
		offset := offsetAt(t)
		from := later(after, t.Add(-time.Second))
		if !s.everyHour && !start.IsZero() {
			beforeChange := start.Add(-time.Second)
			oldOffset := offsetAt(beforeChange.In(s.Zone))
			shift := offset - oldOffset
			// If the clocks went forward past a tick, it fires at the change.
			if start.After(after) && s.nextAtOffset(beforeChange, oldOffset).Before(start.Add(shift)) {
				return start
			}
			// If the clocks went back, the times that they show again have had their ticks.
			from = later(from, beforeChange.Add(-shift))
		}
		next := s.nextAtOffset(from, offset)
		if end.IsZero() || next.Before(end) {
			return next
		}
		t = end
	}
}

// zoneBounds is t.ZoneBounds, with an end that is always after t. Past a zone's table, Go ends a leap year a day early.
func zoneBounds(t time.Time) (start, end time.Time) {
	start, end = t.ZoneBounds()
	if !end.IsZero() && !end.After(t) {
		end = end.Add(24 * time.Hour)
	}
	return start, end
}

// nextAtOffset returns the first tick after a time, on a clock with a fixed offset from UTC.
func (s Schedule) nextAtOffset(after time.Time, offset time.Duration) time.Time {
	wall := after.UTC().Add(offset)
	next := s.nextOnWall(wall)
	if next.IsZero() { // The library looks five years ahead, and 2100 has no 29 February.
		next = s.wall.Next(wall.AddDate(4, 0, 0))
	}
	return next.Add(-offset).In(s.Zone)
}

// nextOnWall returns the first time after the given one that the expression matches. Both are a wall clock's readings.
func (e *Expression) nextOnWall(after time.Time) time.Time {
	if !e.lastDay {
		return e.wall.Next(after)
	}
	// The library finds the days that may be a month's last, and those that are not are passed over.
	wider := *e.wall
	wider.Dom |= 1<<28 | 1<<29 | 1<<30
	for {
		next := wider.Next(after)
		tomorrow := time.Date(next.Year(), next.Month(), next.Day()+1, 0, 0, 0, 0, time.UTC)
		isNamedDate := e.wall.Dom&(1<<next.Day()) != 0
		isNamedWeekday := e.wall.Dow&wildcard == 0 && e.wall.Dow&(1<<next.Weekday()) != 0
		if tomorrow.Day() == 1 || isNamedDate || isNamedWeekday {
			return next
		}
		after = tomorrow.Add(-time.Second)
	}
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

// Upcoming returns the first count ticks after a time.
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
		tick = next
		missed++
	}
	return tick, missed
}
