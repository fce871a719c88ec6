// Package datetime reads and writes dates and times: every spelling of ISO 8601 and RFC 2822, and any other
// by a format. A date that doesn't exist is refused, and never moved to one that does. Nothing here reads the clock.
package datetime

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// maxLength leaves room for the comments of RFC 2822, and bounds the work for a text that is no date.
const maxLength = 300

// ErrUnknownSpelling says that a text is in none of the spellings that Parse knows.
var ErrUnknownSpelling = errors.New("it is neither ISO 8601 nor RFC 2822")

// Moment is a time that was read from a text, with how much of it the text gave.
type Moment struct {
	Time time.Time
	// DateOnly is set if the text has no time of day. Time is then the start of that day.
	DateOnly bool
	// HasOffset is set if the text says how far it is from UTC, and so means the same instant in every zone.
	HasOffset bool
}

// Parse reads ISO 8601, RFC 2822 and the dates of HTTP. A text that names no offset is read in zone.
func Parse(text string, zone *time.Location) (Moment, error) {
	if len(text) > maxLength {
		return Moment{}, ErrUnknownSpelling
	}
	text = tidy(text)
	written, err := parseISO(text)
	if errors.Is(err, ErrUnknownSpelling) {
		written, err = parseMail(text)
	}
	if err != nil {
		return Moment{}, err
	}
	return written.in(zone)
}

// tidy trims a text, turns each run of white space into one space, and turns a minus sign into a hyphen.
func tidy(text string) string {
	return strings.ReplaceAll(strings.Join(strings.Fields(text), " "), "−", "-")
}

// wallTime is a date and a time of day as a clock on the wall shows them.
type wallTime struct {
	// day is midnight of the date, in UTC.
	day time.Time
	// clock is the time since midnight, if hasClock is set. It is 24 hours for the end of the day.
	clock    time.Duration
	hasClock bool
	// leapSecond is set if the second was written as 60. The clock then has 59.
	leapSecond bool
	// offset is nil if the text names none.
	offset *time.Location
}

func (w *wallTime) setClock(hour, minute, second int, fraction time.Duration) error {
	endOfDay := hour == 24 && minute == 0 && second == 0 && fraction == 0
	if hour > 23 && !endOfDay || minute > 59 || second > 60 {
		return fmt.Errorf("a day has no time %02d:%02d:%02d", hour, minute, second)
	}
	w.hasClock = true
	w.leapSecond = second == 60
	w.clock = time.Duration(hour*3600+minute*60+min(second, 59))*time.Second + fraction
	return nil
}

// in finds the instant at which clocks show w: at its own offset if it has one, and otherwise in zone.
func (w wallTime) in(zone *time.Location) (Moment, error) {
	if w.offset != nil {
		zone = w.offset
	}
	wall := w.day.Add(w.clock)
	t, exists := firstInstant(wall, zone)
	// Where clocks are put forward at midnight, the day still exists, and starts an hour later.
	if !exists && (w.hasClock || t.Day() != wall.Day()) {
		return Moment{}, fmt.Errorf("clocks in %s skip %s", zone, wall.Format("2006-01-02 15:04"))
	}
	utc := t.UTC()
	if w.leapSecond && (utc.Hour() != 23 || utc.Minute() != 59) {
		return Moment{}, errors.New("only the last minute of a day in UTC can have a second 60")
	}
	return Moment{Time: t, DateOnly: !w.hasClock, HasOffset: w.offset != nil}, CheckRange(t)
}

// firstInstant finds when clocks in a zone first show what wall shows in UTC. If they skip that time,
// exists is false, and t is when they would have shown it.
func firstInstant(wall time.Time, zone *time.Location) (t time.Time, exists bool) {
	const day = 24 * time.Hour
	byOffsetAt := func(near time.Time) (time.Time, bool) {
		_, offset := near.In(zone).Zone()
		instant := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		_, actual := instant.Zone()
		return instant, actual == offset
	}
	before, holds := byOffsetAt(wall.Add(-day))
	if holds {
		return before, true
	}
	if after, holds := byOffsetAt(wall.Add(day)); holds {
		return after, true
	}
	return before, false
}

// CheckRange refuses a time whose year can't be written with four digits.
func CheckRange(t time.Time) error {
	if t.Year() < 0 || t.Year() > 9999 {
		return fmt.Errorf("the year %d is not from 0 to 9999", t.Year())
	}
	return nil
}

func calendarDate(year, month, day int) (time.Time, error) {
	if month < 1 || month > 12 {
		return time.Time{}, fmt.Errorf("there is no month %d", month)
	}
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if date.Day() != day {
		return time.Time{}, fmt.Errorf("%s %d has no day %d", time.Month(month), year, day)
	}
	return date, nil
}

func ordinalDate(year, day int) (time.Time, error) {
	date := time.Date(year, time.January, day, 0, 0, 0, 0, time.UTC)
	if date.Year() != year {
		return time.Time{}, fmt.Errorf("%d has no day %d", year, day)
	}
	return date, nil
}

// weekDate takes an ISO week, and a weekday from 1 for Monday to 7 for Sunday.
func weekDate(year, week, weekday int) (time.Time, error) {
	inFirstWeek := time.Date(year, time.January, 4, 0, 0, 0, 0, time.UTC)
	date := inFirstWeek.AddDate(0, 0, (week-1)*7+weekday-isoWeekday(inFirstWeek))
	if gotYear, gotWeek := date.ISOWeek(); gotYear != year || gotWeek != week {
		return time.Time{}, fmt.Errorf("%d has no week %d", year, week)
	}
	return date, nil
}

func isoWeekday(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }

// number reads digits that a pattern has matched. No digits are 0.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// fractionOf returns the part of a unit that the digits after a decimal mark stand for, to nine digits.
func fractionOf(unit time.Duration, digits string) time.Duration {
	billionths := number((digits + "000000000")[:9])
	return time.Duration(billionths) * (unit / time.Second)
}
