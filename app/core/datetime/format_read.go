package datetime

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Read reads a text that is written in the format, all of it. A text that names no offset is read in zone.
func (f Format) Read(text string, zone *time.Location) (Moment, error) {
	if err := f.checkReadable(); err != nil {
		return Moment{}, err
	}
	if len(text) > maxLength {
		return Moment{}, errors.New("it is too long for a date")
	}
	found, err := f.scan(tidy(text))
	if err != nil {
		return Moment{}, err
	}
	if f.has(unixField, unixMilliField) {
		t := time.UnixMilli(found.unixMilli).In(zone)
		return Moment{Time: t, HasOffset: true}, CheckRange(t)
	}
	day, err := found.date(f.namesAWeek())
	if err != nil {
		return Moment{}, err
	}
	written := wallTime{day: day, offset: found.offset}
	if f.has(hourField, hour12Field) {
		if err := found.setClock(&written); err != nil {
			return Moment{}, err
		}
	}
	return written.in(zone)
}

// checkReadable refuses a format that leaves a part of the date or the time to be guessed.
func (f Format) checkReadable() error {
	switch {
	case f.has(unixField, unixMilliField):
		return nil
	case !f.has(yearField):
		return errors.New("the format has no year. Add one to the text, and YYYY to the format")
	case f.has(minuteField) && !f.has(hourField, hour12Field):
		return errors.New("the format has minutes but no hour. The month is MM, and the minute mm")
	case f.has(dayField) && !f.has(monthField):
		return errors.New("the format has a day but no month. The month is MM, and the minute mm")
	case f.has(weekField, weekdayField) && !f.has(dayField) && !f.namesAWeek():
		return errors.New("the format has a week or a weekday, but not enough to find the day")
	case f.has(secondField) && !f.has(minuteField), f.has(fractionField) && !f.has(secondField):
		return errors.New("the format skips a part of the time. Write it as HH:mm:ss.SSS")
	case f.has(hour12Field) && !f.has(meridiemField):
		return errors.New("the format has an hour from 1 to 12 but no AM or PM. Add A, or write HH for 0 to 23")
	case f.has(meridiemField) && !f.has(hourField, hour12Field):
		return errors.New("the format has AM or PM but no hour")
	}
	return nil
}

// scanned holds the values that a text has for the tokens of a format.
type scanned struct {
	numbers   map[field]int
	offset    *time.Location
	unixMilli int64
}

// Each of these finds a token that is no number of a fixed size.
var (
	leadingWord     = regexp.MustCompile(`^[A-Za-z]+`)
	leadingOrdinal  = regexp.MustCompile(`^(?i)\d\d?(?:st|nd|rd|th)`)
	leadingMeridiem = regexp.MustCompile(`^(?i)[ap](?:m|\.m\.)`)
	leadingFraction = regexp.MustCompile(`^\d{1,9}`)
	leadingOffset   = regexp.MustCompile(`^(?i)` + offsetForm)
	leadingUnix     = regexp.MustCompile(`^-?\d{1,15}`)
)

func (f Format) scan(text string) (scanned, error) {
	found := scanned{numbers: map[field]int{}}
	for i, p := range f {
		length, matches := p.match(text, f.isNumberAt(i-1) || f.isNumberAt(i+1))
		if !matches {
			return scanned{}, mismatch(text)
		}
		if err := found.add(p.token, text[:length]); err != nil {
			return scanned{}, err
		}
		text = text[length:]
	}
	if text != "" {
		return scanned{}, mismatch(text)
	}
	return found, nil
}

func mismatch(rest string) error {
	if rest == "" {
		return errors.New("it ends before the format does")
	}
	return fmt.Errorf("it leaves the format at %.40q", rest)
}

func (f Format) isNumberAt(i int) bool { return i >= 0 && i < len(f) && f[i].digits > 0 }

// match finds the piece at the start of a tidied text. Plain text matches whatever its case and its white space.
func (p piece) match(text string, touchesANumber bool) (length int, matches bool) {
	if p.field != noField {
		written := p.find(text, touchesANumber)
		return len(written), written != ""
	}
	plain := tidy("." + p.plain + ".") // The dots keep the spaces at its ends.
	plain = plain[1 : len(plain)-1]
	return len(plain), len(text) >= len(plain) && strings.EqualFold(text[:len(plain)], plain)
}

