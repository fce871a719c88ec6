package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/journal"
	"millrace/app/core/paging"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/service/catalog"
)

const (
	// ChatMemory is how many of the earlier messages a message is given.
	ChatMemory = 19
	// maxChatText is how many bytes of each, and of its answer.
	maxChatText = 32 << 10
)

// Exchange is one message of a chat, and its run. If that has been retried, it is the latest retry.
type Exchange struct {
	*Run
	Given *value.Object
	// Answer is empty if the run has not completed, or has no text to show.
	Said, Answer string
}

// runIDs lists the runs that have worked on the message, oldest first.
func (x Exchange) runIDs() []uuid.UUID {
	ids := append([]uuid.UUID{x.ID}, x.Earlier...)
	slices.Reverse(ids)
	return ids
}

// errUnanswered refuses a message that would overtake the one before it.
var errUnanswered = problem.New(problem.Conflict,
	"The message was not sent, because the one before it has not been answered yet. Send it again then, or start a new chat.")

// Say sends a message to a workflow's chat. It follows that of the run after, unless that is uuid.Nil.
func (e *Engine) Say(ctx context.Context, caller access.Caller, w catalog.Workflow, inputs *value.Object, after uuid.UUID, key string) (uuid.UUID, error) {
	if err := MayChat(w); err != nil {
		return uuid.Nil, err
	}
	earlier, _, err := e.Conversation(ctx, w, after, ChatMemory)
	if err != nil {
		return uuid.Nil, err
	}
	if message := w.Definition.Message(); message != "" && strings.TrimSpace(value.Text(inputs.Get(message))) == "" {
		return uuid.Nil, problem.New(problem.Invalid, "The message is empty. Write something as the input %q.", message)
	}
	if len(earlier) > 0 && !earlier[len(earlier)-1].Status.Ended() {
		return uuid.Nil, errUnanswered
	}
	l, history := Launch{Workflow: w, Inputs: inputs, Trigger: Chat, By: &caller, Key: key}, []any{}
	for _, x := range earlier {
		l.lineage.Chat = append(l.lineage.Chat, x.runIDs()...)
		if x.Status == run.Completed {
			history = append(history, value.NewObject("role", "user", "content", value.Shorten(x.Said, maxChatText)),
				value.NewObject("role", "assistant", "content", value.Shorten(x.Answer, maxChatText)))
		}
	}
	l.Payload = value.NewObject("history", history, "user", caller.Name)
	return e.Launch(ctx, l)
}

// AwaitAnswer returns once the message of a run has been answered, the run needs a person, or the wait is over.
func (e *Engine) AwaitAnswer(ctx context.Context, w catalog.Workflow, id uuid.UUID, wait time.Duration) error {
	if err := MayChat(w); err != nil {
		return err
	}
	last, _, err := e.Conversation(ctx, w, id, 1)
	if err != nil || len(last) == 0 {
		return err
	}
	return e.AwaitStop(ctx, w.Tenant, last[0].ID, wait)
}

// MayChat refuses a workflow that takes no messages.
func MayChat(w catalog.Workflow) error {
	switch {
	case !w.Definition.Triggers.Chat:
		return problem.New(problem.Conflict, "The workflow %q has no chat. Set triggers.chat.enabled to true.", w.Name)
	case !w.Enabled && !w.Archived:
		return problem.New(problem.Conflict, "The workflow %q is disabled. Enable it to chat with it.", w.Name)
	default:
		return w.Runnable()
	}
}

// Conversation reads up to limit messages of a chat, ending with that of the run last, oldest first.
// It is empty for uuid.Nil. more is set if there are older ones.
func (e *Engine) Conversation(ctx context.Context, w catalog.Workflow, last uuid.UUID, limit int) (_ []Exchange, more bool, _ error) {
	var all []Exchange
	unread, err := e.chatUpTo(ctx, w.Tenant, w.ID, Chat, last)
	if err != nil {
		return nil, false, err
	}
	for len(unread) > 0 && len(all) < limit {
		x, err := e.exchange(ctx, w.Tenant, unread[len(unread)-1])
		if err != nil {
			return nil, false, err
		}
		all = append(all, x)
		unread = slices.DeleteFunc(unread, func(id uuid.UUID) bool { return id == x.ID || slices.Contains(x.Earlier, id) })
		// A run lists only the messages that it remembers. The oldest of those lists the ones before it.
		if len(unread) == 0 {
			if unread, err = e.keptRuns(ctx, w.Tenant, x.Chat); err != nil {
				return nil, false, err
			}
		}
	}
	slices.Reverse(all)
	return all, len(unread) > 0, nil
}

