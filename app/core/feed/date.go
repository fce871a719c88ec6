package feed

import (
	"regexp"
	"strings"
	"time"

	"millrace/app/core/datetime"
)

var (
	// weekday is dropped, since feeds often have the wrong one, or one in another language.
	weekday    = regexp.MustCompile(`^(?:\pL+\.?, ?|(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]* )`)
	monthFirst = regexp.MustCompile(`^([A-Z]{3})[A-Z]*\.? (\d\d?)(?:ST|ND|RD|TH)?,? (\d{4})(?:,| -| AT)?`)
	dayFirst   = regexp.MustCompile(`^(\d\d?)(?:ST|ND|RD|TH|\.)? ([A-Z]{3})[A-Z]*\.?,? (\d{4})(?:,| -| AT)?`)
	yearFirst  = regexp.MustCompile(`^(\d{4})/(\d\d)/(\d\d)`)
	twelveHour = regexp.MustCompile(`\b(\d\d?)((?::\d\d){1,2}) ?([AP]M)\b`)
	// namedOffset matches "GMT+0100" and "+0100 CET", of which the digits are enough.
	namedOffset = regexp.MustCompile(`(?: ?(?:GMT|UTC)| )([+-]\d\d:?\d\d)(?: [A-Z]{3,4})?$`)
	// zones are those outside North America whose abbreviation has one usual meaning.
	zones = strings.NewReplacer(
		" WET", " +0000", " WEST", " +0100", " BST", " +0100", " CET", " +0100", " CEST", " +0200",
		" MEZ", " +0100", " MESZ", " +0200", " EET", " +0200", " EEST", " +0300", " MSK", " +0300",
		" SGT", " +0800", " HKT", " +0800", " JST", " +0900", " KST", " +0900",
		" AEST", " +1000", " AEDT", " +1100", " NZST", " +1200", " NZDT", " +1300",
	)
)

// isoDate returns a feed's date in RFC 3339 and UTC, or nil if there is none that can be read without a guess.
func isoDate(text string) any {
	moment, err := datetime.Parse(text, time.UTC)
	const maxLength = 100
	if err != nil && len(text) < maxLength {
		moment, err = datetime.Parse(standardized(text), time.UTC)
	}
	if err != nil {
		return nil
	}
	return moment.Time.UTC().Format(time.RFC3339)
}

// standardized rewrites the spellings that feeds have invented as ISO 8601 or RFC 2822.
func standardized(text string) string {
	text = strings.ToUpper(strings.Join(strings.Fields(text), " "))
	text = weekday.ReplaceAllString(text, "")
	text = monthFirst.ReplaceAllString(text, "$2 $1 $3")
	text = dayFirst.ReplaceAllString(text, "$1 $2 $3")
	text = yearFirst.ReplaceAllString(text, "$1-$2-$3")
	text = twelveHour.ReplaceAllStringFunc(text, func(clock string) string {
		match := twelveHour.FindStringSubmatch(clock)
		hour, err := time.Parse("3PM", match[1]+match[3])
		if err != nil {
			return clock
		}
		return hour.Format("15") + match[2]
	})
	return zones.Replace(namedOffset.ReplaceAllString(text, " $1"))
}
