package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"millrace/app/access"
	"millrace/app/catalog"
	"millrace/app/journal"
	"millrace/app/paging"
	"millrace/app/problem"
	"millrace/app/run"
	"millrace/app/value"
	"millrace/app/workflow"
)

// A chat remembers this many messages, and this many bytes of each and of its answer.
const (
	maxChat     = 20
	maxChatText = 32 << 10
)

// Exchange is one message of a chat, and its run.
type Exchange struct {
	*Run
	Given        *value.Object
	Said, Answer string
}

// Say sends a message to a workflow's chat. It follows that of the run after, unless that is uuid.Nil.
func (e *Engine) Say(ctx context.Context, caller access.Caller, w catalog.Workflow, inputs *value.Object, after uuid.UUID, key string) (uuid.UUID, error) {
	earlier, err := e.Conversation(ctx, w, after)
	if err = cmp.Or(MayChat(w), err); err != nil {
		return uuid.Nil, err
	}
	if message := w.Definition.Message(); message != "" && strings.TrimSpace(value.Text(inputs.Get(message))) == "" {
		return uuid.Nil, problem.New(problem.Invalid, "The message is empty. Write something as the input %q.", message)
	}
	l, history := Launch{Workflow: w, Inputs: inputs, Trigger: Chat, By: &caller, Key: key}, []any{}
	for _, x := range earlier[max(len(earlier)-maxChat+1, 0):] {
		if l.lineage.Chat = append(l.lineage.Chat, x.ID); x.Status == run.Completed {
			history = append(history, value.NewObject("role", "user", "content", value.Shorten(x.Said, maxChatText)),
				value.NewObject("role", "assistant", "content", value.Shorten(x.Answer, maxChatText)))
		}
	}
	l.Payload = value.NewObject("history", history, "user", caller.Name)
	return e.Launch(ctx, l)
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

// Conversation reads a chat up to the message of the run last, oldest first. It is empty for uuid.Nil.
func (e *Engine) Conversation(ctx context.Context, w catalog.Workflow, last uuid.UUID) ([]Exchange, error) {
	ids, err := e.chatUpTo(ctx, w.Tenant, w.ID, Chat, last)
	all := make([]Exchange, len(ids))
	for i := 0; i < len(ids) && err == nil; i++ {
		all[i], err = e.exchange(ctx, w.Tenant, ids[i])
	}
	return all, err
}

func (e *Engine) exchange(ctx context.Context, tenant access.Tenant, id uuid.UUID) (x Exchange, err error) {
	if x.Run, err = e.Run(ctx, tenant, id, Detail{Ends: true, Visits: 10}); err != nil {
		return x, err
	}
	x.Given, _ = x.Inputs.Object() // These were written by Encode.
	result, _ := x.Result.Value()
	text, _ := value.Child(result, "text") // An agent step's output has its answer there.
	x.Said, x.Answer = cmp.Or(x.Given.Text(x.Definition.Message()), string(x.Inputs)), value.Text(cmp.Or(text, result))
	return x, nil
}

// Conversations lists the last message of each of the caller's latest chats with a workflow.
func (e *Engine) Conversations(ctx context.Context, caller access.Caller, w catalog.Workflow) (last []Exchange, _ error) {
	const searched, listed = 200, 10
	recent, err := e.Runs(ctx, w.Tenant, Filter{WorkflowID: &w.ID, Trigger: Chat, StartedBy: caller.Name}, paging.Request{Limit: searched})
	var followed []uuid.UUID
	for _, r := range recent.Items {
		if !slices.Contains(followed, r.ID) && len(last) < listed && err == nil {
			var x Exchange
			x, err = e.exchange(ctx, w.Tenant, r.ID)
			last = append(last, x)
		}
		followed = slices.Concat(followed, r.Chat, r.Earlier)
	}
	return last, err
}

// Writing is as much of its reply as a model has written in a run. One that is to be JSON is no answer to show.
func (e *Engine) Writing(ctx context.Context, tenant access.Tenant, r *Run) (string, error) {
	for _, v := range slices.Backward(r.Visits) {
		if s := r.Definition.Step(v.Step); v.Status == run.Running && s.Type.Pace == workflow.Turn && s.Schema == nil {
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
	lineage := Lineage{Test: &Trial{Playbook: playbook}, Chat: earlier[max(len(earlier)-maxChat+1, 0):]}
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
	kept, err := e.Own(ctx, tenant, r.Chat) // The oldest may have been deleted.
	return append(slices.DeleteFunc(slices.Clone(r.Chat), func(id uuid.UUID) bool { return !slices.Contains(kept, id) }), last), err
}
