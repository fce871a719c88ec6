package views

import (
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
