package cron

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// wildcard is the bit by which the library marks a field that was written as *.
const wildcard = 1 << 63

// Words says what the expression means, such as "At 09:00, Monday to Friday".
func (e *Expression) Words() string {
	times, isList := timesInWords(members(e.wall.Minute), members(e.wall.Hour))
	words := []string{times}
	if days := e.daysInWords(); days != "" {
		words = append(words, days)
	} else if isList {
		words = append(words, "every day")
	}
	if months := members(e.wall.Month); len(months) < 12 {
		words = append(words, "in "+list(months, func(m int) string { return time.Month(m).String() }))
	}
	return strings.Join(words, ", ")
}

// timesInWords describes the times of day. isList is set if it names each of them, and so doesn't say how often.
func timesInWords(minutes, hours []int) (words string, isList bool) {
	firstHour, lastHour := hours[0], hours[len(hours)-1]
	first, last := clock(firstHour, minutes[0]), clock(lastHour, minutes[len(minutes)-1])
	hourStep := evenStep(hours, 24)
	switch {
	case hourStep == 1:
		return minutesInWords(minutes), false
	case len(minutes) == 1 && hourStep > 0 && len(hours) > 3:
		return fmt.Sprintf("Every %d hours, starting at %s", hourStep, first), false
	case len(minutes)*len(hours) <= 6 && len(minutes) <= 2:
		var all []string
		for _, hour := range hours {
			for _, minute := range minutes {
				all = append(all, clock(hour, minute))
			}
		}
		return "At " + join(all), true
	case lastHour-firstHour == len(hours)-1:
		return minutesInWords(minutes) + " from " + first + " to " + last, false
	default:
		return minutesInWords(minutes) + " during hours " + list(hours, strconv.Itoa), false
	}
}

func clock(hour, minute int) string { return fmt.Sprintf("%02d:%02d", hour, minute) }

func minutesInWords(minutes []int) string {
	switch step := evenStep(minutes, 60); step {
	case 0:
		return "At " + plural("minute", minutes) + " " + list(minutes, strconv.Itoa) + " of each hour"
	case 1:
		return "Every minute"
	case 60:
		return "Every hour"
	default:
		return fmt.Sprintf("Every %d minutes", step)
	}
}

// daysInWords describes the days, or returns "" for every day.
// It follows cron's rule that where both dates and weekdays are given, either will do.
func (e *Expression) daysInWords() string {
	dates, weekdays := members(e.wall.Dom), members(e.wall.Dow)
	if weekdays[0] == 0 { // Sunday is named last.
		weekdays = append(weekdays[1:], 7)
	}
	onDates := "on " + e.datesInWords(dates) + " of the month"
	onWeekdays := list(weekdays, func(day int) string { return time.Weekday(day % 7).String() })
	if !strings.Contains(onWeekdays, " to ") {
		onWeekdays = "on " + onWeekdays
	}
	anyDate := e.wall.Dom&wildcard != 0
	anyWeekday := e.wall.Dow&wildcard != 0
	switch {
	case anyDate && len(weekdays) < 7:
		return onWeekdays
	case anyWeekday && len(dates) < 31:
		return onDates
	case len(dates) == 31 || len(weekdays) == 7:
		return ""
	default:
		return onDates + " and also " + onWeekdays
	}
}

func (e *Expression) datesInWords(dates []int) string {
	numbered := func(dates []int) string { return plural("day", dates) + " " + list(dates, strconv.Itoa) }
	switch {
	case !e.lastDay:
		return numbered(dates)
	case len(dates) == 1:
		return "the last day"
	default:
		return numbered(dates[:len(dates)-1]) + " and the last day"
	}
}

// members returns, in order, the values that the library holds as the bits of a field.
func members(bits uint64) []int {
	var set []int
	for n := range 60 {
		if bits&(1<<n) != 0 {
			set = append(set, n)
		}
	}
	return set
}

// evenStep returns the gap between members that start at 0 and divide a cycle evenly. For any others it returns 0.
func evenStep(set []int, cycle int) int {
	for i, n := range set {
		if n*len(set) != i*cycle {
			return 0
		}
	}
	return cycle / len(set)
}

// list names the members of a set, with three or more in a row as a range.
func list(set []int, name func(int) string) string {
	var parts []string
	for i := 0; i < len(set); i++ {
		end := i
		for end+1 < len(set) && set[end+1] == set[end]+1 {
			end++
		}
		part := name(set[i])
		if end >= i+2 {
			part += " to " + name(set[end])
			i = end
		}
		parts = append(parts, part)
	}
	return join(parts)
}

func join(parts []string) string {
	if last := len(parts) - 1; last > 0 {
		return strings.Join(parts[:last], ", ") + " and " + parts[last]
	}
	return parts[0]
}

func plural(noun string, set []int) string {
	if len(set) > 1 {
		return noun + "s"
	}
	return noun
}
