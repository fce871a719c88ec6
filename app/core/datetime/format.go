package datetime

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Format is a parsed format, which can write a time and read one.
type Format []piece

// piece is a token, or else plain text.
type piece struct {
	token
	plain string
}

// token is what a part of a format stands for.
type token struct {
	field field
	// layout is how package time writes it. Without one, Write works it out from the field.
	layout string
	// digits is how many it has at most, if it is a number of a fixed size.
	digits int
	// ordinal is set for 1st, 2nd and so on.
	ordinal bool
}

// field is a part of a date or a time.
type field int

const (
	noField field = iota
	yearField
	quarterField
	monthField
	weekField
	dayField
	weekdayField
	hourField
	hour12Field
	meridiemField
	minuteField
	secondField
	fractionField
	offsetField
	unixField
	unixMilliField
)

// tokens has the tokens of Moment.js, and yyyy and dd as Java and .NET write them.
var tokens = map[string]token{
	"YYYY": {field: yearField, layout: "2006", digits: 4},
	"yyyy": {field: yearField, layout: "2006", digits: 4},
	"YY":   {field: yearField, layout: "06", digits: 2},
	"Q":    {field: quarterField, digits: 1},
	"MMMM": {field: monthField, layout: "January"},
	"MMM":  {field: monthField, layout: "Jan"},
	"MM":   {field: monthField, layout: "01", digits: 2},
	"M":    {field: monthField, layout: "1", digits: 2},
	"WW":   {field: weekField, digits: 2},
	"DD":   {field: dayField, layout: "02", digits: 2},
	"dd":   {field: dayField, layout: "02", digits: 2},
	"D":    {field: dayField, layout: "2", digits: 2},
	"Do":   {field: dayField, ordinal: true},
	"dddd": {field: weekdayField, layout: "Monday"},
	"ddd":  {field: weekdayField, layout: "Mon"},
	"HH":   {field: hourField, layout: "15", digits: 2},
	"H":    {field: hourField, digits: 2},
	"hh":   {field: hour12Field, layout: "03", digits: 2},
	"h":    {field: hour12Field, layout: "3", digits: 2},
	"A":    {field: meridiemField, layout: "PM"},
	"a":    {field: meridiemField, layout: "pm"},
	"mm":   {field: minuteField, layout: "04", digits: 2},
	"m":    {field: minuteField, layout: "4", digits: 2},
	"ss":   {field: secondField, layout: "05", digits: 2},
	"s":    {field: secondField, layout: "5", digits: 2},
	"SSS":  {field: fractionField},
	"Z":    {field: offsetField, layout: "-07:00"},
	"ZZ":   {field: offsetField, layout: "-0700"},
	"X":    {field: unixField},
	"x":    {field: unixMilliField},
}

// strftimeTokens translates each token of strftime into those of Moment.js.
var strftimeTokens = map[string]string{
	"%Y": "YYYY", "%y": "YY", "%m": "MM", "%B": "MMMM", "%b": "MMM", "%d": "DD", "%A": "dddd", "%a": "ddd",
	"%H": "HH", "%I": "hh", "%M": "mm", "%S": "ss", "%p": "A", "%z": "ZZ", "%s": "X",
	"%F": "YYYY-MM-DD", "%T": "HH:mm:ss", "%%": "[%]",
}

var (
	strftimePiece = regexp.MustCompile(`(?s)%.?|[^%]+`)
	// plainText is all that needs no brackets. That includes a T, as in ISO 8601.
	plainText = regexp.MustCompile(`^(?:[^A-Za-z[]|T)+`)
)

// ParseFormat takes the tokens of Moment.js or, if the format has a %, those of strftime. An unknown one is an error.
func ParseFormat(format string) (Format, error) {
	if !strings.Contains(format, "%") {
		return parseTokens(format)
	}
	var all Format
	for _, written := range strftimePiece.FindAllString(format, -1) {
		if written[0] != '%' {
			all = append(all, piece{plain: written})
			continue
		}
		pieces, err := parseTokens(strftimeTokens[written])
		if err != nil || len(pieces) == 0 {
			return nil, fmt.Errorf("the format has %s, which is not supported. Write a percent sign as %%%%", written)
		}
		all = append(all, pieces...)
	}
	return all, nil
}

func parseTokens(format string) (Format, error) {
	var all Format
	for format != "" {
		next, length, err := firstPiece(format)
		if err != nil {
			return nil, err
		}
		all = append(all, next)
		format = format[length:]
	}
	return all, nil
}

// firstPiece returns the piece that a format starts with, and how many bytes it takes there.
func firstPiece(format string) (piece, int, error) {
	first := format[:1]
	if first == "[" {
		plain, _, closed := strings.Cut(format[1:], "]")
		if !closed {
			return piece{}, 0, errors.New("the format has a [ with no ] after it")
		}
		return piece{plain: plain}, len(plain) + 2, nil
	}
	if plain := plainText.FindString(format); plain != "" {
		return piece{plain: plain}, len(plain), nil
	}
	name := format[:len(format)-len(strings.TrimLeft(format, first))]
	if strings.HasPrefix(format, "Do") {
		name = "Do"
	}
	known, ok := tokens[name]
	if !ok {
		return piece{}, 0, fmt.Errorf("the format has %.10q, which is no token. "+
			"Put plain text in [brackets], as in D MMM YYYY [at] HH:mm", name)
	}
	return piece{token: known}, len(name), nil
}

func (f Format) has(fields ...field) bool {
	return slices.ContainsFunc(f, func(p piece) bool { return slices.Contains(fields, p.field) })
}

// namesAWeek reports whether the format's year is that of its week. They differ around New Year:
// 1 January 2027 is in week 53 of 2026.
func (f Format) namesAWeek() bool {
	return f.has(weekField) && !f.has(quarterField, monthField, dayField)
}

// Write formats a time, in its own zone.
func (f Format) Write(t time.Time) string {
	inYear := t
	if f.namesAWeek() {
		inYear = t.AddDate(0, 0, 4-isoWeekday(t)) // A week belongs to the year of its Thursday.
	}
	var out strings.Builder
	for _, p := range f {
		switch p.field {
		case noField:
			out.WriteString(p.plain)
		case yearField:
			out.WriteString(p.write(inYear))
		default:
			out.WriteString(p.write(t))
		}
	}
	return out.String()
}

func (k token) write(t time.Time) string {
	if k.layout != "" {
		return t.Format(k.layout)
	}
	switch k.field {
	case quarterField:
		return strconv.Itoa(quarterOf(t))
	case weekField:
		_, week := t.ISOWeek()
		return fmt.Sprintf("%02d", week)
	case dayField:
		return strconv.Itoa(t.Day()) + ordinalSuffix(t.Day())
	case hourField:
		return strconv.Itoa(t.Hour())
	case fractionField:
		return fmt.Sprintf("%03d", t.Nanosecond()/1e6)
	case unixField:
		return strconv.FormatInt(t.Unix(), 10)
	default:
		return strconv.FormatInt(t.UnixMilli(), 10)
	}
}

func quarterOf(t time.Time) int { return (int(t.Month()) + 2) / 3 }

func ordinalSuffix(day int) string {
	switch day {
	case 1, 21, 31:
		return "st"
	case 2, 22:
		return "nd"
	case 3, 23:
		return "rd"
	default:
		return "th"
	}
}
