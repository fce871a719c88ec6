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

// Times is what an expression means.
type Times struct {
	Description string      `json:"description" doc:"The expression in words."`
	Times       []time.Time `json:"times" nullable:"false" doc:"The next ticks, with the offset of the schedule's zone."`
}

// Schedule is a workflow's, as it stands. It has no times while it is paused or the workflow is disabled.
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
	handle(s, route{id: "preview-schedule", method: http.MethodPost, path: "/schedules/preview", permission: access.Read,
		summary: "Say what a cron expression means, and when it would fire"}, previewSchedule)
	handle(s, route{id: "get-schedule", method: http.MethodGet, path: path, permission: access.Read,
		summary: "Read a workflow's schedule"}, about(s, s.schedule))
	handle(s, route{id: "list-ticks", method: http.MethodGet, path: path + "/ticks", permission: access.Read,
		summary: "List its latest ticks"}, s.listTicks)
	handle(s, route{id: "pause-schedule", method: http.MethodPut, path: path + "/pause", permission: access.Trigger,
		summary: "Pause it, without making a version"}, s.setPaused(true))
	handle(s, route{id: "resume-schedule", method: http.MethodPut, path: path + "/resume", permission: access.Trigger,
		summary: "Resume it, from its next tick"}, s.setPaused(false))
	handle(s, route{id: "run-schedule", method: http.MethodPost, path: path + "/runs", permission: access.Trigger, status: http.StatusAccepted,
		summary: "Start a run now, as a tick would"}, about(s, s.runNow))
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
	return Times{expression.Words(), times}, nil
}

func (s *server) schedule(ctx context.Context, _ access.Caller, w catalog.Workflow) (Schedule, error) {
	found, err := s.Triggers.Schedule(ctx, w)
	if err != nil {
		return Schedule{}, err
	}
	return Schedule{found.Cron, found.Zone.String(), found.Overlap, found.Paused, Times{found.Words(), append([]time.Time{}, found.Times...)}}, nil
}

func (s *server) listTicks(ctx context.Context, caller access.Caller, in *historyInput) (List[Tick], error) {
	w, err := s.Catalog.Workflow(ctx, caller.Tenant, in.Workflow)
	if err != nil {
		return List[Tick]{}, err
	}
	page, err := s.Triggers.Ticks(ctx, w, in.page())
	return newList(page, func(t trigger.Tick) Tick { return Tick{t.ScheduledAt, t.Outcome, idOrNull(t.Run), orNull(t.Reason)} }), err
}

func (s *server) setPaused(paused bool) func(context.Context, access.Caller, *WorkflowPath) (Schedule, error) {
	return func(ctx context.Context, caller access.Caller, in *WorkflowPath) (Schedule, error) {
		w, err := s.Triggers.SetPaused(ctx, caller, in.Workflow, paused)
		if err != nil {
			return Schedule{}, err
		}
		return s.schedule(ctx, caller, w)
	}
}

func (s *server) runNow(ctx context.Context, caller access.Caller, w catalog.Workflow) (Run, error) {
	id, err := s.Triggers.RunNow(ctx, caller, w)
	if err != nil {
		return Run{}, err
	}
	return s.started(ctx, caller, w, id), nil
}
