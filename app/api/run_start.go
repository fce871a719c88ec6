package api

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"millrace/app/adapter/memory"
	"millrace/app/core/problem"
	"millrace/app/service/history"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/service/catalog"
	"millrace/app/service/chat"
)

// Start is the body of a call that starts a run.
type Start struct {
	Inputs json.RawMessage `json:"inputs,omitempty" doc:"An object of the workflow's inputs. Others are dropped."`
}

// inputs returns nil if the request has no body, or its body no inputs.
func (s *Start) inputs() (*value.Object, error) {
	if s == nil {
		return nil, nil
	}
	return parseObject("inputs", s.Inputs)
}

// IdempotencyHeader is the header of a call that starts a run.
type IdempotencyHeader struct {
	Key string `header:"Idempotency-Key" doc:"A repeat with the same key answers with the first run."`
}

type startInput struct {
	WorkflowPath
	WaitQuery
	IdempotencyHeader
	Environment string `query:"environment" doc:"Run the version in dev, staging or prod. It takes an editor to run one that triggers don't."`
	Body        *Start
	request     *http.Request
}

// Resolve implements huma.Resolver. The body has been read by now, and a deadline for that would cut a long wait short.
func (in *startInput) Resolve(ctx huma.Context) []error {
	in.request, _ = humachi.Unwrap(ctx)
	if in.Wait != "" {
		_ = ctx.SetReadDeadline(time.Time{}) // Our connections all support it.
	}
	return nil
}

func (s *server) startRun(ctx context.Context, caller access.Caller, in *startInput) (Run, error) {
	wait, err := in.duration()
	if err != nil {
		return Run{}, err
	}
	w, err := s.Catalog.InEnvironment(ctx, caller, in.Workflow, in.Environment)
	if err != nil {
		return Run{}, err
	}
	inputs, err := in.Body.inputs()
	if err != nil {
		return Run{}, err
	}
	start, err := s.Engine.LaunchByHand(ctx, caller, w, inputs, in.Key)
	if err != nil {
		return Run{}, err
	}
	if wait > 0 {
		in.Body = nil
		memory.GiveBack(ctx)
		return s.awaitStartedRun(in.request, caller, w, start.ID, wait)
	}
	view, err := s.History.ViewStart(ctx, caller, start, runDetail(true))
	if err != nil {
		return unreadRun(w, start.ID), nil //nolint:nilerr // The run has been started.
	}
	return s.newRunOfView(ctx, caller, view, true), nil
}

// awaitStartedRun answers with a run once it has ended or the time is up. It fails only if the token is revoked meanwhile.
func (s *server) awaitStartedRun(
	r *http.Request, caller access.Caller, w catalog.Workflow, id uuid.UUID, wait time.Duration,
) (Run, error) {
	var view history.RunView
	err := s.whileAuthorized(r, caller, func(ctx context.Context) (err error) {
		view, err = s.History.ViewAtEnd(ctx, caller, id, wait, runDetail(true))
		return err
	})
	if problem.Is(err, problem.Unauthorized) {
		return Run{}, err
	}
	if err != nil {
		return unreadRun(w, id), nil //nolint:nilerr // The run has been started.
	}
	return s.newRunOfView(r.Context(), caller, view, true), nil
}

// Message is a message in a workflow's chat.
type Message struct {
	Start
	After string `json:"after,omitempty" format:"uuid" doc:"The run of the message that this one follows. If that hasn't ended within 30s, the answer is 409."`
}

type messageInput struct {
	WorkflowPath
	IdempotencyHeader
	Body Message
}

// maxAnswerWait is how long a chat's message waits for the one before it to be answered.
const maxAnswerWait = 30 * time.Second

func (s *server) sendMessage(ctx context.Context, caller access.Caller, in *messageInput) (Run, error) {
	w, err := s.Catalog.Workflow(ctx, caller.Tenant, in.Workflow)
	if err != nil {
		return Run{}, err
	}
	inputs, err := in.Body.inputs()
	if err != nil {
		return Run{}, err
	}
	after := parseID(in.Body.After)
	if err := s.Chats.AwaitAnswer(ctx, w, after, maxAnswerWait); err != nil {
		return Run{}, err
	}
	id, err := s.Chats.Send(ctx, caller, w, chat.Message{Inputs: inputs, After: after, Key: in.Key})
	if err != nil {
		return Run{}, err
	}
	return s.readStartedRun(ctx, caller, w, id), nil
}

// unreadRun is the answer if a run has been started and then can't be read. An error would invite the caller to start another.
func unreadRun(w catalog.Workflow, id uuid.UUID) Run {
	summary := RunSummary{ID: id.String(), Workflow: w.Name, Version: w.Version, Status: run.Running}
	return Run{RunSummary: summary, Outputs: rawJSON(""), Steps: []Visit{}}
}

func (s *server) readStartedRun(ctx context.Context, caller access.Caller, w catalog.Workflow, id uuid.UUID) Run {
	r, err := s.readRun(ctx, caller, id)
	if err != nil {
		return unreadRun(w, id)
	}
	return r
}
