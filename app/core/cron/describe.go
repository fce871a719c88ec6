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
	times, isDaily := timesInWords(members(e.wall.Minute), members(e.wall.Hour))
	words := []string{times}
	if days := e.daysInWords(); days != "" {
		words = append(words, days)
	} else if isDaily {
		words = append(words, "every day")
	}
	if months := members(e.wall.Month); len(months) < 12 {
		words = append(words, "in "+list(months, func(m int) string { return time.Month(m).String() }))
	}
	return strings.Join(words, ", ")
}

func timesInWords(minutes, hours []int) (_ string, isDaily bool) {
	clock := func(hour, minute int) string { return fmt.Sprintf("%02d:%02d", hour, minute) }
	first, last := clock(hours[0], minutes[0]), clock(hours[len(hours)-1], minutes[len(minutes)-1])
	pace := "At " + plural("minute", minutes) + " " + list(minutes, strconv.Itoa) + " of each hour"
	if step := evenStep(minutes, 60); step > 0 {
		pace = map[int]string{1: "Every minute", 60: "Every hour"}[step]
		if pace == "" {
			pace = fmt.Sprintf("Every %d minutes", step)
		}
	}
	switch step := evenStep(hours, 24); {
	case step == 1:
		return pace, false
	case len(minutes) == 1 && step > 0 && len(hours) > 3:
		return fmt.Sprintf("Every %d hours, starting at %s", step, first), false
	case len(minutes)*len(hours) <= 6 && len(minutes) <= 2:
		var all []string
		for _, hour := range hours {
			for _, minute := range minutes {
				all = append(all, clock(hour, minute))
			}
		}
		return "At " + join(all), true
	case hours[len(hours)-1]-hours[0] == len(hours)-1:
		return pace + " from " + first + " to " + last, false
	default:
		return pace + " during hours " + list(hours, strconv.Itoa), false
	}
}

// daysInWords follows cron's rule: where both kinds of day are given, either will do.
func (e *Expression) daysInWords() string {
	dates, weekdays := members(e.wall.Dom), members(e.wall.Dow)
	if weekdays[0] == 0 {
		weekdays = append(weekdays[1:], 7)
	}
	onDates := "on " + plural("day", dates) + " " + list(dates, strconv.Itoa) + " of the month"
	onWeekdays := list(weekdays, func(day int) string { return time.Weekday(day % 7).String() })
	if !strings.Contains(onWeekdays, " to ") {
		onWeekdays = "on " + onWeekdays
	}
	switch anyDate, anyWeekday := e.wall.Dom&wildcard != 0, e.wall.Dow&wildcard != 0; {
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

func members(bits uint64) (set []int) {
	for n := range 60 {
		if bits&(1<<n) != 0 {
			set = append(set, n)
		}
	}
	return set
}

// evenStep is the gap between members that start at 0 and divide a cycle evenly; otherwise 0.
func evenStep(set []int, cycle int) int {
	for i, n := range set {
		if n*len(set) != i*cycle {
			return 0
		}
	}
	return cycle / len(set)
}

// list names three or more in a row as a range.
func list(set []int, name func(int) string) string {
	var parts []string
	for i := 0; i < len(set); i++ {
		end := i
		for end+1 < len(set) && set[end+1] == set[end]+1 {
			end++
		}
		if parts = append(parts, name(set[i])); end >= i+2 {
			parts[len(parts)-1] += " to " + name(set[end])
			i = end
		}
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
