package document

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"millrace/app/core/value"
)

// numberStyle is what a cell's format makes of its number. A workbook stores dates and times as numbers of days.
type numberStyle uint8

const (
	asNumber numberStyle = iota
	asDate
	asTime
	asDateAndTime
	asDuration
)

// daysToYear10000 is the first number that a spreadsheet can't show as a date.
const daysToYear10000 = 2_958_466

func (w *workbook) readStyles(ctx context.Context, part string) error {
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Formats []format `xml:"numFmts>numFmt"`
		Cells   []format `xml:"cellXfs>xf"`
	}
	if err := w.archive.decodeOutline(ctx, part, &styles); err != nil {
		return err
	}
	own := map[int]numberStyle{}
	for _, f := range styles.Formats {
		own[f.ID] = styleOfCode(f.Code)
	}
	for _, cell := range styles.Cells {
		style, isOwn := own[cell.ID]
		if !isOwn {
			style = builtInStyle(cell.ID)
		}
		w.styles = append(w.styles, style)
	}
	return nil
}

// builtInStyle knows the formats of ECMA-376, part 1, section 18.8.30.
func builtInStyle(id int) numberStyle {
	between := func(first, last int) bool { return first <= id && id <= last }
	switch {
	case id == 22 || id == 77:
		return asDateAndTime
	case id == 46 || id == 79:
		return asDuration
	case between(18, 21) || between(32, 35) || between(45, 47) || between(75, 80):
		return asTime
	case between(14, 17) || between(27, 36) || between(50, 58) || between(71, 81):
		return asDate
	default:
		return asNumber
	}
}

var (
	// formatLiterals matches what a format shows as it stands: quoted and escaped text, padding, and the word General.
	formatLiterals = regexp.MustCompile(`"[^"]*"|[\\_*].|general`)
	// formatBrackets matches a colour, a condition or a locale, but also the elapsed time that formatElapsed matches.
	formatBrackets = regexp.MustCompile(`\[[^\]]*\]`)
	formatElapsed  = regexp.MustCompile(`\[(?:h+|m+|s+)\]`)
)

func styleOfCode(code string) numberStyle {
	code = formatLiterals.ReplaceAllString(strings.ToLower(code), "")
	if formatElapsed.MatchString(code) {
		return asDuration
	}
	code = formatBrackets.ReplaceAllString(code, "")
	hasDate := strings.ContainsAny(code, "yd")
	hasTime := strings.ContainsAny(code, "hs")
	switch {
	case strings.ContainsAny(code, "0#?") && !strings.Contains(code, "s.0"):
		return asNumber // Its letters are a unit without quotes, as in "0.00 USD".
	case hasDate && hasTime:
		return asDateAndTime
	case hasTime:
		return asTime
	case hasDate || strings.Contains(code, "m"):
		return asDate
	default:
		return asNumber
	}
}

// numberValue returns a stored number as a number, or as ISO text if its style is that of a date or a time.
func (w *workbook) numberValue(number value.Number, styleIndex int) any {
	style := asNumber
	if 0 <= styleIndex && styleIndex < len(w.styles) {
		style = w.styles[styleIndex]
	}
	days := number.Float()
	if style == asNumber || days < 0 || days >= daysToYear10000 {
		return shortest(number)
	}

	const millisecondsPerDay = 24 * 60 * 60 * 1000
	milliseconds := int64(math.Round(days * millisecondsPerDay))
	wholeDays := milliseconds / millisecondsPerDay
	clock := time.UnixMilli(milliseconds % millisecondsPerDay).UTC()
	if style == asDuration || style == asTime && wholeDays == 0 {
		return fmt.Sprintf("%02d:%s", 24*wholeDays+int64(clock.Hour()), clock.Format("04:05.999"))
	}
	day, _ := excelize.ExcelDateToTime(float64(wholeDays), w.isBased1904) // It refuses only a negative number.
	if style == asDate && clock.UnixMilli() == 0 {
		return day.Format(time.DateOnly)
	}
	return day.Format(time.DateOnly) + clock.Format("T15:04:05.999")
}

// shortest returns a number as it was typed: a workbook may store 1.1 as 1.1000000000000001. A whole number keeps all its digits.
func shortest(number value.Number) value.Number {
	float := number.Float()
	if !strings.ContainsAny(string(number), ".eE") || math.IsInf(float, 0) {
		return number
	}
	if size := math.Abs(float); size != 0 && (size < 1e-7 || size >= 1e21) {
		return value.Number(strconv.FormatFloat(float, 'e', -1, 64))
	}
	return value.Number(strconv.FormatFloat(float, 'f', -1, 64))
}
