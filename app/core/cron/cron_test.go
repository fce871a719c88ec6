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
	zone, zoneErr := LoadZone(zoneName)
	if err != nil || zoneErr != nil {
		t.Fatalf("%q in %s: %v %v", text, zoneName, err, zoneErr)
	}
	return Schedule{expression, zone}
}

// plain is an expression as sets, drawn at random, and shares nothing with the parser.
type plain struct {
	text          string
	sets          [5]uint64
	anyHour, both bool
}

func drawPlain(t *rapid.T) (p plain) {
	var fields [5]string
	for i, bounds := range [5][2]int{{0, 59}, {0, 23}, {1, 28}, {1, 12}, {0, 7}} {
		pick := rapid.IntRange(bounds[0], bounds[1])
		from, to, step := bounds[0], []int{59, 23, 31, 12, 6}[i], 1
		switch kind := rapid.IntRange(0, 3+i*i).Draw(t, "kind"); {
		case kind == 0:
			from = pick.Draw(t, "value")
			to, fields[i] = from, fmt.Sprint(from)
		case kind == 1:
			from = pick.Draw(t, "from")
			to, step = rapid.IntRange(from, bounds[1]).Draw(t, "to"), rapid.IntRange(1, 7).Draw(t, "step")
			fields[i] = fmt.Sprintf("%d-%d/%d", from, to, step)
		case kind == 2 && i < 2:
			step = rapid.IntRange(2, 20).Draw(t, "step")
			fields[i] = fmt.Sprint("*/", step)
		case i == 1 && kind == 3: // The hours in which clocks change.
			from = rapid.SampledFrom([]int{23, 0, 1, 2, 3}).Draw(t, "hour")
			to, fields[i] = from, fmt.Sprint(from)
		default:
			fields[i] = "*"
		}
		for n := from; n <= to; n += step {
			p.sets[i] |= 1 << n
		}
	}
	p.sets[4] |= p.sets[4] >> 7
	p.text, p.anyHour, p.both = strings.Join(fields[:], " "), fields[1][0] == '*' || p.sets[1] == 1<<24-1, fields[2] == "*" || fields[4] == "*"
	return p
}

// reading is what a clock and a calendar show: minute, hour, day, month and weekday.
type reading [5]uint8

func (p plain) matches(r reading) bool {
	has := func(i int) bool { return p.sets[i]&(1<<r[i]) != 0 }
	return has(0) && has(1) && has(3) && (has(2) && has(4) || !p.both && (has(2) || has(4)))
}

// minute is one of a year. Its news are the readings that the clock has now reached or leapt over for the first time.
type minute struct {
	at    int64
	shown reading
	news  []reading
}

func everyMinute(zone *time.Location, year int) (minutes []minute) {
	read := func(t time.Time) reading {
		return reading{uint8(t.Minute()), uint8(t.Hour()), uint8(t.Day()), uint8(t.Month()), uint8(t.Weekday())}
	}
	wall := func(t time.Time) time.Time { return t.UTC().Add(offsetAt(t.In(zone))) }
	start := time.Date(year, 1, 2, 0, 0, 0, 0, time.UTC)
	reached := wall(start.Add(-time.Minute))
	for t := start; t.Before(start.AddDate(1, 0, 1)); t = t.Add(time.Minute) {
		now := wall(t)
		m := minute{at: t.Unix(), shown: read(now)}
		for reached.Before(now) {
			reached = reached.Add(time.Minute)
			m.news = append(m.news, read(reached))
		}
		minutes = append(minutes, m)
	}
	return minutes
}

func TestNextAgreesWithLookingAtEveryMinute(t *testing.T) {
	// Changes at midnight, of half an hour, of two hours, for Ramadan, of a whole day, and past the end of a zone's table.
	for place, year := range map[string]int{
		"Europe/Paris": 2027, "America/Santiago": 2027, "Australia/Lord_Howe": 2027, "Antarctica/Troll": 2028,
		"Africa/Casablanca": 2027, "Pacific/Apia": 2011, "America/Havana": 2040, "Asia/Kathmandu": 2028,
	} {
		t.Run(place, func(t *testing.T) {
			minutes := everyMinute(schedule(t, "* * * * *", place).Zone, year)
			for seed := range 30 {
				compare(t, rapid.Custom(drawPlain).Example(seed+year), place, minutes)
			}
		})
	}
}

func compare(t *testing.T, p plain, place string, minutes []minute) {
	s, last := schedule(t, p.text, place), minutes[0].at-1
	for i := range minutes {
		m := &minutes[i]
		if p.anyHour && !p.matches(m.shown) || !p.anyHour && !slices.ContainsFunc(m.news, p.matches) {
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
	for _, c := range [][4]string{
		{"15 0 * * *", "America/Santiago", "2027-09-04T12:00:00Z", "09-05 01:00 -03, 09-06 00:15 -03"},
		{"45 1 * * *", "Australia/Lord_Howe", "2027-04-03T00:00:00Z", "04-04 01:45 +11, 04-05 01:45 +1030"},
		{"45 * * * *", "Australia/Lord_Howe", "2027-04-03T14:00:00Z", "04-04 01:45 +11, 04-04 01:45 +1030"},
		{"0,30 2,3 * * *", "America/Chicago", "2027-03-14T00:00:00Z", "03-14 03:00 CDT, 03-14 03:30 CDT"},
		{"0 0 29 2 *", "UTC", "2096-03-01T00:00:00Z", "02-29 00:00 UTC, 02-29 00:00 UTC"},
	} {
		from, _ := time.Parse(time.RFC3339, c[2])
		ticks := schedule(t, c[0], c[1]).Upcoming(from, 2)
		if got := ticks[0].Format("01-02 15:04 MST, ") + ticks[1].Format("01-02 15:04 MST"); got != c[3] {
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
		"": "five fields", "0 0 9 * * *": "has 6", "@every 5m": "five fields", "TZ=": "timezone", "CRON_TZ=UTC 0 9 * * *": "timezone",
		"60 * * * *": "minute", "0 24 * * *": "hour", "0 0 0 * *": "day of the month", "0 0 L * *": "day of the month", "0 0 * 13 *": "month",
		"0 0 * * 8": "weekday", "0 0 * * 5-2": "weekday", "0 0 * * 1-7/0": "weekday", "0 0 * * 1#2": "weekday", "*-5 * * * *": "minute", "1,,2 * * * *": "minute",
		"*/90 * * * *": "step of 90", "*/0 * * * *": "minute", "0 0 30 2 *": "never", "0 0 31 4,6 *": "never", strings.Repeat("1,", 600): "limit",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
	for name, want := range map[string]string{"Europe/Pariss": "Europe/Paris", "New York": "America/New_York", "Local": "no time zone", "+02:00": "Europe/Lisbon", "../x": "no time zone"} {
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
	field := rapid.StringMatching(`([*?]|[0-7]|[12][0-9]|sun|fri|dec)([-/,]([0-9]|sun))?(/[0-3])?`)
	rapid.Check(t, func(t *rapid.T) {
		fields, now := []string{"*", "*", "*", "*", "*"}, time.Unix(rapid.Int64Range(0, 5e9).Draw(t, "now"), 0)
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
