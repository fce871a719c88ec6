package datetime_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"

	"millrace/app/core/datetime"
)

func zone(t rapid.TB, name string) *time.Location {
	t.Helper()
	loaded, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func format(t rapid.TB, text string) datetime.Format {
	t.Helper()
	parsed, err := datetime.ParseFormat(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func inUTC(m datetime.Moment) string { return m.Time.UTC().Format(time.RFC3339Nano) }

func TestEverySpelling(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2031-06-05T14:30:00Z": {
			"2031-06-05T14:30:00Z", "2031-06-05t14:30z", "2031-06-05 14:30", "20310605T143000Z", "20310605T1430",
			"20310605143000", "2031-06-05T15:30:00.000+0100", "2031-06-05T15:30+01", "2031-06-05 09:30:00 −05:00",
			"2031-06-05T14.5Z", "2031-06-05T14:30:00,0+00:00", "2031-156T14:30Z", "2031156T1430Z",
			"2031-W23-4T14:30Z", "2031W234T1430Z", "+002031-06-05T14:30:00.000Z", "2031-06-05 14:30:00 UTC",
			"2031-06-05 16:30:00 +0200 CEST", "2031-06-05T16:30+02:00[Europe/Paris]", "2031-06-05 07:30 PDT",
			"Thu, 05 Jun 2031 14:30:00 GMT", "Thu, 5 Jun 2031 10:30:00 EDT", "5 Jun 2031 08:30 CST", "5 jun 31 14:30 ut",
			"Thu,5 Jun 131 14:30:00 -0000", "Thu, 5 Jun 2031 16:30:00 +0200 (CEST)", "5 Jun 2031 12:00 NDT",
			"Thu (a (nested\\)) note) ,\r\n 5 Jun\t2031 14 : 30 (b) : 00 A", "Thursday, 05-Jun-31 14:30:00 GMT",
			"Thu Jun  5 14:30:00 2031", "5 June 2031 06:30 AKDT", "Thu, 5 Jun 2031 15:30:00 GMT+0100",
		},
		"2031-06-05T14:30:30Z":           {"2031-06-05T14:30,5"},
		"2031-06-05T14:30:00.123456789Z": {"2031-06-05T14:30:00.1234567891234Z"},
		"2031-06-05T00:00:00Z":           {"2031-06-05", "20310605", "2031-156", "2031-06-04T24:00", "5 Jun 2031"},
		"2031-06-01T00:00:00Z":           {"2031-06"},
		"2031-01-01T00:00:00Z":           {"2031"},
		"2026-12-28T00:00:00Z":           {"2026-W53", "2026W53"},
		"2016-12-31T23:59:59Z":           {"2016-12-31T23:59:60Z", "Sun, 1 Jan 2017 05:29:60 +0530"},
		"1950-01-01T00:00:00Z":           {"1 Jan 50 00:00 Z"},
	} {
		for _, text := range spellings {
			if got, err := datetime.Parse(text, time.UTC); err != nil || inUTC(got) != want {
				t.Errorf("%q gave %s, %v; want %s", text, inUTC(got), err, want)
			}
		}
	}
}

func TestWhatIsNoDateIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"2031-02-29":                 "February 2031 has no day 29",
		"2031-13-01":                 "no month 13",
		"2031-366":                   "no day 366",
		"2031-000":                   "no day 0",
		"2031-W53":                   "no week 53",
		"2031-W00-1":                 "no week 0",
		"2031-06-05T24:01":           "no time 24:01",
		"2031-06-05T14:30:60Z":       "second 60",
		"2031-06-05T14:30+24:00":     "no offset",
		"+012031-06-05":              "year 12031",
		"5 Jun 2031 14:30 IST":       "offset is not known",
		"5 Jun 2031 14:30 J":         "offset is not known",
		"Mon, 5 Jun 2031 14:30 GMT":  "is a Thursday",
		"31 Jun 2031 14:30 GMT":      "has no day 31",
		"01/02/2031":                 "neither",
		"05 Jun 31":                  "neither",
		"203106":                     "neither",
		"2031-06T14:30":              "neither",
		"":                           "neither",
		"2031-06-05 02:30 PM":        "neither",
		"2031-06-05 02:30 PM EST":    "neither",
		"5 Jun 2031 2:30 PM":         "neither",
		"5 Jun 2031 14:30 GMT (open": "neither",
		"14:30":                      "neither",
	} {
		if got, err := datetime.Parse(text, time.UTC); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %s, %v; want %q", text, inUTC(got), err, want)
		}
	}
}

