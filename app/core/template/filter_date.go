package template

import (
	"errors"
	"math"
	"math/big"
	"regexp"
	"strings"
	"time"

	"millrace/app/core/cron"
	"millrace/app/core/datetime"
	"millrace/app/core/value"
)

var dateFilters = map[string]function{
	"date":      {params: "format zone", apply: formatDate},
	"parseDate": {params: "format! zone", apply: parseDate},
	"dateAdd":   {params: "amount! unit", apply: addToDate},
}

// unitsPerDate is the work of reading one date, or of finding one zone.
const unitsPerDate = 40

// dateText returns the subject as text, and fails if it is undefined.
func (c *invocation) dateText() string {
	if u, missing := c.subject.(undefined); missing {
		c.failf("%s, so there is no date", u)
	}
	c.spend(unitsPerDate)
	return trim(c.subjectText())
}

// moment reads the subject. A time that names no offset is in the given zone.
func (c *invocation) moment(zone *time.Location) datetime.Moment {
	text := c.dateText()
	// Seconds since 1970 have had ten digits since 2001. A shorter text, such as "20300131", is ISO 8601.
	n, isNumber := value.ToNumber(text)
	if isNumber && math.Abs(n.Float()) < 1e13 && (len(text) >= 10 || is[value.Number](plain(c.subject))) {
		return datetime.Moment{Time: c.sinceEpoch(n), HasOffset: true}
	}
	m, err := datetime.Parse(text, zone)
	if errors.Is(err, datetime.ErrUnknownSpelling) {
		c.failf(`%s is no date in ISO 8601 or RFC 2822. Write it as 2030-01-31 or 2030-01-31T09:30:00Z, `+
			`or say how to read it, as in parseDate("DD.MM.YYYY")`, value.Describe(text))
	} else if err != nil {
		c.failf("%s is no date: %w", value.Describe(text), err)
	}
	return m
}

// spellsADate matches numbers such as 20300131 and 203001310930, which as times since 1970 would lie in its first years.
var spellsADate = regexp.MustCompile(`^(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:[0-2]\d[0-5]\d)?$`)

// sinceEpoch reads seconds since 1970, or milliseconds if there are twelve digits or more.
func (c *invocation) sinceEpoch(n value.Number) time.Time {
	if spellsADate.MatchString(string(n)) {
		c.failf(`%s could be a date, or a time since 1970. Say which, with parseDate("%s") or parseDate("X")`,
			n, "YYYYMMDDHHmm"[:len(n)])
	}
	unit := time.Second
	if math.Abs(n.Float()) >= 1e11 {
		unit = time.Millisecond
	}
	return c.addAmount(time.Unix(0, 0).UTC(), n, unit)
}

// addAmount adds an amount of a unit to a time, exactly to the nanosecond.
func (c *invocation) addAmount(t time.Time, amount any, unit time.Duration) time.Time {
	nanoseconds := floor(new(big.Rat).Mul(c.ratio(amount), big.NewRat(int64(unit), 1)))
	seconds, rest := new(big.Int).DivMod(nanoseconds, big.NewInt(int64(time.Second)), new(big.Int))
	if seconds.BitLen() > 40 {
		c.failf("the date would be more than 10,000 years away")
		return t
	}
	return time.Unix(t.Unix()+seconds.Int64(), int64(t.Nanosecond())+rest.Int64()).In(t.Location())
}

// zone returns the time zone that an argument names, or UTC.
func (c *invocation) zone(i int) *time.Location {
	if !c.given(i) || !c.spend(unitsPerDate) {
		return time.UTC
	}
	zone, err := cron.LoadZone(value.Shorten(c.text(c.arg(i)), 100))
	if err != nil {
		c.fail(err)
		return time.UTC
	}
	return zone
}

func (c *invocation) format(text string) datetime.Format {
	if !c.spend(4 * len(text)) {
		return nil
	}
	format, err := datetime.ParseFormat(text)
	if err != nil {
		c.fail(err)
	}
	return format
}

func formatDate(c *invocation) any {
	zone := c.zone(1)
	t := c.moment(zone).Time.In(zone)
	if format := c.textOr(0, ""); format != "" {
		return c.format(format).Write(t)
	}
	return t.Format(time.RFC3339)
}

// parseDate gives ISO 8601. A date with no time stays a date, unless a zone says where its day begins.
func parseDate(c *invocation) any {
	text, written := c.dateText(), c.text(c.arg(0))
	m, err := c.format(strings.TrimSpace(written)).Read(text, c.zone(1))
	if err != nil {
		c.failf("can't read %s as %q: %w", value.Describe(text), value.Shorten(written, 80), err)
	}
	return isoText(m.Time, m.DateOnly && !m.HasOffset && !c.given(1))
}

func isoText(t time.Time, dateOnly bool) string {
	if dateOnly {
		return t.Format(time.DateOnly)
	}
	// RFC 3339 can't write an offset with seconds, as zones had before they took standard time.
	if _, offset := t.Zone(); offset%60 != 0 {
		t = t.UTC()
	}
	return t.Format(time.RFC3339Nano)
}

const day = 24 * time.Hour

var (
	amountWithUnit = regexp.MustCompile(`^([-+]?[\d.]+) *([A-Za-z]+)$`)
	unitLengths    = map[string]time.Duration{
		"s": time.Second, "second": time.Second,
		"m": time.Minute, "minute": time.Minute,
		"h": time.Hour, "hour": time.Hour,
		"d": day, "day": day,
		"w": 7 * day, "week": 7 * day,
	}
	unitMonths = map[string]int{"month": 1, "y": 12, "year": 12}
)

// addToDate takes (3, "days") or ("3d"). A date stays a date if whole days are added.
func addToDate(c *invocation) any {
	from := c.moment(time.UTC)
	amount, unit := c.arg(0), c.textOr(1, "")
	if both := amountWithUnit.FindStringSubmatch(c.text(amount)); both != nil {
		amount, unit = both[1], both[2]
	}
	if len(unit) > 2 {
		unit = strings.TrimSuffix(unit, "s")
	}
	n := c.number(amount)
	var t time.Time
	switch {
	case unitLengths[unit] != 0:
		t = c.addAmount(from.Time, amount, unitLengths[unit])
	case unitMonths[unit] != 0 && n.IsWhole() && math.Abs(n.Float()) < 1e6:
		t = addMonths(from.Time, int(n.Float())*unitMonths[unit])
	default:
		c.failf(`write it as dateAdd(3, "days"), in seconds, minutes, hours, days, weeks, or whole months or years`)
	}
	if err := datetime.CheckRange(t); err != nil {
		c.fail(err)
	}
	return isoText(t, from.DateOnly && t.Equal(t.Truncate(day)))
}

// addMonths stays within the month: one after 31 January is the last of February, not a day in March.
func addMonths(t time.Time, months int) time.Time {
	later := t.AddDate(0, months, 0)
	if later.Day() != t.Day() {
		return later.AddDate(0, 0, -later.Day())
	}
	return later
}
