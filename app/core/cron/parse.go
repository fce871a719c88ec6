// Package cron reads five-field expressions, finds their ticks in a time zone, and puts them in words.
//
// robfig/cron parses and matches. It is only ever asked about a clock that has no daylight
// saving, because it skips a time that a change removes and fires twice at one that it repeats.
package cron

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"millrace/app/core/value"
)

const maxLength = 1000

// Expression is a set of readings of a clock and a calendar.
type Expression struct {
	wall *cron.SpecSchedule
	// realClock is set if the hour is a wildcard. Such a schedule is about how often, not about when.
	realClock bool
}

// column is one of the five fields.
type column struct {
	name, values string
	size         int
}

var columns = []column{
	{"minute", "0 to 59", 60}, {"hour", "0 to 23", 24}, {"day of the month", "1 to 31", 31},
	{"month", "1 to 12 or JAN to DEC", 12}, {"weekday", "0 to 7 or SUN to SAT", 7},
}

var shorthands = map[string]string{
	"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0",
	"@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *",
}

// Parse refuses an expression that is malformed or never comes true.
func Parse(text string) (*Expression, error) {
	fields, err := split(text)
	if err != nil {
		return nil, err
	}
	for i, c := range columns {
		if fields[i], err = c.check(i, fields[i]); err != nil {
			return nil, err
		}
	}
	wall, err := parse(fields)
	if err != nil {
		return nil, err
	}
	if wall.Next(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return nil, errors.New("never comes true, since none of its months has such a day; choose an earlier day or another month")
	}
	return &Expression{wall, strings.HasPrefix(fields[1], "*") || len(members(wall.Hour)) == 24}, nil
}

func split(text string) ([]string, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if long, ok := shorthands[text]; ok {
		text = long
	}
	switch fields := strings.Fields(text); {
	case len(text) > maxLength:
		return nil, fmt.Errorf("is longer than the limit of %d characters", maxLength)
	case strings.Contains(text, "tz="):
		return nil, errors.New("can't hold a time zone; give that as timezone")
	case len(fields) != len(columns):
		return nil, fmt.Errorf(`must have five fields (minute, hour, day of the month, month, weekday), such as "0 9 * * 1-5", and has %d`, len(fields))
	default:
		return fields, nil
	}
}

func parse(fields []string) (*cron.SpecSchedule, error) {
	schedule, err := cron.ParseStandard("TZ=UTC " + strings.Join(fields, " "))
	wall, _ := schedule.(*cron.SpecSchedule)
	return wall, err
}

// term is stricter than the library, which reads "*-5" as "*" and "1,,2" as "1,2".
var term = regexp.MustCompile(`^(?:[*?]|(\d+|[a-z]{3})(?:-(\d+|[a-z]{3}))?)(?:/(\d+))?$`)

// check parses a field by itself, so that an error can name it, and returns it as the library wants it.
func (c column) check(position int, field string) (string, error) {
	invalid := fmt.Errorf("has %q as its %s; use %s, a list such as 1,3, a range such as 1-5, a step such as */2, or *", value.Shorten(field, 40), c.name, c.values)
	terms := strings.Split(field, ",")
	for i, text := range terms {
		parts := term.FindStringSubmatch(text)
		if parts == nil {
			return "", invalid
		}
		step, _ := strconv.Atoi(parts[3]) // None is 0, and one that overflows is the largest int.
		if step > c.size {
			return "", fmt.Errorf("has a step of %s in its %s, but the count starts again after %d; use a smaller one", value.Shorten(parts[3], 40), c.name, c.size)
		}
		if position == len(columns)-1 && (parts[3] == "" || step > 0) {
			terms[i] = withSunday(text, parts[1], parts[2], step)
		}
	}
	alone := []string{"*", "*", "*", "*", "*"}
	alone[position] = strings.Join(terms, ",")
	if _, err := parse(alone); err != nil {
		return "", invalid
	}
	return alone[position], nil
}

// withSunday spells out a range that ends on Sunday. The library knows that day only as 0.
func withSunday(text, from, to string, step int) string {
	first, err := strconv.Atoi(from)
	if err != nil {
		first = slices.Index([]string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}, from)
	}
	toSunday := strings.TrimLeft(to, "0") == "7" || to == "sun" && first > 0 || to == "" && (first == 7 || step > 0)
	if !toSunday || first < 0 || first > 7 {
		return text
	}
	var days []string
	for day := first; day <= 7; day += max(step, 1) {
		days = append(days, strconv.Itoa(day%7))
	}
	return strings.Join(days, ",")
}