func (e *Engine) exchange(ctx context.Context, tenant access.Tenant, id uuid.UUID) (Exchange, error) {
	r, err := e.Run(ctx, tenant, id, Detail{Ends: true, Visits: 10})
	if err != nil {
		return Exchange{}, err
	}
	if r.CanRetry() {
		retry, err := e.RetriedAs(ctx, tenant, r.Summary)
		if err != nil {
			return Exchange{}, err
		}
		if retry != uuid.Nil {
			return e.exchange(ctx, tenant, retry)
		}
	}
	x := Exchange{Run: r}
	x.Given, _ = r.Inputs.Object() // It was written by Encode.
	x.Said, x.Answer = cmp.Or(x.Given.Text(r.Definition.Message()), string(r.Inputs)), answerOf(r.Result)
	return x, nil
}

// answerOf is a result's text, where an agent step's output has its answer, or else the whole result.
func answerOf(encoded value.JSON) string {
	result, _ := encoded.Value() // It was written by Encode.
	if text, _ := value.Child(result, "text"); text != nil {
		result = text
	}
	answer := value.Text(result)
	if strings.TrimSpace(answer) == "" {
		return ""
	}
	return answer
}

// Conversations lists the last message of each of the caller's latest chats with a workflow.
func (e *Engine) Conversations(ctx context.Context, caller access.Caller, w catalog.Workflow) (last []Exchange, _ error) {
	const searched, listed = 200, 10
	recent, err := e.Runs(ctx, w.Tenant, Filter{WorkflowID: &w.ID, Trigger: Chat, StartedBy: caller.Name}, paging.Request{Limit: searched})
	if err != nil {
		return nil, err
	}
	followed, retried := map[uuid.UUID]bool{}, map[uuid.UUID]bool{}
	for _, r := range recent.Items {
		for _, id := range r.Chat {
			followed[id] = true
		}
		retried[r.RetryOf()] = true
	}
	for _, r := range recent.Items {
		// A retry is the same message as the first run that it goes back to.
		if followed[r.origin(r.ID)] || followed[r.ID] || retried[r.ID] || len(last) == listed {
			continue
		}
		x, err := e.exchange(ctx, w.Tenant, r.ID)
		if err != nil {
			return nil, err
		}
		last = append(last, x)
	}
	return last, nil
}

// Writing is as much of its reply as a model has written in a run. One that is to be JSON is no answer to show.
func (e *Engine) Writing(ctx context.Context, tenant access.Tenant, r *Run) (string, error) {
	for _, v := range slices.Backward(r.Visits) {
		if s := r.Definition.Step(v.Step); v.Status == run.Running && s.Type.UsesModel && s.Schema == nil {
			t, err := e.Transcript(ctx, tenant, Place{Run: r.ID, Visit: v.Number}, paging.Request{Limit: 1})
			if len(t.Writing) > 0 || err != nil {
				return append(t.Writing, journal.Entry{})[0].Text, err
			}
		}
	}
	return "", nil
}

// Chat tries a playbook's draft with a message. That is a test run of one agent step, which shares the
// session of the message that it comes after, and cancels that if it is still being answered.
func (e *Engine) Chat(ctx context.Context, caller access.Caller, d *catalog.Draft, message string, after uuid.UUID) (uuid.UUID, error) {
	if strings.TrimSpace(message) == "" {
		return uuid.Nil, problem.New(problem.Invalid, "The message is empty. Write something to the playbook.")
	}
	earlier, err := e.ChatUpTo(ctx, caller.Tenant, d, after)
	if err != nil {
		return uuid.Nil, err
	}
	w, playbook, err := e.Catalog.ForChat(ctx, caller, d)
	if err != nil {
		return uuid.Nil, err
	}
	lineage := Lineage{Test: &Trial{Playbook: playbook}, Chat: earlier[max(len(earlier)-ChatMemory, 0):]}
	return e.launchTest(ctx, caller, d, after, Launch{Workflow: w, Inputs: value.NewObject("message", message), lineage: lineage})
}

// ChatUpTo lists the runs of a chat with a playbook's draft, given its last. It is empty for uuid.Nil.
func (e *Engine) ChatUpTo(ctx context.Context, tenant access.Tenant, d *catalog.Draft, last uuid.UUID) ([]uuid.UUID, error) {
	return e.chatUpTo(ctx, tenant, d.ID, Test, last)
}

func (e *Engine) chatUpTo(ctx context.Context, tenant access.Tenant, with uuid.UUID, trigger Trigger, last uuid.UUID) ([]uuid.UUID, error) {
	if last == uuid.Nil {
		return nil, nil
	}
	r, err := e.Run(ctx, tenant, last, Detail{Visits: 1})
	if err != nil {
		return nil, err
	}
	if r.workflowID != with || r.Trigger != trigger {
		return nil, problem.New(problem.Invalid, "The run %s is no message of this chat.", last)
	}
	kept, err := e.keptRuns(ctx, tenant, r.Chat)
	return append(kept, last), err
}

// keptRuns leaves out of some runs those that have been deleted for their age, and keeps the order.
func (e *Engine) keptRuns(ctx context.Context, tenant access.Tenant, ids []uuid.UUID) ([]uuid.UUID, error) {
	kept, err := e.Own(ctx, tenant, ids)
	return slices.DeleteFunc(slices.Clone(ids), func(id uuid.UUID) bool { return !slices.Contains(kept, id) }), err
}
