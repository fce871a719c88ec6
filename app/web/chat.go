package web

import (
	"crypto/rand"

	"millrace/app/core/paging"
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/service/chat"
	"millrace/views"
)

const (
	// chatPageSize is how many messages a chat page shows at first, and how many each "Show earlier messages" adds.
	chatPageSize = 100
	// approvalsPerMessage bounds the open approvals that are shown under one message.
	approvalsPerMessage = 10
)

func showChat(q *request) error {
	page, err := q.chatPage()
	if err != nil {
		return err
	}
	return q.renderLive(page)
}

func sendChatMessage(q *request) error {
	page, err := q.chatPage()
	if err != nil {
		return err
	}
	inputs, typed := q.inputs(page.Definition.Inputs)
	message := chat.Message{Inputs: inputs, Key: q.idempotencyKey(inputs)}
	if last := page.Last(); last != nil {
		message.After = last.ID
	}
	id, err := q.Chats.Send(q.ctx, q.caller, page.Workflow.Workflow, message)
	if err != nil {
		page.Typed = typed
		page.Refusal = q.Explain(err)
		return q.render(statusOf(page.Refusal), page.Page())
	}
	return q.redirect(views.ChatURL(page.Name, id), nil)
}

// chatPage reads the chat that the address names. Its form starts with the other inputs of the last message.
func (q *request) chatPage() (views.Chat, error) {
	w, err := q.workflowPage()
	if err != nil {
		return views.Chat{}, err
	}
	page := views.Chat{Workflow: w, Key: rand.Text()}
	if err := chat.Allowed(w.Workflow); err != nil {
		page.WhyClosed = q.Explain(err).Message
	}
	if err := q.loadChatMessages(&page); err != nil {
		return views.Chat{}, err
	}
	var lastInputs *value.Object
	if last := page.Last(); last != nil {
		lastInputs = last.Given.Without(w.Definition.ChatInput())
	}
	page.Typed = inputTexts(w.Definition.Inputs, lastInputs)

	if q.wantsLivePart() {
		return page, nil
	}
	page.Conversations, err = q.Chats.Conversations(q.ctx, q.caller, w.Workflow)
	if err != nil {
		return views.Chat{}, err
	}
	return page, nil
}

// loadChatMessages reads the chat that ends with the run in the "after" parameter. Without that run, the chat is new.
// The live part has only the messages that the workflow remembers, so that a long chat is no slower to follow.
func (q *request) loadChatMessages(page *views.Chat) error {
	limit := max(q.queryInt("messages"), chatPageSize)
	if q.wantsLivePart() {
		limit = chat.Memory
	}
	exchanges, hasMore, err := q.Chats.Conversation(q.ctx, page.Workflow.Workflow, q.queryID("after"), limit)
	if problem.Is(err, problem.NotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	if hasMore {
		page.NextLength = limit + chatPageSize
	}
	messages := make([]views.ChatMessage, len(exchanges))
	for i, exchange := range exchanges {
		messages[i], err = q.chatMessage(exchange)
		if err != nil {
			return err
		}
	}
	forgotten := max(len(messages)-chat.Memory, 0)
	page.Older = messages[:forgotten]
	page.Messages = messages[forgotten:]
	return nil
}

// chatMessage adds the partial answer and the open approvals to a message whose run has not ended.
func (q *request) chatMessage(exchange chat.Exchange) (views.ChatMessage, error) {
	if exchange.Status.Ended() {
		return views.ChatMessage{Exchange: exchange}, nil
	}
	partial, err := q.Chats.PartialAnswer(q.ctx, q.caller.Tenant, exchange.Run)
	if err != nil {
		return views.ChatMessage{}, err
	}
	approvals, err := q.History.Approvals(q.ctx, q.caller.Tenant, &exchange.ID, paging.Request{Limit: approvalsPerMessage})
	if err != nil {
		return views.ChatMessage{}, err
	}
	return views.ChatMessage{Exchange: exchange, PartialAnswer: partial, Approvals: approvals.Items}, nil
}
