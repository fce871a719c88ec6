package views

import "time"

// pollNotice shows the poll's last error or warning. It returns nil if there is none.
func (o Overview) pollNotice() *Notice {
	p := o.Poll
	if p.Error == "" {
		return nil
	}
	if p.Failures == 0 {
		return &Notice{Tone: Warning, Text: p.Error}
	}
	polls := "poll"
	if p.Failures > 1 {
		polls = Count(p.Failures, "poll")
	}
	text := "The last " + polls + " failed, so it waits longer between tries. " +
		"What is new when it works again will get its run.\n" + capitalize(p.Error)
	return &Notice{Tone: Bad, Text: text}
}

var intervalUnits = []struct {
	name   string
	length time.Duration
}{
	{name: "day", length: 24 * time.Hour},
	{name: "hour", length: time.Hour},
	{name: "minute", length: time.Minute},
	{name: "second", length: time.Second},
}

// formatInterval returns the words that follow "every", such as "hour" or "90 minutes".
func formatInterval(d time.Duration) string {
	for _, unit := range intervalUnits {
		if d == unit.length {
			return unit.name
		}
		if d%unit.length == 0 {
			return Count(int(d/unit.length), unit.name)
		}
	}
	return formatDuration(d)
}
