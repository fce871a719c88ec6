package views

import (
	"net/url"
	"slices"
)

// filter is a select whose choice is a parameter of the page's address.
type filter struct {
	name, label, chosen string
	options             []Option
}

// customRange is the choice of time that asks for two.
const customRange = "between"

var timeRanges = []Option{{"", "Any time"}, {"1h", "Last hour"}, {"24h", "Last 24 hours"}, {"168h", "Last 7 days"}, {"720h", "Last 30 days"}, {customRange, "Between…"}}

func timeFilter(label string, query url.Values) filter {
	since := query.Get("since")
	if query.Get("until") != "" || !slices.ContainsFunc(timeRanges, func(o Option) bool { return o.Value == since }) {
		since = customRange
	}
	return filter{"since", label, since, timeRanges}
}
