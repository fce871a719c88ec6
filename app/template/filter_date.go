package template

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"millrace/app/value"
)

var dateFilters = map[string]function{
	"date":    {"format zone", formatDate},
	"dateAdd": {"amount! unit", addToDate},
}

var dateLayouts = []string{time.RFC3339Nano, "2006-01-02T15:04:05", time.DateTime, "2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly, time.RFC1123Z, "Mon, 02 Jan 2006 15:04:05 GMT"}

// moment reads the subject. A time that names no zone is in the given one.
func (c *invocation) moment(zone *time.Location) (t time.Time, dateOnly bool) {
	if u, missing := c.subject.(undefined); missing {
		c.failf("%s, so there is no date", u)
	}
	text := trim(c.self())
	c.spend(20)
	// Seconds since 1970 have had ten digits since 2001, and milliseconds thirteen.
	if n, ok := value.ToNumber(text); ok && math.Abs(n.Float()) < 1e14 && (c.subject != any(text) || len(text) >= 10) {
		if math.Abs(n.Float()) >= 1e11 {
			return time.UnixMilli(int64(n.Float())).UTC(), false
		}
		return time.UnixMilli(int64(n.Float() * 1000)).UTC(), false
	}
	for _, layout := range dateLayouts {
		in := zone
		if strings.HasSuffix(layout, "GMT") {
			in = time.UTC
		}
		if t, err := time.ParseInLocation(layout, text, in); err == nil {
			return t, layout == time.DateOnly
		}
	}
	c.failf("%s is no date; write it as 2030-01-31 or 2030-01-31T09:30:00Z", value.Describe(text))
	return t, false
}

var dateToken = regexp.MustCompile(`\[[^\]]*\]|YYYY|yyyy|YY|M{1,4}|DD?|d{2,4}|HH?|hh?|mm?|ss?|SSS|ZZ?|[AaXx]`)

var tokenLayouts = map[string]string{
	"YYYY": "2006", "yyyy": "2006", "YY": "06", "MMMM": "January", "MMM": "Jan", "MM": "01", "M": "1", "DD": "02", "dd": "02", "D": "2",
	"dddd": "Monday", "ddd": "Mon", "HH": "15", "hh": "03", "h": "3", "mm": "04", "m": "4", "ss": "05", "s": "5",
	"A": "PM", "a": "pm", "Z": "-07:00", "ZZ": "-0700",
}

var strftimeToken = regexp.MustCompile(`%.`)

var strftimeTokens = map[string]string{
	"%Y": "YYYY", "%y": "YY", "%m": "MM", "%B": "MMMM", "%b": "MMM", "%d": "DD", "%A": "dddd", "%a": "ddd", "%H": "HH", "%I": "hh",
	"%M": "mm", "%S": "ss", "%p": "A", "%z": "ZZ", "%s": "X", "%F": "YYYY-MM-DD", "%T": "HH:mm:ss", "%%": "[%]",
}

// formatDate takes the tokens of Moment.js or, if the format has a %, those of strftime.
func formatDate(c *invocation) any {
	name := c.textOr(1, "UTC")
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" || !c.spend(200) {
		c.failf("there is no time zone %q; write it as Europe/Paris", value.Shorten(name, 60))
		return nil
	}
	t, _ := c.moment(zone)
	t = t.In(zone)
	format := c.textOr(0, "")
	switch {
	case !c.spend(4*len(format)) || format == "":
		return t.Format(time.RFC3339)
	case !strings.Contains(format, "%"):
		return formatTokens(t, format)
	}
	return strftimeToken.ReplaceAllStringFunc(format, func(token string) string {
		if strftimeTokens[token] == "" {
			c.failf("the format has %s, which is not supported", token)
		}
		return formatTokens(t, strftimeTokens[token])
	})
}

func formatTokens(t time.Time, format string) string {
	return dateToken.ReplaceAllStringFunc(format, func(token string) string {
		switch token {
		case "H":
			return strconv.Itoa(t.Hour())
		case "SSS":
			return fmt.Sprintf("%03d", t.Nanosecond()/1e6)
		case "X":
			return strconv.FormatInt(t.Unix(), 10)
		case "x":
			return strconv.FormatInt(t.UnixMilli(), 10)
		}
		if token[0] == '[' {
			return token[1 : len(token)-1]
		}
		return t.Format(tokenLayouts[token])
	})
}

var (
	amountWithUnit = regexp.MustCompile(`^([-+]?[\d.]+) *([A-Za-z]+)$`)
	unitSeconds    = map[string]float64{"s": 1, "second": 1, "m": 60, "minute": 60, "h": 3600, "hour": 3600, "d": 86400, "day": 86400, "w": 604800, "week": 604800}
	unitMonths     = map[string]int{"month": 1, "y": 12, "year": 12}
)

// addToDate takes (3, "days") or ("3d"). A date stays a date if whole days are added.
func addToDate(c *invocation) any {
	t, dateOnly := c.moment(time.UTC)
	amount, unit := c.arg(0), c.textOr(1, "")
	if both := amountWithUnit.FindStringSubmatch(c.text(amount)); both != nil {
		amount, unit = both[1], both[2]
	}
	if len(unit) > 2 {
		unit = strings.TrimSuffix(unit, "s")
	}
	switch n := c.number(amount).Float(); {
	case unitSeconds[unit] != 0 && math.Abs(n*unitSeconds[unit]) < 9e9:
		seconds := n * unitSeconds[unit]
		t, dateOnly = t.Add(time.Duration(seconds*1e9)), dateOnly && math.Mod(seconds, 86400) == 0
	case unitMonths[unit] != 0 && n == math.Trunc(n) && math.Abs(n) < 1000:
		// A month after 31 January is the last of February, not a day in March.
		if later := t.AddDate(0, int(n)*unitMonths[unit], 0); later.Day() == t.Day() {
			t = later
		} else {
			t = later.AddDate(0, 0, -later.Day())
		}
	default:
		c.failf(`write it as dateAdd(3, "days"), in seconds, minutes, hours, days, weeks, or whole months or years`)
	}
	if dateOnly {
		return t.Format(time.DateOnly)
	}
	return t.Format(time.RFC3339Nano)
}
