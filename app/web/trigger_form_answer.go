package web

import (
	"net/http"

	"millrace/app/core/problem"
	"millrace/app/download"
	"millrace/app/service/formpage"
	"millrace/views"
)

// showFormAnswer is the page after sending. While a reply is expected, the browser is told to ask again.
func showFormAnswer(q *request, f formpage.Form) error {
	answer, err := q.TriggerForms.Answer(q.ctx, f, q.caller, q.param("receipt"))
	if err != nil {
		return err
	}
	if answer.Soon {
		q.w.Header().Set("Refresh", "2")
	}
	q.w.Header().Set("X-Robots-Tag", "noindex")
	page := views.FormAnswer{Form: f, Answer: answer, Sender: q.caller.Name, Receipt: q.param("receipt")}
	return q.renderForSender(http.StatusOK, f, page.Page())
}

// downloadFormAnswer sends the file that the run has replied with. The address can name no other.
func downloadFormAnswer(q *request, f formpage.Form) error {
	answer, err := q.TriggerForms.Answer(q.ctx, f, q.caller, q.param("receipt"))
	if err != nil {
		return err
	}
	if answer.File.ID == "" {
		return problem.New(problem.NotFound, "The answer to this form is not a file. Go back to read it.")
	}
	content, err := q.Files.Of(f.Tenant.ID).Open(q.ctx, answer.File)
	if err != nil {
		return err
	}
	download.Serve(q.w, q.r, answer.File, content)
	return nil
}
