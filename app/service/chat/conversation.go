package chat

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/paging"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/service/catalog"
	"millrace/app/service/history"
)

const (
	// Conversations lists so many chats, which it looks for among so many of the latest messages.
	listedChats      = 10
	searchedMessages = 200
)

// Exchange is one message of a chat, and its run. If that has been retried, it is the latest retry.
type Exchange struct {
	*history.Run
	// Given has all of the message's inputs, and Said its text.
	Given *value.Object
	Said  string
	// Answer is empty if the run has not completed, or has no text to show.
	Answer string
}

// runIDs lists the runs that have worked on the message, oldest first.
func (x Exchange) runIDs() []uuid.UUID {
	ids := append([]uuid.UUID{x.ID}, x.Earlier...)
	slices.Reverse(ids)
	return ids
}

// Conversation reads up to limit messages of a chat, oldest first, ending with that of the run last.
// It is empty for uuid.Nil. more is set if there are older messages.
func (c *Chats) Conversation(
	ctx context.Context, w catalog.Workflow, last uuid.UUID, limit int,
) (exchanges []Exchange, more bool, err error) {
	unread, err := c.history.ChatRuns(ctx, w.Tenant, w.ID, run.TriggerChat, last)
	if err != nil {
		return nil, false, err
	}
	for len(unread) > 0 && len(exchanges) < limit {
		x, err := c.exchange(ctx, w.Tenant, unread[len(unread)-1])
		if err != nil {
			return nil, false, err
		}
		exchanges = append(exchanges, x)
		unread = slices.DeleteFunc(unread, func(id uuid.UUID) bool { return id == x.ID || slices.Contains(x.Earlier, id) })
		if len(unread) > 0 {
			continue
		}
		// A run lists only the messages that it remembers. The oldest of those lists the ones before it.
		unread, err = c.history.Existing(ctx, w.Tenant, x.Chat)
		if err != nil {
			return nil, false, err
		}
	}
	slices.Reverse(exchanges)
	return exchanges, len(unread) > 0, nil
}

// Conversations returns the last message of each of the caller's latest chats with a workflow.
func (c *Chats) Conversations(ctx context.Context, caller access.Caller, w catalog.Workflow) ([]Exchange, error) {
	filter := history.Filter{WorkflowID: &w.ID, Trigger: run.TriggerChat, StartedBy: caller.Name}
	recent, err := c.history.Runs(ctx, w.Tenant, filter, paging.Request{Limit: searchedMessages})
	if err != nil {
		return nil, err
	}
	var exchanges []Exchange
	ids := lastMessages(recent.Items)
	for _, id := range ids[:min(len(ids), listedChats)] {
		x, err := c.exchange(ctx, w.Tenant, id)
		if err != nil {
			return nil, err
		}
		exchanges = append(exchanges, x)
	}
	return exchanges, nil
}

// lastMessages returns those of some runs that no other follows or retries.
func lastMessages(runs []history.Summary) []uuid.UUID {
	followed := map[uuid.UUID]bool{}
	retried := map[uuid.UUID]bool{}
	for _, r := range runs {
		for _, id := range r.Chat {
			followed[id] = true
		}
		retried[r.RetryOf()] = true
	}
	var last []uuid.UUID
	for _, r := range runs {
		// A retry is the same message as the first run that it goes back to.
		if !followed[r.OriginID(r.ID)] && !followed[r.ID] && !retried[r.ID] {
			last = append(last, r.ID)
		}
	}
	return last
}

func (c *Chats) exchange(ctx context.Context, tenant access.Tenant, id uuid.UUID) (Exchange, error) {
	r, err := c.history.Run(ctx, tenant, id, history.Detail{InputsAndResult: true, Visits: 10})
	if err != nil {
		return Exchange{}, err
	}
	if r.CanRetry() {
		retry, err := c.history.RetriedAs(ctx, tenant, r.Summary)
		if err != nil {
			return Exchange{}, err
		}
		if retry != uuid.Nil {
			return c.exchange(ctx, tenant, retry)
		}
	}
	given, _ := r.Inputs.Object() // It was written by Encode.
	said := cmp.Or(given.Text(r.Definition.ChatInput()), string(r.Inputs))
	return Exchange{Run: r, Given: given, Said: said, Answer: answerOf(r.Result)}, nil
}

// answerOf returns the member text of a result, where an agent step's output has its answer, or else the whole result.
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
