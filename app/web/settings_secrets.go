package web

import (
	"net/http"
	"strings"

	"millrace/app/core/problem"
	"millrace/views"
)

func showSecrets(q *request) error { return q.renderSecrets(http.StatusOK, q.query("name"), nil) }

func (q *request) renderSecrets(status int, name string, refusal *problem.Error) error {
	secrets, err := q.Catalog.Secrets(q.ctx, q.caller.Tenant)
	if err != nil {
		return err
	}
	return q.render(status, views.Secrets(q.frame(), secrets, name, q.form("value"), refusal))
}

func saveSecret(q *request) error {
	name := strings.TrimSpace(q.form("name"))
	// Pasting tends to bring a line break along.
	err := q.Catalog.SetSecret(q.ctx, q.caller, name, strings.Trim(q.form("value"), "\n"))
	if problem.Is(err, problem.Invalid) {
		return q.renderSecrets(http.StatusBadRequest, name, q.Explain(err))
	}
	if err != nil {
		return err
	}
	return q.redirect(views.SecretsURL, &views.Notice{Tone: views.Good, Text: "Saved. Use it as {{ secret." + name + " }}."})
}

func deleteSecret(q *request) error {
	if err := q.Catalog.DeleteSecret(q.ctx, q.caller, q.param("name")); err != nil {
		return err
	}
	return q.redirect(views.SecretsURL, &views.Notice{Tone: views.Good, Text: "Deleted " + q.param("name") + "."})
}
