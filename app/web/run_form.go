package web

import (
	"crypto/rand"
	"net/http"

	"github.com/google/uuid"

	"millrace/app/core/value"
	"millrace/app/service/history"
	"millrace/views"
)

func (q *request) inEnvironment() (views.Workflow, error) {
	w, err := q.Catalog.InEnvironment(q.ctx, q.caller, q.param("name"), q.query("environment"))
	return views.Workflow{Frame: q.frame(), Workflow: w}, err
}

func showRunForm(q *request) error {
	w, err := q.inEnvironment()
	if err != nil {
		return err
	}
	form := views.RunForm{Workflow: w, Key: rand.Text(), Typed: map[string]string{}}
	var like *value.Object
	if id, err := uuid.Parse(q.query("like")); err == nil {
		earlier, err := q.History.Run(q.ctx, q.caller.Tenant, id, history.WithResult)
		if err != nil {
			return err
		}
		like, _ = earlier.Inputs.Object() // It was written by Encode.
	}
	for _, in := range w.Definition.Inputs {
		form.Typed[in.Name] = views.InputText(in, like.Get(in.Name))
	}
	return q.render(http.StatusOK, form.Page())
}

func startRun(q *request) error {
	w, err := q.inEnvironment()
	if err != nil {
		return err
	}
	inputs, typed := q.inputs(w.Definition.Inputs)
	form := views.RunForm{Workflow: w, Key: q.form("key"), Typed: typed}
	id, err := q.Engine.LaunchByHand(q.ctx, q.caller, w.Workflow, inputs, q.onceKey(inputs))
	if err != nil {
		form.Refusal = q.Explain(err)
		return q.render(int(form.Refusal.Code), form.Page())
	}
	return q.redirect(views.RunURL(id), nil)
}
