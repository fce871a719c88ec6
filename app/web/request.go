package web

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"github.com/a-h/templ"
	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/paging"
	"millrace/app/core/problem"
	"millrace/app/redact"
	"millrace/app/service/account"
	"millrace/app/service/trigger"
	"millrace/views"
)

// The keys of a session.
const (
	personKey   = "person"
	ssoStateKey = "errand"
	noticeKey   = "notice"
	// unsentKey is set from when a form meets an ended session until the first page after the sign-in.
	unsentKey = "unsent"
)

// request is one call of a handler.
type request struct {
	*Services
	w          http.ResponseWriter
	r          *http.Request
	ctx        context.Context
	permission access.Permission
	caller     access.Caller
	// kind is set on the routes that every kind of resource has.
	kind  views.Kind
	begun bool
}

func (q *request) session(ctx context.Context) (s account.Session) {
	_ = json.Unmarshal(q.Sessions.GetBytes(ctx, personKey), &s) // The zero value is nobody's.
	return s
}

func (q *request) keep(key string, v any) error {
	encoded, err := json.Marshal(v)
	q.Sessions.Put(q.ctx, key, encoded)
	return err
}

// authorize identifies the person in a session, and holds them to the route's permission.
//
// A page names its tenant in its addresses and in what its scripts send. So a tab that was left open while another
// switched acts where it says that it does.
func (q *request) authorize(ctx context.Context) (access.Caller, error) {
	session := q.session(ctx)
	named, _ := strconv.ParseInt(cmp.Or(q.r.Header.Get("X-Tenant"), q.query(tenantParameter)), 10, 64) // Absent is 0.
	session.Tenant = cmp.Or(named, session.Tenant)
	caller, err := q.Accounts.BySession(q.ctx, session)
	caller.Address = q.Address(q.r)
	if err != nil {
		return caller, err
	}
	if named != 0 && named != caller.Tenant.ID {
		return caller, errNotMember
	}
	redact.RevealTo(q.ctx, caller)
	return caller, caller.Require(q.permission)
}

// tenantToName is the tenant that addresses must name, or 0 for someone who has no other.
func (q *request) tenantToName() int64 {
	if len(q.caller.Tenants) < 2 {
		return 0
	}
	return q.caller.Tenant.ID
}

// parseForm leaves an upload unread. A stranger gets far less room than a member.
func (q *request) parseForm(stranger bool) error {
	limit := int64(trigger.MaxBody)
	if stranger {
		limit = maxStrangerForm
	}
	q.r.Body = http.MaxBytesReader(q.w, q.r.Body, limit)
	if err := q.r.ParseForm(); err != nil {
		return problem.New(problem.TooLarge, "The form can't be read, or is larger than its limit of %d KiB. Go back and send less.", limit>>10)
	}
	return nil
}

// form returns a field with the newlines that were typed; browsers send each as CR LF.
func (q *request) form(name string) string {
	return strings.ReplaceAll(q.r.PostForm.Get(name), "\r\n", "\n")
}

func (q *request) query(name string) string { return q.r.URL.Query().Get(name) }
func (q *request) param(name string) string { return chi.URLParam(q.r, name) }

// id is uuid.Nil if it is malformed. Nothing has that id, so the answer is a plain 404.
func (q *request) id() uuid.UUID {
	if id, err := uuid.Parse(q.param("id")); err == nil {
		return id
	}
	return uuid.Nil
}

func (q *request) page(limit int) paging.Request {
	return paging.Request{Cursor: q.query("cursor"), Limit: limit}
}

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

func (q *request) fromScript() bool { return q.r.Header.Get("HX-Request") != "" }