func TestWhenClocksChange(t *testing.T) {
	for _, c := range []struct{ text, zone, want string }{
		{text: "2027-03-28T02:30", zone: "Europe/Berlin", want: "skip 2027-03-28 02:30"},
		{text: "2027-03-28T03:00", zone: "Europe/Berlin", want: "2027-03-28T01:00:00Z"},
		{text: "2027-10-31T02:30", zone: "Europe/Berlin", want: "2027-10-31T00:30:00Z"},
		{text: "2027-11-07T01:30", zone: "America/New_York", want: "2027-11-07T05:30:00Z"},
		{text: "2018-11-04", zone: "America/Sao_Paulo", want: "2018-11-04T03:00:00Z"},
		{text: "2011-12-30", zone: "Pacific/Apia", want: "skip 2011-12-30"},
		{text: "2027-03-28T02:30Z", zone: "Europe/Berlin", want: "2027-03-28T02:30:00Z"},
	} {
		got, err := datetime.Parse(c.text, zone(t, c.zone))
		if outcome := fmt.Sprint(inUTC(got), err); !strings.Contains(outcome, c.want) {
			t.Errorf("%s in %s gave %s; want %s", c.text, c.zone, outcome, c.want)
		}
	}
}

func TestWriting(t *testing.T) {
	newYear := time.Date(2027, 1, 1, 9, 5, 7, 42e6, time.UTC)
	for text, want := range map[string]string{
		"MMMM Do, YYYY":            "January 1st, 2027",
		"[Q]Q YY":                  "Q1 27",
		"YYYY-[W]WW":               "2026-W53",
		"D.M.YYYY WW":              "1.1.2027 53",
		"YYYY-MM-DDTHH:mm:ss.SSSZ": "2027-01-01T09:05:07.042+00:00",
		"YYYY年M月D日":                "2027年1月1日",
		"H:m:s a":                  "9:5:7 am",
		"yyyyMMdd":                 "20270101",
		"%F at %T, 100%%":          "2027-01-01 at 09:05:07, 100%",
		"X x":                      "1798794307 1798794307042",
	} {
		if got := format(t, text).Write(newYear); got != want {
			t.Errorf("%s gave %q; want %q", text, got, want)
		}
	}
	var days []string
	for _, day := range []int{2, 3, 4, 11, 12, 13, 21, 22, 23, 31} {
		days = append(days, format(t, "Do").Write(newYear.AddDate(0, 0, day-1)))
	}
	if got := strings.Join(days, " "); got != "2nd 3rd 4th 11th 12th 13th 21st 22nd 23rd 31st" {
		t.Errorf("got %s", got)
	}
}

func TestAnUnknownTokenIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		"YYY": `"YYY"`, "DDD": `"DDD"`, "D MMM at HH": `"t"`, "YYYY-ww": `"ww"`, "Mo": `"o"`, "ss.SS": `"SS"`,
		"LL": `"LL"`, "[open": "no ]", "%Y %j": "%j", "%Y%": "has %,",
	} {
		if _, err := datetime.ParseFormat(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestReadingByAFormat(t *testing.T) {
	for _, c := range []struct{ text, format, want string }{
		{"31.01.2027", "DD.MM.YYYY", "2027-01-31T00:00:00Z"},
		{" 1.2.2027 ", "DD.MM.YYYY", "2027-02-01T00:00:00Z"},
		{"1/31/27 12:05\u202fam", "M/D/YY h:mm A", "2027-01-31T00:05:00Z"},
		{"01/31/69 12:05 P.M. EST", "MM/DD/YY hh:mm a Z", "1969-01-31T17:05:00Z"},
		{"Sunday, SEPT  5th 2027", "dddd, MMM Do YYYY", "2027-09-05T00:00:00Z"},
		{"2027年1月31日 15:00 PM", "YYYY年M月D日 HH:mm A", "2027-01-31T15:00:00Z"},
		{"31/Jan/2027:09:30:00 +0100", "%d/%b/%Y:%T %z", "2027-01-31T08:30:00Z"},
		{"20270131 093000.25", "YYYYMMDD HHmmss.SSS", "2027-01-31T09:30:00.25Z"},
		{"Q3 2027", "[Q]Q YYYY", "2027-07-01T00:00:00Z"},
		{"2026-W53 Fri", "YYYY-[W]WW ddd", "2027-01-01T00:00:00Z"},
		{"86400", "X", "1970-01-02T00:00:00Z"},
		{"31.02.2027", "DD.MM.YYYY", "February 2027 has no day 31"},
		{"01/31/2027", "DD/MM/YYYY", "no month 31"},
		{"31.01.27", "DD.MM.YYYY", `leaves the format at "27"`},
		{"31.01.2027", "DD.MM.YY", `leaves the format at "27"`},
		{"31.01.2027 09:30", "DD.MM.YYYY", `leaves the format at " 09:30"`},
		{"31.01.2027", "DD.MM.YYYY HH:mm", "ends before"},
		{"1112027", "DMYYYY", "leaves the format"},
		{"31.01.", "DD.MM.", "no year"},
		{"31.01.2027", "DD.mm.YYYY", "The month is MM"},
		{"31.01.2027 09:30", "DD.MM.YYYY HH:MM", "twice"},
		{"31.01.2027 09:30", "DD.MM.YYYY hh:mm", "no AM or PM"},
		{"31.01.2027 13:30 AM", "DD.MM.YYYY hh:mm A", "the hour 13"},
		{"Mon 31.01.2027", "ddd DD.MM.YYYY", "is a Sunday"},
		{"3 Mai 2027", "D MMM YYYY", "no month in English"},
		{"Q5 2027", "[Q]Q YYYY", "no quarter 5"},
		{"999999999999999", "X", "not from 0 to 9999"},
	} {
		got, err := format(t, c.format).Read(c.text, time.UTC)
		outcome := inUTC(got)
		if err != nil {
			outcome = err.Error()
		}
		if !strings.Contains(outcome, c.want) {
			t.Errorf("%q as %s gave %s; want %s", c.text, c.format, outcome, c.want)
		}
	}
}

func drawTime(t *rapid.T) time.Time {
	const from, until = 0, 4_000_000_000
	offset := rapid.IntRange(-48, 56).Draw(t, "quarter hours") * 900
	return time.Unix(rapid.Int64Range(from, until).Draw(t, "seconds"), 0).In(time.FixedZone("", offset))
}

func TestEachSpellingOfATimeReadsAsThatTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := drawTime(t)
		year, week := want.ISOWeek()
		weekday := (int(want.Weekday())+6)%7 + 1
		spellings := []string{fmt.Sprintf("%d-W%02d-%dT%s", year, week, weekday, want.Format("15:04:05Z07:00"))}
		for _, layout := range []string{
			time.RFC3339, time.RFC1123Z, "20060102T150405Z0700", "2006-002T15:04:05-0700", "2 Jan 2006 15:04:05 -0700 (x)",
		} {
			spellings = append(spellings, want.Format(layout))
		}
		for _, text := range spellings {
			if got, err := datetime.Parse(text, time.UTC); err != nil || !got.Time.Equal(want) {
				t.Fatalf("%q gave %s, %v", text, inUTC(got), err)
			}
		}
	})
}

