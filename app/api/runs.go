package api

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"time"

	"millrace/app/service/chat"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/service/catalog"
	"millrace/app/service/history"
)

const (
	maxWait = time.Hour
	// maxAnswerWait is how long a chat's message waits for the one before it to be answered.
	maxAnswerWait = 30 * time.Second
)

// Start is the body of a call that starts a run.
type Start struct {
	Inputs json.RawMessage `json:"inputs,omitempty" doc:"An object of the workflow's inputs. Others are dropped."`
}

type startInput struct {
	WorkflowPath
	Once
	Environment string `query:"environment" doc:"Run the version in dev, staging or prod. It takes an editor to run one that triggers don't."`
	Body        *Start
}

// Once is the header of a call that starts a run.
type Once struct {
	Key string `header:"Idempotency-Key" doc:"A repeat with the same key answers with the first run."`
}

// Message is something said in a workflow's chat.
type Message struct {
	Start
	After string `json:"after,omitempty" format:"uuid" doc:"The run of the message that this one follows. If that hasn't ended within 30s, the answer is 409."`
}

type messageInput struct {
	WorkflowPath
	Once
	Body Message
}

type runListInput struct {
	Workflow string `query:"workflow" doc:"A workflow's name or id."`
	Status   string `query:"status"`
	Trigger  string `query:"trigger"`
	Since    string `query:"since" doc:"The earliest start: a time in RFC 3339, or how long ago, such as 24h."`
	Until    string `query:"until" doc:"The start that is too late, written the same way."`
	Paging
}

// IDPath is the path of a call about one thing with an id.
type IDPath struct {
	ID string `path:"id"`
}

// id is uuid.Nil if it is malformed. Nothing has that id, so the answer is a plain 404.
func (p IDPath) id() uuid.UUID {
	id, err := uuid.Parse(p.ID)
	if err != nil {
		return uuid.Nil
	}
	return id
}

// Waiting is the query of a call that can wait for an end.
type Waiting struct {
	Wait string `query:"wait" doc:"How long to wait for it to end, such as 30s; at most 1h."`
}

func (w Waiting) duration() (time.Duration, error) {
	wait, err := time.ParseDuration(cmp.Or(w.Wait, "0s"))
	if err != nil || wait < 0 || wait > maxWait {
		return 0, problem.New(problem.Invalid, "wait must be a duration with its unit, from 0s to 1h, such as 30s.")
	}
	return wait, nil
}

type runInput struct {
	Raw
	IDPath
	Waiting
}

type cancelInput struct {
	IDPath
	Force bool `query:"force" doc:"Also abort the attempts in progress."`
}

func (s *server) runRoutes() {
	handle(s, route{id: "start-run", method: http.MethodPost, path: "/workflows/{workflow}/runs", permission: access.Trigger, status: http.StatusAccepted,
		summary: "Start a run"}, s.startRun)
	handle(s, route{id: "send-message", method: http.MethodPost, path: "/workflows/{workflow}/chat", permission: access.Trigger, status: http.StatusAccepted,
		summary: "Send a message to a workflow's chat. Its run's result is the answer"}, s.sendMessage)
	handle(s, route{id: "list-runs", method: http.MethodGet, path: "/runs", permission: access.Read,
		summary: "List runs"}, s.listRuns)
	handle(s, route{id: "get-run", method: http.MethodGet, path: "/runs/{id}", permission: access.Read,
		summary: "Read a run, at once or when it has ended"}, s.getRun)
	handle(s, route{id: "retry-run", method: http.MethodPost, path: "/runs/{id}/retry", permission: access.Trigger, status: http.StatusAccepted,
		summary: "Start a new run that keeps what a failed or cancelled one completed"}, s.retryRun)
	handle(s, route{id: "cancel-run", method: http.MethodPost, path: "/runs/{id}/cancel", permission: access.Trigger,
		summary: "Cancel a run"}, s.cancelRun)
	s.workspaceRoutes()
}

func (s *server) startRun(ctx context.Context, caller access.Caller, in *startInput) (Run, error) {
	w, err := s.Catalog.InEnvironment(ctx, caller, in.Workflow, in.Environment)
	if err != nil {
		return Run{}, err
	}
	inputs, err := in.Body.inputs()
	if err != nil {
		return Run{}, err
	}
	id, err := s.Engine.LaunchByHand(ctx, caller, w, inputs, in.Key)
	if err != nil {
		return Run{}, err
	}
	return s.started(ctx, caller, w, id), nil
}

func (s *server) sendMessage(ctx context.Context, caller access.Caller, in *messageInput) (Run, error) {
	w, err := s.Catalog.Workflow(ctx, caller.Tenant, in.Workflow)
	inputs, inputsErr := in.Body.inputs()
	if err = cmp.Or(err, inputsErr); err != nil {
		return Run{}, err
	}
	after := IDPath{in.Body.After}.id()
	if err := s.Chats.AwaitAnswer(ctx, w, after, maxAnswerWait); err != nil {
		return Run{}, err
	}
	id, err := s.Chats.Send(ctx, caller, w, chat.Message{Inputs: inputs, After: after, Key: in.Key})
	if err != nil {
		return Run{}, err
	}
	return s.started(ctx, caller, w, id), nil
}

// started never fails: the run exists, and an error would invite the caller to start another.
func (s *server) started(ctx context.Context, caller access.Caller, w catalog.Workflow, id uuid.UUID) Run {
	if r, err := s.readRun(ctx, caller, id); err == nil {
		return r
	}
	return Run{RunSummary: RunSummary{ID: id.String(), Workflow: w.Name, Version: w.Version, Status: run.Running}, Steps: []Visit{}}
}

func (s *Start) inputs() (*value.Object, error) { return object("inputs", cmp.Or(s, &Start{}).Inputs) }

// object is nil for a member that was left out.
func object(name string, data json.RawMessage) (*value.Object, error) {
	if len(data) == 0 {
		return nil, nil
	}
	defer value.AcquireParseSlot(len(data))()
	parsed, err := value.Parse(data)
	if err != nil {
		return nil, problem.New(problem.Invalid, "The %s can't be read: %v.", name, err)
	}
	members, ok := parsed.(*value.Object)
	if !ok && parsed != nil {
		return nil, problem.New(problem.Invalid, "%s must be an object of names and values, not %s.", name, value.Describe(parsed))
	}
	return members, nil
}

func (s *server) listRuns(ctx context.Context, caller access.Caller, in *runListInput) (List[RunSummary], error) {
	page, err := s.History.Find(ctx, caller.Tenant, history.Query{Workflow: in.Workflow, Status: in.Status, Trigger: in.Trigger, Since: in.Since, Until: in.Until}, in.page())
	return newList(page, newRunSummary), err
}

func (s *server) getRun(ctx context.Context, caller access.Caller, in *runInput) (Run, error) {
	wait, err := in.duration()
	if wait > 0 {
		err = s.while(in.request, caller, func(ctx context.Context) error { return s.History.AwaitEnd(ctx, caller.Tenant, in.id(), wait) })
	}
	if err != nil {
		return Run{}, err
	}
	return s.readRun(ctx, caller, in.id())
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
	view, err := s.History.View(ctx, caller, id, history.WithData)
	if err != nil {
		return Run{}, err
	}
	shown := NewRun(view.Run)
	shown.RetryRestartsFrom = orNull(view.RestartsFrom)
	for i, v := range view.Visits {
		shown.Steps[i].Callback = view.Callbacks[v.Number]
	}
	if p := view.Position; p != nil {
		shown.Queue = &Queue{Key: p.Key, Limit: p.Limit, Ahead: p.Ahead}
	}
	return shown, nil
}
