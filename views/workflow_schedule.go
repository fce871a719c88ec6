package views

import (
	"time"

	"millrace/app/core/paging"
	"millrace/app/service/trigger"
)

// Schedule is the Schedules tab of a workflow's page.
type Schedule struct {
	Workflow
	// Schedule is the zero value if the workflow has none.
	Schedule trigger.Schedule
	Ticks    paging.Page[trigger.Tick]
}

const noScheduleHint = "Turn on Schedule in its settings, and give it a cron expression and a time zone."

var cronPresets = []Option{
	{Value: "*/15 * * * *", Label: "Every 15 minutes"},
	{Value: "0 * * * *", Label: "Hourly"},
	{Value: "0 9 * * *", Label: "Daily"},
	{Value: "0 9 * * 1-5", Label: "Weekdays"},
	{Value: "0 9 * * 1", Label: "Mondays"},
	{Value: "0 9 1 * *", Label: "Monthly"},
	{Value: "0 18 L * *", Label: "Month's end"},
}

// outcomeTones has the tones of the ticks and deliveries that started no run.
var outcomeTones = map[trigger.Outcome]Tone{
	trigger.Refused:  Bad,
	trigger.Sampled:  Warning,
	trigger.Missed:   Warning,
	trigger.Skipped:  Plain,
	trigger.Ignored:  Plain,
	trigger.Repeated: Plain,
}

// formatTick writes a time in the schedule's zone, not the reader's, since the cron expression refers to that zone.
func formatTick(t time.Time, zone *time.Location) string {
	return t.In(zone).Format("Mon 2 Jan 2006, 15:04 MST")
}

// idleNotice says why the schedule starts no runs. It returns nil if it does.
func (s Schedule) idleNotice() *Notice {
	switch {
	case s.Archived:
		return s.cannotRunNotice()
	case !s.Enabled:
		return &Notice{Tone: Warning, Text: "The workflow is disabled, so the schedule doesn't fire."}
	case s.Schedule.Paused:
		text := "The schedule is paused. Once resumed it goes on from its next time, and doesn't make up for the pause."
		return &Notice{Tone: Warning, Text: text}
	default:
		return s.cannotRunNotice()
	}
}
