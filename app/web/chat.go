package web

import (
	"crypto/rand"

	"github.com/google/uuid"

	"millrace/app/core/paging"
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/service/chat"
	"millrace/views"
)

// chatLength is how many messages a chat page shows, until it is asked for more.
const chatLength = 100

func (q *request) chat() (page views.Chat, err error) {
	if page.Workflow, err = q.workflow(); err != nil {
		return page, err
	}
	page.Key, page.Typed = rand.Text(), map[string]string{}
	if refusal := chat.Allowed(page.Workflow.Workflow); refusal != nil {
		page.Closed = q.Explain(refusal).Message
	}
	if err := q.readMessages(&page); err != nil {
		return page, err
	}
	var given *value.Object
	if x := page.Last(); x != nil {
		given = x.Given.Without(page.Definition.Message())
	}
	for _, in := range page.Definition.Inputs {
		page.Typed[in.Name] = views.InputText(in, given.Get(in.Name))
	}
	if !q.wantsLivePart() {
		page.Others, err = q.Chats.Conversations(q.ctx, q.caller, page.Workflow.Workflow)
	}
	return page, err
}

// readMessages reads the chat that the address names. Without one, or if it was deleted for its age, the chat is new.
// The live part has only the messages that the workflow remembers, so that a long chat is no slower to follow.
func (q *request) readMessages(page *views.Chat) error {
	limit := max(q.number("messages"), chatLength)
	if q.wantsLivePart() {
		limit = chat.Memory
	}
	last, _ := uuid.Parse(q.query("after"))
	exchanges, more, err := q.Chats.Conversation(q.ctx, page.Workflow.Workflow, last, limit)
	if err != nil && !problem.Is(err, problem.NotFound) {
		return err
	}
	if more {
		page.NextLength = limit + chatLength
	}
	messages := make([]views.ChatMessage, len(exchanges))
	for i, x := range exchanges {
		if messages[i], err = q.chatMessage(x); err != nil {
			return err
		}
	}
	split := max(len(messages)-chat.Memory, 0)
	page.Older, page.Messages = messages[:split], messages[split:]
	return nil
}

func (q *request) chatMessage(x chat.Exchange) (m views.ChatMessage, err error) {
	m.Exchange = x
	if x.Status.Ended() {
		return m, nil
	}
	if m.Writing, err = q.Chats.PartialAnswer(q.ctx, q.caller.Tenant, x.Run); err != nil {
		return m, err
	}
	approvals, err := q.History.Approvals(q.ctx, q.caller.Tenant, &x.ID, paging.Request{Limit: 10})
	m.Approvals = approvals.Items
	return m, err
}

func showChat(q *request) error { return q.showLive(q.chat()) }

func sendMessage(q *request) error {
	page, err := q.chat()
	if err != nil {
		return err
	}
	after := uuid.Nil
	if x := page.Last(); x != nil {
		after = x.ID
	}
	inputs, typed := q.inputs(page.Definition.Inputs)
	id, err := q.Chats.Send(q.ctx, q.caller, page.Workflow.Workflow, chat.Message{Inputs: inputs, After: after, Key: q.onceKey(inputs)})
	if err != nil {
		page.Typed, page.Refusal = typed, q.Explain(err)
		return q.render(int(page.Refusal.Code), page.Page())
	}
	return q.redirect(views.ChatURL(page.Name, id), nil)
}
