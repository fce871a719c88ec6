package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/service/history"
)

// maxWait is the longest that a call may ask to wait for an end.
const maxWait = time.Hour

type runListInput struct {
	Workflow string `query:"workflow" doc:"A workflow's name or id."`
	Status   string `query:"status"`
	Trigger  string `query:"trigger"`
	Since    string `query:"since" doc:"The earliest start: a time in RFC 3339, or how long ago, such as 24h."`
	Until    string `query:"until" doc:"The start that is too late, written the same way."`
	Paging
}

// WaitQuery is the query of a call that can wait for an end.
type WaitQuery struct {
	Wait string `query:"wait" doc:"How long to wait for it to end, such as 30s; at most 1h."`
}

func (w WaitQuery) duration() (time.Duration, error) {
	wait, err := time.ParseDuration(cmp.Or(w.Wait, "0s"))
	if err != nil || wait < 0 || wait > maxWait {
		return 0, problem.New(problem.Invalid, "wait must be a duration with its unit, from 0s to 1h, such as 30s.")
	}
	return wait, nil
}

type waitInput struct {
	RawRequest
	IDPath
	WaitQuery
}

type getRunInput struct {
	RawRequest
	IDPath
	WaitQuery
	Outputs bool `query:"outputs" default:"true" doc:"With false, the steps' outputs are left out."`
}

type cancelInput struct {
	IDPath
	Force bool `query:"force" doc:"Also abort the attempts in progress."`
}

func (s *server) runRoutes() {
	handle(s, route{
		id:         "start-run",
		method:     http.MethodPost,
		path:       "/workflows/{workflow}/runs",
		permission: access.Trigger,
		status:     http.StatusAccepted,
		summary:    "Start a run",
	}, s.startRun)
	handle(s, route{
		id:         "send-message",
		method:     http.MethodPost,
		path:       "/workflows/{workflow}/chat",
		permission: access.Trigger,
		status:     http.StatusAccepted,
		summary:    "Send a message to a workflow's chat. Its run's result is the answer",
	}, s.sendMessage)
	handle(s, route{
		id:         "list-runs",
		method:     http.MethodGet,
		path:       "/runs",
		permission: access.Read,
		summary:    "List runs",
	}, s.listRuns)
	handle(s, route{
		id:         "get-run",
		method:     http.MethodGet,
		path:       "/runs/{id}",
		permission: access.Read,
		summary:    "Read a run, at once or when it has ended",
	}, s.getRun)
	handle(s, route{
		id:         "retry-run",
		method:     http.MethodPost,
		path:       "/runs/{id}/retry",
		permission: access.Trigger,
		status:     http.StatusAccepted,
		summary:    "Start a new run that keeps what a failed or cancelled one completed",
	}, s.retryRun)
	handle(s, route{
		id:         "cancel-run",
		method:     http.MethodPost,
		path:       "/runs/{id}/cancel",
		permission: access.Trigger,
		summary:    "Cancel a run",
	}, s.cancelRun)
}

func (s *server) listRuns(ctx context.Context, caller access.Caller, in *runListInput) (List[RunSummary], error) {
	query := history.Query{
		Workflow: in.Workflow,
		Status:   in.Status,
		Trigger:  in.Trigger,
		Since:    in.Since,
		Until:    in.Until,
	}
	page, err := s.History.Find(ctx, caller.Tenant, query, in.page())
	if err != nil {
		return List[RunSummary]{}, err
	}
	return newList(page, newRunSummary), nil
}

func (s *server) getRun(ctx context.Context, caller access.Caller, in *getRunInput) (Run, error) {
	wait, err := in.duration()
	if err != nil {
		return Run{}, err
	}
	detail := runDetail(in.Outputs)
	var view history.RunView
	if wait == 0 {
		view, err = s.History.View(ctx, caller, in.id(), detail)
	} else {
		err = s.whileAuthorized(in.request, caller, func(ctx context.Context) (err error) {
			view, err = s.History.ViewAtEnd(ctx, caller, in.id(), wait, detail)
			return err
		})
	}
	if err != nil {
		return Run{}, err
	}
	return s.newRunOfView(ctx, caller, view, in.Outputs), nil
}

func (s *server) retryRun(ctx context.Context, caller access.Caller, in *IDPath) (Run, error) {
	id, err := s.Engine.Retry(ctx, caller, in.id())
	if err != nil {
		return Run{}, err
	}
	return s.readRun(ctx, caller, id)
}

func (s *server) cancelRun(ctx context.Context, caller access.Caller, in *cancelInput) (Run, error) {
	if err := s.Engine.Cancel(ctx, caller, in.id(), in.Force); err != nil {
		return Run{}, err
	}
	return s.readRun(ctx, caller, in.id())
}

func (s *server) readRun(ctx context.Context, caller access.Caller, id uuid.UUID) (Run, error) {
	view, err := s.History.View(ctx, caller, id, runDetail(true))
	if err != nil {
		return Run{}, err
	}
	return s.newRunOfView(ctx, caller, view, true), nil
}

// runDetail says what to read of a run. Large outputs are read while the answer is written.
func runDetail(outputs bool) history.Detail {
	return history.Detail{InputsAndResult: true, Outputs: outputs, LeaveLarge: true}
}

func (s *server) newRunOfView(ctx context.Context, caller access.Caller, view history.RunView, outputs bool) Run {
	answer := newRunWithoutOutputs(view.Run)
	if outputs {
		answer.outputs = &outputStream{ctx: ctx, server: s, tenant: caller.Tenant, run: view.Run}
	}
	answer.RetryRestartsFrom = orNull(view.RestartsFrom)
	for i, v := range view.Visits {
		answer.Steps[i].Callback = view.Callbacks[v.Number]
	}
	if p := view.Position; p != nil {
		answer.Queue = &Queue{Key: p.Key, Limit: p.Limit, Ahead: p.Ahead}
	}
	return answer
}
