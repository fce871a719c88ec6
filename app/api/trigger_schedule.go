package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"millrace/app/core/access"
	"millrace/app/core/cron"
	"millrace/app/core/problem"
	"millrace/app/service/catalog"
	"millrace/app/service/trigger"
)

// SchedulePreview asks when an expression would fire.
type SchedulePreview struct {
	Cron     string    `json:"cron"`
	Timezone string    `json:"timezone,omitempty" doc:"UTC by default."`
	From     time.Time `json:"from,omitzero" required:"false" doc:"The times come after this one; by default, after now."`
	Count    int       `json:"count,omitempty" minimum:"1" maximum:"10000" default:"5"`
}

// Times says what a cron expression means.
type Times struct {
	Description string      `json:"description" doc:"The expression in words."`
	Times       []time.Time `json:"times" nullable:"false" doc:"The next ticks, with the offset of the schedule's zone."`
}

// Schedule is the state of a workflow's schedule. It has no times while it is paused or the workflow is disabled.
type Schedule struct {
	Cron     string `json:"cron"`
	Timezone string `json:"timezone"`
	Overlap  bool   `json:"overlap"`
	Paused   bool   `json:"paused"`
	Times
}

// Tick is a time at which a schedule was due.
type Tick struct {
	ScheduledAt time.Time       `json:"scheduledAt"`
	Outcome     trigger.Outcome `json:"outcome" enum:"started,skipped,missed,refused"`
	Run         *string         `json:"run" doc:"The run that it started, or was skipped for."`
	Reason      *string         `json:"reason"`
}

func (s *server) scheduleRoutes() {
	const path = "/workflows/{workflow}/schedule"
	handle(s, route{
		id:         "preview-schedule",
		method:     http.MethodPost,
		path:       "/schedules/preview",
		permission: access.Read,
		summary:    "Say what a cron expression means, and when it would fire",
	}, previewSchedule)
	handle(s, route{
		id:         "get-schedule",
		method:     http.MethodGet,
		path:       path,
		permission: access.Read,
		summary:    "Read a workflow's schedule",
	}, withWorkflow(s, s.getSchedule))
	handle(s, route{
		id:         "list-ticks",
		method:     http.MethodGet,
		path:       path + "/ticks",
		permission: access.Read,
		summary:    "List its latest ticks",
	}, s.listTicks)
	handle(s, route{
		id:         "pause-schedule",
		method:     http.MethodPut,
		path:       path + "/pause",
		permission: access.Trigger,
		summary:    "Pause it, without making a version",
	}, s.setPaused(true))
	handle(s, route{
		id:         "resume-schedule",
		method:     http.MethodPut,
		path:       path + "/resume",
		permission: access.Trigger,
		summary:    "Resume it, from its next tick",
	}, s.setPaused(false))
	handle(s, route{
		id:         "run-schedule",
		method:     http.MethodPost,
		path:       path + "/runs",
		permission: access.Trigger,
		status:     http.StatusAccepted,
		summary:    "Start a run now, as a tick would",
	}, withWorkflow(s, s.runSchedule))
}

func previewSchedule(_ context.Context, _ access.Caller, in *withBody[SchedulePreview]) (Times, error) {
	var problems problem.List
	expression, err := cron.Parse(in.Body.Cron)
	if err != nil {
		problems.Errorf(problem.Path{"cron"}, "%v", err)
	}
	zone, err := cron.LoadZone(in.Body.Timezone)
	if err != nil {
		problems.Errorf(problem.Path{"timezone"}, "%v", err)
	}
	from := cmp.Or(in.Body.From, time.Now())
	if from.Year() < 1973 { // Some zones were then no whole number of minutes from UTC, which RFC 3339 can't say.
		problems.Errorf(problem.Path{"from"}, "must be in 1973 or later")
	}
	if err := problems.Err("This is no valid schedule."); err != nil {
		return Times{}, err
	}
	times := cron.Schedule{Expression: expression, Zone: zone}.Upcoming(from, in.Body.Count)
	if times[len(times)-1].Year() > 9999 {
		return Times{}, problem.New(problem.Invalid, "The times would go past the year 9999. Ask for fewer, or from earlier.")
	}
	return Times{Description: expression.Words(), Times: times}, nil
}

func (s *server) getSchedule(ctx context.Context, _ access.Caller, w catalog.Workflow) (Schedule, error) {
	schedule, err := s.Triggers.Schedule(ctx, w)
	if err != nil {
		return Schedule{}, err
	}
	return Schedule{
		Cron:     schedule.Cron,
		Timezone: schedule.Zone.String(),
		Overlap:  schedule.Overlap,
		Paused:   schedule.Paused,
		Times:    Times{Description: schedule.Words(), Times: append([]time.Time{}, schedule.Times...)},
	}, nil
}

func (s *server) listTicks(ctx context.Context, caller access.Caller, in *workflowPageInput) (List[Tick], error) {
	w, err := s.Catalog.Workflow(ctx, caller.Tenant, in.Workflow)
	if err != nil {
		return List[Tick]{}, err
	}
	page, err := s.Triggers.Ticks(ctx, w, in.page())
	if err != nil {
		return List[Tick]{}, err
	}
	return newList(page, newTick), nil
}

func newTick(t trigger.Tick) Tick {
	return Tick{ScheduledAt: t.ScheduledAt, Outcome: t.Outcome, Run: idOrNull(t.Run), Reason: orNull(t.Reason)}
}

func (s *server) setPaused(paused bool) handlerFunc[WorkflowPath, Schedule] {
	return func(ctx context.Context, caller access.Caller, in *WorkflowPath) (Schedule, error) {
		w, err := s.Triggers.SetPaused(ctx, caller, in.Workflow, paused)
		if err != nil {
			return Schedule{}, err
		}
		return s.getSchedule(ctx, caller, w)
	}
}

func (s *server) runSchedule(ctx context.Context, caller access.Caller, w catalog.Workflow) (Run, error) {
	id, err := s.Triggers.RunNow(ctx, caller, w)
	if err != nil {
		return Run{}, err
	}
	return s.readStartedRun(ctx, caller, w, id), nil
}
