package views

import (
	"strings"
	"time"

	"millrace/app/core/paging"
	"millrace/app/service/trigger"
)

// Schedule is the Schedules tab.
type Schedule struct {
	Workflow
	// Schedule is zero if the workflow has none.
	Schedule trigger.Schedule
	Ticks    paging.Page[trigger.Tick]
}

var cronPresets = []Option{
	{"*/15 * * * *", "Every 15 minutes"}, {"0 * * * *", "Hourly"}, {"0 9 * * *", "Daily"},
	{"0 9 * * 1-5", "Weekdays"}, {"0 9 * * 1", "Mondays"}, {"0 9 1 * *", "Monthly"},
}

// onTheClock shows a tick in the schedule's own zone, since that is what its expression speaks of.
func onTheClock(t time.Time, zone *time.Location) string {
	return t.In(zone).Format("Mon 2 Jan 2006, 15:04 MST")
}

func (s Schedule) idleNotice() *Notice {
	switch {
	case s.Archived:
		return s.unrunnable()
	case !s.Enabled:
		return &Notice{Tone: Warning, Text: "The workflow is disabled, so the schedule doesn't fire."}
	case s.Schedule.Paused:
		return &Notice{Tone: Warning, Text: "The schedule is paused. Once resumed it goes on from its next time, and doesn't make up for the pause."}
	default:
		return s.unrunnable()
	}
}

var outcomeTones = map[trigger.Outcome]Tone{trigger.Refused: Bad, trigger.Missed: Warning, trigger.Skipped: Plain, trigger.Ignored: Plain, trigger.Repeated: Plain}

func (o Overview) pollNotice() *Notice {
	switch p := o.Poll; {
	case p.Error == "":
		return nil
	case p.Failures == 0:
		return &Notice{Tone: Warning, Text: p.Error}
	default:
		return &Notice{Tone: Bad, Text: "The last " + strings.TrimPrefix(Count(p.Failures, "poll"), "1 ") + " failed, so it waits longer between tries. What is new when it works again will get its run.\n" + capital(p.Error)}
	}
}

// interval follows the word "every".
func interval(d time.Duration) string {
	for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
		if name := []string{"day", "hour", "minute", "second"}[i]; d == unit {
			return name
		} else if d%unit == 0 {
			return Count(int(d/unit), name)
		}
	}
	return duration(d)
}
