package web

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net/http"

	"github.com/a-h/templ"

	"millrace/app/core/format"
	"millrace/app/core/problem"
	"millrace/views"
)

// frame returns the frame for a page. A whole page also takes the notice that the last action left, so call it once.
func (q *request) frame() views.Frame {
	frame := q.fragmentFrame()
	if !q.wantsLivePart() && !q.fromScript() {
		frame.Notice = q.takeNotice()
	}
	return frame
}

// fragmentFrame returns the frame for a part of a page, which leaves any notice in the session.
func (q *request) fragmentFrame() views.Frame {
	return views.Frame{Caller: q.caller, URL: q.r.URL}
}

// render answers with a component. It renders all of it before sending any, so that a failure leaves no half page.
func (q *request) render(status int, component templ.Component) error {
	var page bytes.Buffer
	viewer := views.Viewer{Caller: q.caller, SentForm: q.r.Method == http.MethodPost, StoredFiles: q.files().Stored}
	if err := component.Render(views.WithViewer(q.r.Context(), viewer), &page); err != nil {
		return fmt.Errorf("render a page: %w", err)
	}
	if !q.fromScript() {
		q.ensureBrowserSecret()
	}
	s := stamp{formKey: rand.Text(), tenant: q.tenantForLinks(), pageURL: q.fragmentFrame().PageURL()}
	stamped := s.apply(page.Bytes())
	q.writeHTMLHeader(status)
	_, _ = q.w.Write(stamped) // It fails only if the client has gone.
	return nil
}

// writeHTMLHeader sends the status and the content type, unless they have been sent already.
func (q *request) writeHTMLHeader(status int) {
	if q.headerWritten {
		return
	}
	q.headerWritten = true
	q.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	q.w.WriteHeader(status)
}

// redirect leads to a page, which shows the notice if that isn't nil. The address may come from a form, so one that
// leaves this server is replaced by the home page.
func (q *request) redirect(to string, notice *views.Notice) error {
	if !isLocal(to) {
		to = "/"
	}
	to = withTenant(to, q.tenantForLinks())
	if err := q.leaveNotice(notice); err != nil {
		return err
	}
	if q.fromScript() { // A script would follow an ordinary redirect in the background, and use the notice up.
		q.w.Header().Set("HX-Redirect", to)
		q.w.WriteHeader(http.StatusNoContent)
		return nil
	}
	http.Redirect(q.w, q.r, to, http.StatusSeeOther)
	return nil
}

// redirectRefusal leads to a page that says why an action was invalid or in conflict. It returns any other error as it is.
func (q *request) redirectRefusal(to string, err error) error {
	if !problem.Is(err, problem.Conflict) && !problem.Is(err, problem.Invalid) {
		return err
	}
	return q.redirect(to, views.Refusal(q.Explain(err)))
}

// download answers with a file for the browser to save.
func (q *request) download(file format.Exported) error {
	q.w.Header().Set("Content-Type", file.ContentType)
	q.w.Header().Set("Content-Disposition", file.Disposition())
	_, _ = q.w.Write(file.Data) // It fails only if the client has gone.
	return nil
}
