package datetime

import (
	"regexp"
	"strings"
	"time"
)

// A year may be expanded with a plus sign, as JavaScript writes it.
const isoYear = `^(\d{4}|\+\d{5,6})`

var (
	isoCalendar = regexp.MustCompile(isoYear + `(?:-(\d\d)-(\d\d)|(\d\d)(\d\d))$`)
	isoOrdinal  = regexp.MustCompile(isoYear + `-?(\d{3})$`)
	isoWeek     = regexp.MustCompile(isoYear + `-?W(\d\d)(?:-?([1-7]))?$`)
	isoMonth    = regexp.MustCompile(isoYear + `(?:-(\d\d))?$`)
	// isoClock allows a zone's name after a numeric offset, as Go and Java write one. The offset decides.
	isoClock = regexp.MustCompile(`^(\d\d)(?::?(\d\d)(?::?(\d\d))?)?(?:[.,](\d+))?` +
		`(?: ?(` + offsetForm + `)(\[[\w/+-]+\]| [A-Z]{3,5})?)?$`)
	// Without its T, a date and time in the basic form is fourteen digits.
	isoRunTogether = regexp.MustCompile(`^(\d{8})(\d{6}(?:\D.*)?)$`)
)

// parseISO reads a calendar, ordinal or week date, in the basic or the extended form, with or without a time.
func parseISO(text string) (wallTime, error) {
	text = isoRunTogether.ReplaceAllString(strings.ToUpper(text), "${1}T$2")
	end := strings.IndexAny(text, "T ")
	if end < 0 {
		day, err := parseISOPeriod(text)
		return wallTime{day: day}, err
	}
	day, err := parseISODay(text[:end])
	if err != nil {
		return wallTime{}, err
	}
	return parseISOClock(day, text[end+1:])
}

// parseISOPeriod reads a day, or a year or a month, which stand for their first day.
func parseISOPeriod(text string) (time.Time, error) {
	match := isoMonth.FindStringSubmatch(text)
	switch {
	case match == nil:
		return parseISODay(text)
	case match[2] == "":
		return calendarDate(number(match[1]), 1, 1)
	default:
		return calendarDate(number(match[1]), number(match[2]), 1)
	}
}

func parseISODay(text string) (time.Time, error) {
	if match := isoCalendar.FindStringSubmatch(text); match != nil {
		return calendarDate(number(match[1]), number(match[2]+match[4]), number(match[3]+match[5]))
	}
	if match := isoOrdinal.FindStringSubmatch(text); match != nil {
		return ordinalDate(number(match[1]), number(match[2]))
	}
	if match := isoWeek.FindStringSubmatch(text); match != nil {
		return weekDate(number(match[1]), number(match[2]), max(number(match[3]), 1))
	}
	return time.Time{}, ErrUnknownSpelling
}

func parseISOClock(day time.Time, text string) (wallTime, error) {
	match := isoClock.FindStringSubmatch(text)
	if match == nil {
		return wallTime{}, ErrUnknownSpelling
	}
	hour, minute, second, fraction, offset, zoneName := match[1], match[2], match[3], match[4], match[5], match[6]
	if strings.HasPrefix(zoneName, " ") && !numericOffset.MatchString(offset) {
		return wallTime{}, ErrUnknownSpelling
	}
	// The fraction belongs to the last unit that is written: 09:30.5 is half a minute past 09:30.
	unit := time.Second
	if minute == "" {
		unit = time.Hour
	} else if second == "" {
		unit = time.Minute
	}
	if offset == "AM" || offset == "PM" {
		return wallTime{}, ErrUnknownSpelling
	}
	zone, err := parseOffset(offset)
	if err != nil {
		return wallTime{}, err
	}
	written := wallTime{day: day, offset: zone}
	err = written.setClock(number(hour), number(minute), number(second), fractionOf(unit, fraction))
	return written, err
}
