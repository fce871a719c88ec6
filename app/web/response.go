package web

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"net/http"

	"github.com/a-h/templ"

	"millrace/app/core/format"
	"millrace/app/core/problem"
	"millrace/views"
)

// frame takes up the notice that the last action left, unless the answer is only a part of a page.
func (q *request) frame() views.Frame {
	frame := views.Frame{Caller: q.caller, URL: q.r.URL}
	if q.wantsLivePart() || q.fromScript() {
		return frame
	}
	_ = json.Unmarshal(q.Sessions.PopBytes(q.ctx, noticeKey), &frame.Notice) // Mostly there is none.
	if q.Sessions.PopBool(q.ctx, unsentKey) {
		text := "Your session had ended, so nothing was done. Look the form over, and send it again."
		frame.Notice = &views.Notice{Tone: views.Warning, Text: text}
	}
	return frame
}

// render draws the whole page before it sends any, so that a failure leaves no half page.
func (q *request) render(status int, page templ.Component) error {
	var html bytes.Buffer
	viewer := views.Viewer{Caller: q.caller, SentForm: q.r.Method == http.MethodPost}
	if err := page.Render(views.WithViewer(q.r.Context(), viewer), &html); err != nil {
		return err
	}
	if !q.fromScript() {
		q.giveBrowserSecret()
	}
	own := views.Frame{URL: q.r.URL}.With("live", "")
	stamped := stamp{formKey: rand.Text(), tenant: q.tenantToName(), page: own}.apply(html.Bytes())
	q.begin(status)
	_, _ = q.w.Write(stamped) // It fails only if the reader has gone.
	return nil
}

func (q *request) begin(status int) {
	if !q.begun {
		q.w.Header().Set("Content-Type", "text/html; charset=utf-8")
		q.w.WriteHeader(status)
	}
	q.begun = true
}

// redirect goes only to our own pages, whatever a form says.
func (q *request) redirect(to string, notice *views.Notice) error {
	if !isLocal(to) {
		to = "/"
	}
	to = withTenant(to, q.tenantToName())
	if err := q.leaveNotice(notice); err != nil {
		return err
	}
	if q.fromScript() { // It would follow a redirect unseen, and use the notice up.
		q.w.Header().Set("HX-Redirect", to)
		q.w.WriteHeader(http.StatusNoContent)
		return nil
	}
	http.Redirect(q.w, q.r, to, http.StatusSeeOther)
	return nil
}

// leaveNotice keeps a notice, if there is one, for the next page.
func (q *request) leaveNotice(notice *views.Notice) error {
	if notice == nil {
		return nil
	}
	if o := outcomeOf(q.ctx); o != nil {
		o.Notice = notice
	}
	return q.keep(noticeKey, notice)
}

// backTo returns to a page, which says why if the action was refused.
func (q *request) backTo(page string, err error) error {
	switch {
	case err == nil:
		return q.redirect(page, nil)
	case problem.Is(err, problem.Conflict), problem.Is(err, problem.Invalid):
		return q.redirect(page, views.Refusal(q.Explain(err)))
	default:
		return err
	}
}

func (q *request) download(file format.Exported) error {
	q.w.Header().Set("Content-Type", file.ContentType)
	q.w.Header().Set("Content-Disposition", file.Disposition())
	_, _ = q.w.Write(file.Data) // It fails only if the reader has gone.
	return nil
}
