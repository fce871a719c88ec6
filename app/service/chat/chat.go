// Package chat lets people talk to a workflow. Each message is a run, which is given the earlier
// messages and their answers. A chat has no row of its own: each run lists those that came before it.
package chat

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/paging"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/service/catalog"
	"millrace/app/service/engine"
	"millrace/app/service/history"
)

const (
	// Memory is how many of the earlier messages a message is given.
	Memory = 19
	// maxText is how many bytes of each, and of its answer.
	maxText = 32 << 10
)

// errUnanswered refuses a message that would overtake the one before it.
var errUnanswered = problem.New(problem.Conflict,
	"The message was not sent, because the one before it has not been answered yet. Send it again then, or start a new chat.")

// Chats sends messages to workflows, and reads their conversations.
type Chats struct {
	engine  *engine.Engine
	history *history.History
}

// New returns the chats with an engine's workflows.
func New(e *engine.Engine, h *history.History) *Chats {
	return &Chats{engine: e, history: h}
}

// Allowed refuses a workflow that takes no messages.
func Allowed(w catalog.Workflow) error {
	switch {
	case !w.Definition.Triggers.Chat():
		return problem.New(problem.Conflict, "The workflow %q has no chat. Set triggers.chat.enabled to true.", w.Name)
	case !w.Enabled && !w.Archived:
		return problem.New(problem.Conflict, "The workflow %q is disabled. Enable it to chat with it.", w.Name)
	default:
		return w.CheckRunnable()
	}
}

// Message is something that a person says.
type Message struct {
	// Inputs holds the text, and any other inputs of the workflow.
	Inputs *value.Object
	// After is the run of the message that this one follows, or uuid.Nil to begin a chat.
	After uuid.UUID
	// Key, if set, makes a repeat answer with the first run.
	Key string
}

// Send starts the run that answers a message, and returns its id.
func (c *Chats) Send(ctx context.Context, caller access.Caller, w catalog.Workflow, message Message) (uuid.UUID, error) {
	if err := Allowed(w); err != nil {
		return uuid.Nil, err
	}
	earlier, _, err := c.Conversation(ctx, w, message.After, Memory)
	if err != nil {
		return uuid.Nil, err
	}
	textInput := w.Definition.ChatInput()
	if textInput != "" && strings.TrimSpace(value.Text(message.Inputs.Get(textInput))) == "" {
		return uuid.Nil, problem.New(problem.Invalid, "The message is empty. Write something as the input %q.", textInput)
	}
	if len(earlier) > 0 && !earlier[len(earlier)-1].Status.Ended() {
		return uuid.Nil, errUnanswered
	}

	var earlierRuns []uuid.UUID
	for _, exchange := range earlier {
		earlierRuns = append(earlierRuns, exchange.runIDs()...)
	}
	return c.engine.Launch(ctx, engine.Launch{
		Workflow: w,
		Inputs:   message.Inputs,
		Payload:  value.NewObject("history", transcriptOf(earlier), "user", caller.Name),
		Trigger:  run.TriggerChat,
		By:       &caller,
		Key:      message.Key,
		Meta:     run.Meta{Chat: earlierRuns},
	})
}

// transcriptOf returns what templates read as trigger.history: the messages that were answered, and their answers.
func transcriptOf(exchanges []Exchange) []any {
	transcript := []any{}
	for _, x := range exchanges {
		if x.Status == run.Completed {
			transcript = append(transcript,
				value.NewObject("role", "user", "content", value.Shorten(x.Said, maxText)),
				value.NewObject("role", "assistant", "content", value.Shorten(x.Answer, maxText)),
			)
		}
	}
	return transcript
}

// AwaitAnswer returns once the message of a run has been answered, the run needs a person, or the time is up.
func (c *Chats) AwaitAnswer(ctx context.Context, w catalog.Workflow, id uuid.UUID, limit time.Duration) error {
	if err := Allowed(w); err != nil {
		return err
	}
	last, _, err := c.Conversation(ctx, w, id, 1)
	if err != nil || len(last) == 0 {
		return err
	}
	return c.history.AwaitEndOrPause(ctx, w.Tenant, last[0].ID, limit)
}

// PartialAnswer returns as much of its reply as a model has written in a run. A reply that is to be JSON is not shown.
func (c *Chats) PartialAnswer(ctx context.Context, tenant access.Tenant, r *history.Run) (string, error) {
	for _, v := range slices.Backward(r.Visits) {
		s := r.Definition.Step(v.Step)
		if v.Status != run.Running || !s.Type.UsesModel || s.Schema != nil {
			continue
		}
		transcript, err := c.history.Transcript(ctx, tenant, run.VisitRef{Run: r.ID, Visit: v.Number}, paging.Request{Limit: 1})
		if err != nil {
			return "", err
		}
		if len(transcript.Writing) > 0 {
			return transcript.Writing[0].Text, nil
		}
	}
	return "", nil
}