func TestAFormatReadsWhatItWrites(t *testing.T) {
	dates := rapid.SampledFrom([]string{"D.M.YYYY", "YYYYMMDD", "dddd, MMMM Do YYYY", "YYYY-[W]WW ddd", "Q WW DD MMM YYYY"})
	clocks := rapid.SampledFrom([]string{" H:m:s Z", "THHmmssZZ", " [at] h:mm:ss.SSS a Z"})
	rapid.Check(t, func(t *rapid.T) {
		want := drawTime(t)
		f := format(t, dates.Draw(t, "date")+clocks.Draw(t, "clock"))
		if got, err := f.Read(f.Write(want), time.UTC); err != nil || !got.Time.Equal(want) {
			t.Fatalf("%q gave %s, %v", f.Write(want), inUTC(got), err)
		}
	})
}

func TestATimeThatClocksShowedIsFoundInItsZone(t *testing.T) {
	names := rapid.SampledFrom([]string{"Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "Pacific/Apia"})
	rapid.Check(t, func(t *rapid.T) {
		in := zone(t, names.Draw(t, "zone"))
		change, _ := drawTime(t).In(in).ZoneBounds()
		shown := change.Add(time.Duration(rapid.IntRange(-200, 200).Draw(t, "minutes")) * time.Minute).In(in)
		text := shown.Format(time.DateTime)
		if got, err := datetime.Parse(text, in); err != nil || got.Time.Format(time.DateTime) != text || got.Time.After(shown) {
			t.Fatalf("%q in %s gave %s, %v", text, in, got.Time, err)
		}
	})
}

// checkRereadable checks that a moment can be written in RFC 3339, and read again.
func checkRereadable(t *testing.T, m datetime.Moment) {
	again, err := datetime.Parse(m.Time.Format(time.RFC3339Nano), time.UTC)
	if err != nil || !again.Time.Equal(m.Time) {
		t.Errorf("%s was read again as %s, %v", m.Time, again.Time, err)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"2031-W23-4T14:30,5+01", "2031156T24Z", "Thu (x), 5 Jun 31 10:30 EDT", "Thu Jun  5 14:30:00 2031",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if m, err := datetime.Parse(text, time.UTC); err == nil {
			checkRereadable(t, m)
		}
	})
}

func FuzzFormat(f *testing.F) {
	f.Add("Sun 31st Jan 27 9:30 pm EST", "ddd Do MMM YY h:mm a Z")
	f.Add("2027-01-31 é 09:30:00", "%F é %T")
	f.Fuzz(func(t *testing.T, text, written string) {
		parsed, err := datetime.ParseFormat(written)
		if err != nil {
			return
		}
		if m, err := parsed.Read(text, time.UTC); err == nil {
			parsed.Write(m.Time)
			checkRereadable(t, m)
		}
	})
}
