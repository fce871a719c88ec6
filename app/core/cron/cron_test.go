package cron

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func schedule(t rapid.TB, text, zoneName string) Schedule {
	t.Helper()
	expression, err := Parse(text)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	zone, err := LoadZone(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	return Schedule{Expression: expression, Zone: zone}
}

// model is a random expression, with the values that it matches worked out apart from the parser.
type model struct {
	text string
	// sets has a bit for each value of each field.
	sets      [fieldCount]uint64
	everyHour bool
	// needsBothDays is set if the date and the weekday must both match. Otherwise either will do.
	needsBothDays bool
	lastDay       bool
}

// fieldRanges has the values that a field is written with, and the last one that its * matches.
var fieldRanges = [fieldCount]struct{ min, max, last int }{
	minuteField:  {min: 0, max: 59, last: 59},
	hourField:    {min: 0, max: 23, last: 23},
	dayField:     {min: 1, max: 28, last: 31},
	monthField:   {min: 1, max: 12, last: 12},
	weekdayField: {min: 0, max: 7, last: 6},
}

func bitsOf(from, to, step int) uint64 {
	var bits uint64
	for n := from; n <= to; n += step {
		bits |= 1 << n
	}
	return bits
}

// drawField returns a random field and the values that it matches. A later field is more often a *.
func drawField(t *rapid.T, position int) (text string, bits uint64) {
	r := fieldRanges[position]
	kind := rapid.IntRange(0, 3+position*position).Draw(t, "kind")
	switch {
	case kind == 0:
		n := rapid.IntRange(r.min, r.max).Draw(t, "value")
		return fmt.Sprint(n), 1 << n
	case kind == 1:
		from := rapid.IntRange(r.min, r.max).Draw(t, "from")
		to := rapid.IntRange(from, r.max).Draw(t, "to")
		step := rapid.IntRange(1, 7).Draw(t, "step")
		return fmt.Sprintf("%d-%d/%d", from, to, step), bitsOf(from, to, step)
	case kind == 2 && position <= hourField:
		step := rapid.IntRange(2, 20).Draw(t, "step")
		return fmt.Sprint("*/", step), bitsOf(r.min, r.last, step)
	case kind == 3 && position == hourField: // These are the hours in which clocks change.
		hour := rapid.SampledFrom([]int{23, 0, 1, 2, 3}).Draw(t, "hour")
		return fmt.Sprint(hour), 1 << hour
	default:
		return "*", bitsOf(r.min, r.last, 1)
	}
}

func drawModel(t *rapid.T) model {
	var m model
	fields := make([]string, fieldCount)
	for position := range fields {
		fields[position], m.sets[position] = drawField(t, position)
	}
	m.sets[weekdayField] |= m.sets[weekdayField] >> 7 // Sunday is both 7 and 0.
	m.lastDay = rapid.IntRange(0, 3).Draw(t, "last day") == 3
	if m.lastDay {
		fields[dayField] += ",L"
		if fields[dayField] == "*,L" {
			fields[dayField], m.sets[dayField] = "L", 0
		}
	}
	m.text = strings.Join(fields, " ")
	m.everyHour = strings.HasPrefix(fields[hourField], "*") || m.sets[hourField] == bitsOf(0, 23, 1)
	m.needsBothDays = fields[dayField] == "*" || fields[weekdayField] == "*"
	return m
}

// reading is what a clock and a calendar show: minute, hour, day, month and weekday, and then tomorrow's day.
type reading [6]uint8

func (m model) matches(r reading) bool {
	has := func(position int) bool { return m.sets[position]&(1<<r[position]) != 0 }
	if !has(minuteField) || !has(hourField) || !has(monthField) {
		return false
	}
	hasDate := has(dayField) || m.lastDay && r[fieldCount] == 1
	if m.needsBothDays {
		return hasDate && has(weekdayField)
	}
	return hasDate || has(weekdayField)
}

func (m model) ticksIn(now *minute) bool {
	if m.everyHour {
		return m.matches(now.shown)
	}
	return slices.ContainsFunc(now.firstReached, m.matches)
}

// minute is one minute of a year in some zone.
type minute struct {
	at    int64
	shown reading
	// firstReached has the readings that the clock has now shown or skipped for the first time.
	firstReached []reading
}

func everyMinute(zone *time.Location, year int) []minute {
	var minutes []minute
	read := func(t time.Time) reading {
		return reading{
			uint8(t.Minute()), uint8(t.Hour()), uint8(t.Day()), uint8(t.Month()), uint8(t.Weekday()),
			uint8(t.Add(24 * time.Hour).Day()),
		}
	}
	wall := func(t time.Time) time.Time { return t.UTC().Add(offsetAt(t.In(zone))) }
	start := time.Date(year, 1, 2, 0, 0, 0, 0, time.UTC)
	reached := wall(start.Add(-time.Minute))
	for t := start; t.Before(start.AddDate(1, 0, 1)); t = t.Add(time.Minute) {
		now := wall(t)
		m := minute{at: t.Unix(), shown: read(now)}
		for reached.Before(now) {
			reached = reached.Add(time.Minute)
			m.firstReached = append(m.firstReached, read(reached))
		}
		minutes = append(minutes, m)
	}
	return minutes
}

func TestNextAgreesWithLookingAtEveryMinute(t *testing.T) {
	// These have changes at midnight, of half an hour, of two hours, for Ramadan, of a whole day,
	// and past the end of a zone's table.
	for place, year := range map[string]int{
		"Europe/Paris": 2027, "America/Santiago": 2027, "Australia/Lord_Howe": 2027, "Antarctica/Troll": 2028,
		"Africa/Casablanca": 2027, "Pacific/Apia": 2011, "America/Havana": 2040, "Asia/Kathmandu": 2028,
	} {
		t.Run(place, func(t *testing.T) {
			minutes := everyMinute(schedule(t, "* * * * *", place).Zone, year)
			for seed := range 30 {
				checkTicks(t, rapid.Custom(drawModel).Example(seed+year), place, minutes)
			}
		})
	}
}

func checkTicks(t *testing.T, p model, place string, minutes []minute) {
	s := schedule(t, p.text, place)
	last := minutes[0].at - 1
	for i := range minutes {
		m := &minutes[i]
		if !p.ticksIn(m) {
			continue
		}
		for _, after := range []int64{last, m.at - 1} {
			if got := s.Next(time.Unix(after, 0)); got.Unix() != m.at {
				t.Fatalf("%q after %s: %s, want %s", p.text, time.Unix(after, 0).In(s.Zone), got, time.Unix(m.at, 0).In(s.Zone))
			}
		}
		last = m.at
	}
	if got := s.Next(time.Unix(last, 0)); got.Unix() <= minutes[len(minutes)-1].at {
		t.Fatalf("%q has a tick too many at %s", p.text, got)
	}
}

func TestTicksAroundAChange(t *testing.T) {
	for _, c := range []struct{ expression, zone, from, want string }{
		{"15 0 * * *", "America/Santiago", "2027-09-04T12:00:00Z", "09-05 01:00 -03, 09-06 00:15 -03"},
		{"45 1 * * *", "Australia/Lord_Howe", "2027-04-03T00:00:00Z", "04-04 01:45 +11, 04-05 01:45 +1030"},
		{"45 * * * *", "Australia/Lord_Howe", "2027-04-03T14:00:00Z", "04-04 01:45 +11, 04-04 01:45 +1030"},
		{"0,30 2,3 * * *", "America/Chicago", "2027-03-14T00:00:00Z", "03-14 03:00 CDT, 03-14 03:30 CDT"},
		{"30 2 L * *", "Europe/Paris", "2030-03-01T00:00:00Z", "03-31 03:00 CEST, 04-30 02:30 CEST"},
		{"30 2 L * *", "Europe/Paris", "2027-10-01T00:00:00Z", "10-31 02:30 CEST, 11-30 02:30 CET"},
		{"0 0 L 2 *", "Pacific/Auckland", "2027-01-01T00:00:00Z", "02-28 00:00 NZDT, 02-29 00:00 NZDT"},
		{"0 0 L 2 *", "UTC", "2099-03-01T00:00:00Z", "02-28 00:00 UTC, 02-28 00:00 UTC"},
		{"0 0 28,L * *", "UTC", "2027-02-01T00:00:00Z", "02-28 00:00 UTC, 03-28 00:00 UTC"},
		{"0 0 29 2 *", "UTC", "2096-03-01T00:00:00Z", "02-29 00:00 UTC, 02-29 00:00 UTC"},
	} {
		from, _ := time.Parse(time.RFC3339, c.from)
		ticks := schedule(t, c.expression, c.zone).Upcoming(from, 2)
		if got := ticks[0].Format("01-02 15:04 MST, ") + ticks[1].Format("01-02 15:04 MST"); got != c.want {
			t.Errorf("%v: %s", c, got)
		}
	}
}

func TestLatestCountsWhatItPassesOver(t *testing.T) {
	tick := time.Date(2027, 5, 1, 8, 0, 0, 0, time.UTC)
	for late, want := range map[time.Duration]int{0: 0, time.Hour - 1: 0, time.Hour: 1, 50*time.Hour + time.Minute: 50} {
		latest, missed := schedule(t, "@hourly", "UTC").Latest(tick, tick.Add(late))
		if missed != want || !latest.Equal(tick.Add(time.Duration(want)*time.Hour)) {
			t.Errorf("%s late: %s, %d missed", late, latest, missed)
		}
	}
}

func TestWords(t *testing.T) {
	for text, want := range map[string]string{
		"* * * * *":            "Every minute",
		"*/15 9-17 * * 1-5":    "Every 15 minutes from 09:00 to 17:45, Monday to Friday",
		"*/45 * * * *":         "At minutes 0 and 45 of each hour",
		"@HOURLY":              "Every hour",
		"20 */4 * * ?":         "Every 4 hours, starting at 00:20",
		"\u00a005  6,18 * * *": "At 06:05 and 18:05, every day",
		"0 0 * * 0,7":          "At 00:00, on Sunday",
		"0 0 * * FRI-SUN":      "At 00:00, Friday to Sunday",
		"0 0 * * 6-7":          "At 00:00, on Saturday and Sunday",
		"0 0 * * 1/2":          "At 00:00, on Monday, Wednesday, Friday and Sunday",
		"0 0 * * 0-7":          "At 00:00, every day",
		"0 7 13 * 5":           "At 07:00, on day 13 of the month and also on Friday",
		"0 18 L * *":           "At 18:00, on the last day of the month",
		"0 18 l,15 2 *":        "At 18:00, on day 15 and the last day of the month, in February",
		"0 18 L * 5":           "At 18:00, on the last day of the month and also on Friday",
		"0 18 1-30,L * *":      "At 18:00, every day",
		"0 7 1-31 * 5":         "At 07:00, every day",
		"0 0 1,15 jan-mar,9 *": "At 00:00, on days 1 and 15 of the month, in January to March and September",
		"*/10 1,5 * * *":       "Every 10 minutes during hours 1 and 5",
	} {
		if got := schedule(t, text, "UTC").Words(); got != want {
			t.Errorf("%q: %s", text, got)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"":                        "five fields",
		"0 0 9 * * *":             "has 6",
		"@every 5m":               "five fields",
		"TZ=":                     "timezone",
		"CRON_TZ=UTC 0 9 * * *":   "timezone",
		"60 * * * *":              "minute",
		"0 24 * * *":              "hour",
		"0 0 0 * *":               "day of the month",
		"0 0 L-1 * *":             "L for the last",
		"0 0 15-L * *":            "L for the last",
		"0 0 LW * *":              "L for the last",
		"0 0 * * 5L":              "weekday",
		"0 L * * *":               "hour",
		"0 0 * 13 *":              "month",
		"0 0 * * 8":               "weekday",
		"0 0 * * 5-2":             "weekday",
		"0 0 * * 1-7/0":           "weekday",
		"0 0 * * 1#2":             "weekday",
		"*-5 * * * *":             "minute",
		"1,,2 * * * *":            "minute",
		"*/90 * * * *":            "step of 90",
		"*/0 * * * *":             "minute",
		"0 0 30 2 *":              "never",
		"0 0 31 4,6 *":            "never",
		strings.Repeat("1,", 600): "limit",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
	for name, want := range map[string]string{
		"Europe/Pariss": "Europe/Paris",
		"New York":      "America/New_York",
		"Local":         "no time zone",
		"+02:00":        "Europe/Lisbon",
		"../x":          "no time zone",
	} {
		if _, err := LoadZone(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestEveryListedZoneLoads(t *testing.T) {
	for _, name := range Zones {
		if zone, err := LoadZone(strings.ToLower(name)); err != nil || zone.String() != name {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestWhateverParsesHasTicksAndWords(t *testing.T) {
	field := rapid.StringMatching(`([*?]|[0-7]|[12][0-9]|sun|fri|dec|L)([-/,]([0-9]|sun|L))?(/[0-3])?`)
	rapid.Check(t, func(t *rapid.T) {
		fields := []string{"*", "*", "*", "*", "*"}
		now := time.Unix(rapid.Int64Range(0, 5e9).Draw(t, "now"), 0)
		for range 2 {
			fields[rapid.IntRange(0, 4).Draw(t, "position")] = field.Draw(t, "field")
		}
		if e, err := Parse(strings.Join(fields, " ")); err == nil {
			s := schedule(t, strings.Join(fields, " "), rapid.SampledFrom(Zones).Draw(t, "zone"))
			if !s.Next(now).After(now) || e.Words() == "" {
				t.Fatalf("%v: %s", fields, s.Next(now))
			}
		}
	})
}