// find returns the token's part at the start of a text, or "". A number may lack its leading zero, unless
// it touches another: 1112027 could be 1 November or 11 January.
func (k token) find(text string, touchesANumber bool) string {
	switch {
	case k.digits > 0:
		length := min(len(text)-len(strings.TrimLeft(text, "0123456789")), k.digits)
		if length < k.digits && (touchesANumber || k.field == yearField) {
			return ""
		}
		return text[:length]
	case k.ordinal:
		return leadingOrdinal.FindString(text)
	case k.field == meridiemField:
		return leadingMeridiem.FindString(text)
	case k.field == fractionField:
		return leadingFraction.FindString(text)
	case k.field == offsetField:
		return leadingOffset.FindString(text)
	case k.field == unixField || k.field == unixMilliField:
		return leadingUnix.FindString(text)
	case k.field == weekdayField:
		return leadingName(weekdayNames, text)
	default:
		return leadingName(monthNames, text)
	}
}

// leadingName returns the longest of the names that a text starts with, or else its first word.
func leadingName(names []string, text string) string {
	word := leadingWord.FindString(text)
	for length := len(word); length > 0; length-- {
		if numberOfName(names, word[:length]) > 0 {
			return word[:length]
		}
	}
	return word
}

func (found *scanned) add(k token, written string) error {
	var err error
	switch k.field {
	case noField:
		return nil
	case offsetField:
		found.offset, err = parseOffset(written)
		return err
	case unixField:
		found.unixMilli, err = strconv.ParseInt(written+"000", 10, 64)
		return err
	case unixMilliField:
		found.unixMilli, err = strconv.ParseInt(written, 10, 64)
		return err
	}
	n, err := k.numberOf(written)
	if err != nil {
		return err
	}
	if earlier, ok := found.numbers[k.field]; ok && earlier != n {
		return errors.New("the format has one part twice, and the text has two values for it. " +
			"The month is MM, and the minute mm")
	}
	found.numbers[k.field] = n
	return nil
}

func (k token) numberOf(written string) (int, error) {
	switch {
	case k.field == yearField && k.digits == 2:
		// As in POSIX and Moment.js, 69 is 1969 and 68 is 2068.
		return 1969 + (number(written)+31)%100, nil
	case k.digits > 0:
		return number(written), nil
	case k.ordinal:
		return number(written[:len(written)-2]), nil
	case k.field == fractionField:
		return int(fractionOf(time.Second, written)), nil
	case k.field == meridiemField && strings.EqualFold(written[:1], "p"):
		return 12, nil
	case k.field == meridiemField:
		return 0, nil
	case k.field == weekdayField:
		return numberOfEnglishName(weekdayNames, written, "weekday")
	default:
		return numberOfEnglishName(monthNames, written, "month")
	}
}

func numberOfEnglishName(names []string, word, kind string) (int, error) {
	if n := numberOfName(names, word); n > 0 {
		return n, nil
	}
	return 0, fmt.Errorf("%.20q is no %s in English", word, kind)
}

func (found *scanned) numberOr(f field, fallback int) int {
	if n, ok := found.numbers[f]; ok {
		return n
	}
	return fallback
}

// date returns the day that the text names, or the first of its week, month, quarter or year.
func (found *scanned) date(byWeek bool) (time.Time, error) {
	year := found.numbers[yearField]
	if byWeek {
		return weekDate(year, found.numbers[weekField], found.numberOr(weekdayField, 1))
	}
	quarter := found.numberOr(quarterField, 1)
	if quarter < 1 || quarter > 4 {
		return time.Time{}, fmt.Errorf("there is no quarter %d", quarter)
	}
	date, err := calendarDate(year, found.numberOr(monthField, 3*quarter-2), found.numberOr(dayField, 1))
	if err != nil {
		return time.Time{}, err
	}
	_, week := date.ISOWeek()
	for f, actual := range map[field]int{quarterField: quarterOf(date), weekField: week, weekdayField: isoWeekday(date)} {
		if found.numberOr(f, actual) != actual {
			return time.Time{}, fmt.Errorf("%s is a %s in week %d and quarter %d",
				date.Format("2 January 2006"), date.Weekday(), week, quarterOf(date))
		}
	}
	return date, nil
}

func (found *scanned) setClock(written *wallTime) error {
	hour, is12 := found.numbers[hour12Field]
	if !is12 {
		hour = found.numbers[hourField]
	}
	if afternoon, ok := found.numbers[meridiemField]; ok {
		on12HourClock := hour >= 1 && hour <= 12
		agrees := !is12 && hour%12+afternoon == hour // As in "15:00 PM".
		if !on12HourClock && !agrees {
			return fmt.Errorf("the hour %d doesn't go with its AM or PM", hour)
		}
		hour = hour%12 + afternoon
	}
	fraction := time.Duration(found.numbers[fractionField])
	return written.setClock(hour, found.numbers[minuteField], found.numbers[secondField], fraction)
}
