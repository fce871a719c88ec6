package datetime

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	monthNames = []string{
		"january", "february", "march", "april", "may", "june",
		"july", "august", "september", "october", "november", "december",
	}
	weekdayNames = []string{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}
)

// numberOfName counts from 1, and takes a name or its first three or more letters. It is 0 for any other word.
func numberOfName(names []string, word string) int {
	word = strings.ToLower(word)
	return 1 + slices.IndexFunc(names, func(name string) bool { return len(word) >= 3 && strings.HasPrefix(name, word) })
}

// zoneOffsets has the names of UTC and of the North American zones. Other abbreviations,
// such as IST and BST, each stand for several zones.
var zoneOffsets = map[string]string{
	"Z": "+00", "UT": "+00", "UTC": "+00", "GMT": "+00",
	"NST": "-0330", "NDT": "-0230", "AST": "-04", "ADT": "-03",
	"EST": "-05", "EDT": "-04", "CST": "-06", "CDT": "-05", "MST": "-07", "MDT": "-06", "PST": "-08", "PDT": "-07",
	"AKST": "-09", "AKDT": "-08", "HST": "-10", "HDT": "-09",
}

// offsetForm matches an offset or a zone's name, and has no groups.
const offsetForm = `(?:(?:GMT|UTC)?[-+]\d\d(?::?\d\d)?|[A-Z]{1,5})`

var numericOffset = regexp.MustCompile(`([-+])(\d\d):?(\d\d)?$`)

// parseOffset reads what offsetForm has matched. It gives nil for no text.
func parseOffset(text string) (*time.Location, error) {
	if text == "" {
		return nil, nil
	}
	if named, ok := zoneOffsets[strings.ToUpper(text)]; ok {
		text = named
	}
	match := numericOffset.FindStringSubmatch(text)
	if match == nil {
		return nil, fmt.Errorf("%s is neither UTC nor a North American zone, so its offset is not known", text)
	}
	sign, hours, minutes := match[1], number(match[2]), number(match[3])
	if hours > 23 || minutes > 59 {
		return nil, fmt.Errorf("there is no offset %s", text)
	}
	seconds := hours*3600 + minutes*60
	if sign == "-" {
		seconds = -seconds
	}
	return time.FixedZone("", seconds), nil
}
