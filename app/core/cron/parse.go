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

// Expression is a parsed cron expression, without a time zone.
type Expression struct {
	// wall matches times as a wall clock shows them, which are passed to it as times in UTC.
	wall *cron.SpecSchedule
	// everyHour is set if the hour is a wildcard. Such a schedule is about how often, not about when.
	everyHour bool
	// lastDay is set if the days of the month include L. The library doesn't know it, so wall has 31 in its place.
	lastDay bool
}

// The positions of the five fields.
const (
	minuteField = iota
	hourField
	dayField
	monthField
	weekdayField
	fieldCount
)

// fieldInfo has what messages say about each field, and how many values it has.
var fieldInfo = [fieldCount]struct {
	name, values string
	size         int
}{
	minuteField:  {name: "minute", values: "0 to 59", size: 60},
	hourField:    {name: "hour", values: "0 to 23", size: 24},
	dayField:     {name: "day of the month", values: "1 to 31 or L for the last", size: 31},
	monthField:   {name: "month", values: "1 to 12 or JAN to DEC", size: 12},
	weekdayField: {name: "weekday", values: "0 to 7 or SUN to SAT", size: 7},
}

var shorthands = map[string]string{
	"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0",
	"@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *",
}

// Parse reads an expression. It refuses one that is malformed or never comes true.
// An error's text is meant to follow the name of the field that holds the expression.
func Parse(text string) (*Expression, error) {
	fields, err := split(text)
	if err != nil {
		return nil, err
	}
	lastDay := slices.Contains(strings.Split(fields[dayField], ","), "l")
	for position, field := range fields {
		normalized, err := normalizeField(position, field)
		if err != nil {
			return nil, err
		}
		fields[position] = normalized
	}
	wall, err := parseFields(fields)
	if err != nil {
		return nil, err
	}
	if !lastDay && wall.Next(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return nil, errors.New("never comes true, since none of its months has such a day; " +
			"choose an earlier day, L for the last, or another month")
	}
	everyHour := strings.HasPrefix(fields[hourField], "*") || len(members(wall.Hour)) == 24
	return &Expression{wall: wall, everyHour: everyHour, lastDay: lastDay}, nil
}

func split(text string) ([]string, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if long, ok := shorthands[text]; ok {
		text = long
	}
	fields := strings.Fields(text)
	switch {
	case len(text) > maxLength:
		return nil, fmt.Errorf("is longer than the limit of %d characters", maxLength)
	case strings.Contains(text, "tz="):
		return nil, errors.New("can't hold a time zone; give that as timezone")
	case len(fields) != fieldCount:
		return nil, fmt.Errorf("must have five fields (minute, hour, day of the month, month, weekday), "+
			`such as "0 9 * * 1-5", and has %d`, len(fields))
	default:
		return fields, nil
	}
}

func parseFields(fields []string) (*cron.SpecSchedule, error) {
	schedule, err := cron.ParseStandard("TZ=UTC " + strings.Join(fields, " "))
	if err != nil {
		return nil, err
	}
	return schedule.(*cron.SpecSchedule), nil
}

// term matches one item of a field's list, with its start, end and step as groups.
// It is stricter than the library, which reads "*-5" as "*" and "1,,2" as "1,2".
var term = regexp.MustCompile(`^(?:[*?]|(\d+|[a-z]{3})(?:-(\d+|[a-z]{3}))?)(?:/(\d+))?$`)

// normalizeField parses a field by itself, so that an error can name it, and returns it as the library wants it.
func normalizeField(position int, field string) (string, error) {
	info := fieldInfo[position]
	errInvalid := fmt.Errorf("has %q as its %s; use %s, a list such as 1,3, a range such as 1-5, a step such as */2, or *",
		value.Shorten(field, 40), info.name, info.values)
	terms := strings.Split(field, ",")
	for i, text := range terms {
		if position == dayField && text == "l" {
			terms[i] = "31"
			continue
		}
		match := term.FindStringSubmatch(text)
		if match == nil {
			return "", errInvalid
		}
		from, to, stepText := match[1], match[2], match[3]
		step, _ := strconv.Atoi(stepText) // None is 0, and one that overflows is the largest int.
		if step > info.size {
			return "", fmt.Errorf("has a step of %s in its %s, but the count starts again after %d; use a smaller one",
				value.Shorten(stepText, 40), info.name, info.size)
		}
		if position == weekdayField && (stepText == "" || step > 0) {
			terms[i] = withSunday(text, from, to, step)
		}
	}
	alone := slices.Repeat([]string{"*"}, fieldCount)
	alone[position] = strings.Join(terms, ",")
	if _, err := parseFields(alone); err != nil {
		return "", errInvalid
	}
	return alone[position], nil
}

// withSunday spells out a range that ends on Sunday. The library knows that day only as 0.
func withSunday(text, from, to string, step int) string {
	first, err := strconv.Atoi(from)
	if err != nil {
		first = slices.Index([]string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}, from)
	}
	toSunday := strings.TrimLeft(to, "0") == "7" ||
		to == "sun" && first > 0 ||
		to == "" && (first == 7 || step > 0)
	if !toSunday || first < 0 || first > 7 {
		return text
	}
	var days []string
	for day := first; day <= 7; day += max(step, 1) {
		days = append(days, strconv.Itoa(day%7))
	}
	return strings.Join(days, ",")
}
