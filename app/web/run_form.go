package web

import (
	"crypto/rand"
	"net/http"

	"millrace/app/value"
	"millrace/views"
)

func showRunForm(q *request) error {
	w, err := q.workflow()
	if err != nil {
		return err
	}
	form := views.RunForm{Workflow: w, Key: rand.Text(), Typed: map[string]string{}}
	for _, in := range w.Definition.Inputs {
		form.Typed[in.Name] = views.DefaultText(in)
	}
	return q.render(http.StatusOK, form.Page())
}

func startRun(q *request) error {
	w, err := q.workflow()
	if err != nil {
		return err
	}
	form, inputs := views.RunForm{Workflow: w, Key: q.form("key"), Typed: map[string]string{}}, value.NewObject()
	for _, in := range w.Definition.Inputs {
		text := q.form(views.InputPrefix + in.Name)
		if form.Typed[in.Name] = text; text == "" {
			continue
		}
		inputs.Set(in.Name, text)
		if parsed, err := value.Parse([]byte(text)); err == nil && in.Type == "any" {
			inputs.Set(in.Name, parsed)
		}
	}
	// A double click is one run. Going back and changing an input is another.
	key := ""
	if form.Key != "" {
		key = form.Key + string(value.Encode(inputs))
	}
	id, err := q.Engine.LaunchByHand(q.ctx, q.caller, w.Workflow, inputs, key)
	if err != nil {
		form.Refusal = q.Explain(err)
		return q.render(int(form.Refusal.Code), form.Page())
	}
	return q.redirect(views.RunURL(id), nil)
}
