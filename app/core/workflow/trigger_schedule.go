package workflow

import (
	"slices"
	"strings"
	"time"

	"millrace/app/core/cron"
	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// ScheduleTrigger starts a run at each tick of a cron expression.
var ScheduleTrigger = &TriggerType{
	Name:           "schedule",
	Label:          "schedule",
	Fields:         scheduleFields,
	StartsByItself: true,
	compile:        (*compiler).compileSchedule,
	summary:        scheduleSummary,
}

// Schedule returns the settings of the workflow's schedule, or nil if it has none.
func (t Triggers) Schedule() *Schedule { return settingsOf[Schedule](t, "schedule") }

// Schedule holds the settings of a ScheduleTrigger.
type Schedule struct {
	cron.Schedule
	// Cron is the expression as text, with single spaces.
	Cron   string
	Paused bool
	// Overlap lets a tick start a run while the previous tick's run is still going.
	Overlap bool
	Inputs  *value.Object
}

var scheduleFields = []field.Field{
	enabledField(false, "Whether runs start on the schedule."),
	{
		Name: "cron",
		Help: "Minute, hour, day of the month, month and weekday.",
		Form: field.Form{Example: "0 9 * * 1-5"},
	},
	{
		Name:    "timezone",
		Default: "UTC",
		Help:    "Type a city to find its zone.",
		Form:    field.Form{Label: "Time zone", Suggestions: cron.Zones},
	},
	{
		Name:    "paused",
		Kind:    field.Bool,
		Default: false,
		Help:    "Keep the schedule without firing it. Pause and Resume, on the Schedules tab, hold until this changes.",
	},
	{
		Name:    "overlap",
		Kind:    field.Bool,
		Default: false,
		Help:    "Start a run even while the previous scheduled one is going.",
		Form:    field.Form{Label: "Allow overlap"},
	},
	{
		Name: "inputs",
		Kind: field.Map,
		Item: anything,
		Help: "The inputs of each scheduled run.",
	},
}

// compileSchedule returns nil unless the schedule has a valid expression and time zone.
func (c *compiler) compileSchedule(spec *value.Object, at problem.Path) any {
	s := &Schedule{
		Cron:    strings.Join(strings.Fields(spec.Text("cron")), " "),
		Paused:  spec.Bool("paused"),
		Overlap: spec.Bool("overlap"),
		Inputs:  spec.Object("inputs"),
	}
	var err error
	s.Zone, err = cron.LoadZone(spec.Text("timezone"))
	if err != nil {
		c.Errorf(at.Key("timezone"), "%v", err)
	}
	if spec.Has("cron") {
		s.Expression, err = cron.Parse(s.Cron)
		if err != nil {
			c.Errorf(at.Key("cron"), "%v", err)
		}
	} else if spec.Bool("enabled") {
		c.Errorf(at.Key("cron"), `is required. Say when, such as "0 9 * * 1-5" for 09:00 on weekdays.`)
	}
	if spec.Bool("enabled") {
		c.checkScheduledInputs(s, at.Key("inputs"))
	}
	if s.Expression == nil || s.Zone == nil {
		return nil
	}
	return s
}

func scheduleSummary(t Triggers) string {
	schedule := t.Schedule()
	if schedule.Paused {
		return "Its schedule is paused."
	}
	return "Its schedule is on, and starts runs by itself: " + schedule.Words() + "."
}

// checkScheduledInputs reports now what would keep every tick from starting a run.
func (c *compiler) checkScheduledInputs(s *Schedule, at problem.Path) {
	declared := c.def.InputNames()
	for name, v := range s.Inputs.All() {
		if !slices.Contains(declared, name) {
			c.Warnf(at.Key(name), "is dropped, since the workflow declares no such input%s", problem.Suggest(name, declared))
		} else if strings.Contains(string(value.Encode(v)), "{{") {
			c.Warnf(at.Key(name), "is passed as it is written, braces and all; "+
				"a step can read the time as {{ trigger.scheduledAt }}")
		}
	}
	given, _ := c.def.ScheduledInputs(s, time.Time{})
	for _, in := range c.def.Inputs {
		if v := given.Get(in.Name); v != nil {
			if _, err := in.Convert(v); err != nil {
				c.Errorf(at.Key(in.Name), "%v", err)
			}
		} else if in.Required && in.Default == nil {
			c.Errorf(at, "needs a value for the required input %q, since nobody is there to ask", in.Name)
		}
	}
}

// ScheduledInputs returns the inputs and the trigger's payload for the run of a tick. The inputs are meant for Bind.
func (d *Definition) ScheduledInputs(s *Schedule, tick time.Time) (inputs, payload *value.Object) {
	payload = value.NewObject("scheduledAt", tick.UTC().Format(time.RFC3339))
	inputs = d.InputsFromPayload(payload)
	for name, v := range s.Inputs.All() {
		inputs.Set(name, v)
	}
	return inputs, payload
}
