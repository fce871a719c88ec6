package datetime

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

var (
	// mailDate also takes the obsolete syntax of RFC 2822, and the hyphens and long weekdays of RFC 850.
	mailDate = regexp.MustCompile(`^(?:([A-Z]+) ?,? ?)?(\d\d?)[ -]?([A-Z]+)[ -]?(\d{2,4})` +
		`(?: (\d\d?) ?: ?(\d\d)(?: ?: ?(\d\d))? ?(` + offsetForm + `)?)?$`)
	// asctime is the third form that HTTP allows. It is in UTC.
	asctime = regexp.MustCompile(`^([A-Z]{3}) ([A-Z]{3}) (\d\d?) (\d\d:\d\d:\d\d) (\d{4})$`)
	// RFC 822 gave the military zones the wrong signs, so RFC 2822 says to read them all as UTC.
	militaryZone = regexp.MustCompile(`^[A-IK-Z]$`)
)

// parseMail reads the dates of mail, feeds and HTTP.
func parseMail(text string) (wallTime, error) {
	text = tidy(withoutComments(strings.ToUpper(text)))
	match := mailDate.FindStringSubmatch(asctime.ReplaceAllString(text, "$1, $3 $2 $5 $4 GMT"))
	if match == nil {
		return wallTime{}, ErrUnknownSpelling
	}
	weekday, day, month, year := match[1], match[2], numberOfName(monthNames, match[3]), match[4]
	hour, minute, second, offset := match[5], match[6], match[7], match[8]
	// With neither a time nor a long year, "05 Jun 31" may as well begin with its year.
	if month == 0 || hour == "" && len(year) < 4 || offset == "AM" || offset == "PM" {
		return wallTime{}, ErrUnknownSpelling
	}
	date, err := calendarDate(mailYear(year), month, number(day))
	if err != nil {
		return wallTime{}, err
	}
	if err := checkWeekday(date, weekday); err != nil {
		return wallTime{}, err
	}
	if hour == "" {
		return wallTime{day: date}, nil
	}
	zone, err := parseOffset(militaryZone.ReplaceAllString(offset, "Z"))
	if err != nil {
		return wallTime{}, err
	}
	written := wallTime{day: date, offset: zone}
	err = written.setClock(number(hour), number(minute), number(second), 0)
	return written, err
}

// mailYear reads a year of two or three digits as section 4.3 of RFC 2822 says.
func mailYear(digits string) int {
	year := number(digits)
	switch {
	case len(digits) == 4:
		return year
	case len(digits) == 2 && year < 50:
		return 2000 + year
	default:
		return 1900 + year
	}
}

func checkWeekday(date time.Time, name string) error {
	weekday := numberOfName(weekdayNames, name)
	switch {
	case name == "" || weekday == isoWeekday(date):
		return nil
	case weekday == 0:
		return ErrUnknownSpelling
	default:
		return fmt.Errorf("%s is a %s", date.Format("2 January 2006"), date.Weekday())
	}
}

// withoutComments puts a space for each comment in round brackets. Comments may nest, and a backslash
// in one escapes the next character. A text with an open comment is returned as it is.
func withoutComments(text string) string {
	var kept strings.Builder
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '(':
			depth++
		case depth == 0:
			kept.WriteByte(c)
		case c == '\\':
			i++
		case c == ')':
			depth--
			kept.WriteByte(' ')
		}
	}
	if depth > 0 {
		return text
	}
	return kept.String()
}
