package views

// filter is a select whose choice is a parameter of the page's address.
type filter struct {
	name    string
	label   string
	chosen  string
	options []Option
}

// customRange is the choice of the time filter that asks for a start and an end.
const customRange = "between"

var timeRanges = []Option{
	{Value: "", Label: "Any time"},
	{Value: "1h", Label: "Last hour"},
	{Value: "24h", Label: "Last 24 hours"},
	{Value: "168h", Label: "Last 7 days"},
	{Value: "720h", Label: "Last 30 days"},
	{Value: customRange, Label: "Between…"},
}

// newFilter returns the filter for a parameter, set to its value in the page's address.
func newFilter(f Frame, name, label string, options []Option) filter {
	return filter{name: name, label: label, chosen: f.param(name), options: options}
}

// timeFilter returns the filter for the "since" and "until" parameters.
func timeFilter(f Frame, label string) filter {
	since := newFilter(f, "since", label, timeRanges)
	if f.param("until") != "" || indexOfOption(timeRanges, since.chosen) < 0 {
		since.chosen = customRange
	}
	return since
}
