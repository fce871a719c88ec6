package web

import (
	"cmp"
	"crypto/rand"

	"github.com/google/uuid"

	"millrace/app/engine"
	"millrace/app/paging"
	"millrace/app/problem"
	"millrace/app/value"
	"millrace/views"
)

func (q *request) chat() (page views.Chat, err error) {
	if page.Workflow, err = q.workflow(); err != nil {
		return page, err
	}
	page.Key, page.Typed = rand.Text(), map[string]string{}
	if refusal := engine.MayChat(page.Workflow.Workflow); refusal != nil {
		page.Closed = q.Explain(refusal).Message
	}
	last, _ := uuid.Parse(q.query("after"))                                                                                                 // Without one, the chat is new.
	if page.Exchanges, err = q.Engine.Conversation(q.ctx, page.Workflow.Workflow, last); err != nil && !problem.Is(err, problem.NotFound) { // One that was deleted for its age begins again.
		return page, err
	}
	var errs [3]error
	var given *value.Object
	if x := page.Last(); x != nil {
		given = x.Given.Without(page.Definition.Message())
		page.Writing, errs[0] = q.Engine.Writing(q.ctx, q.caller.Tenant, x.Run)
		page.Approvals, errs[1] = q.Engine.Approvals(q.ctx, q.caller.Tenant, &x.ID, paging.Request{Limit: 10})
	}
	for _, in := range page.Definition.Inputs {
		page.Typed[in.Name] = views.InputText(in, given.Get(in.Name))
	}
	if !q.wantsLivePart() {
		page.Others, errs[2] = q.Engine.Conversations(q.ctx, q.caller, page.Workflow.Workflow)
	}
	return page, cmp.Or(errs[:]...)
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
	id, err := q.Engine.Say(q.ctx, q.caller, page.Workflow.Workflow, inputs, after, q.onceKey(inputs))
	if err != nil {
		page.Typed, page.Refusal = typed, q.Explain(err)
		return q.render(int(page.Refusal.Code), page.Page())
	}
	return q.redirect(views.ChatURL(page.Name, id), nil)
}
