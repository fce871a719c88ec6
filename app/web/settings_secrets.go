package web

import (
	"strings"

	"millrace/app/core/problem"
	"millrace/views"
)

func showSecrets(q *request) error { return q.renderSecrets(q.query("name"), nil) }

func saveSecret(q *request) error {
	name := strings.TrimSpace(q.form("name"))
	text := strings.Trim(q.form("value"), "\n") // Pasting often brings a line break along.
	err := q.Catalog.SetSecret(q.ctx, q.caller, name, text)
	if problem.Is(err, problem.Invalid) {
		return q.renderSecrets(name, q.Explain(err))
	}
	if err != nil {
		return err
	}
	return q.redirect(views.SecretsURL, successNotice("Saved. Use it as {{ secret."+name+" }}."))
}

func deleteSecret(q *request) error {
	name := q.param("name")
	if err := q.Catalog.DeleteSecret(q.ctx, q.caller, name); err != nil {
		return err
	}
	return q.redirect(views.SecretsURL, successNotice("Deleted "+name+"."))
}

// renderSecrets lists the secrets, with name filled into the form.
func (q *request) renderSecrets(name string, refusal *problem.Error) error {
	secrets, err := q.Catalog.Secrets(q.ctx, q.caller.Tenant)
	if err != nil {
		return err
	}
	return q.render(statusOf(refusal), views.Secrets(q.frame(), secrets, name, q.form("value"), refusal))
}
