package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/a-h/templ"
	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"

	"millrace/app/access"
	"millrace/app/account"
	"millrace/app/paging"
	"millrace/app/problem"
	"millrace/app/trigger"
	"millrace/views"
)

// The keys of a session.
const (
	personKey = "person"
	errandKey = "errand"
	noticeKey = "notice"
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
// A page names its tenant in what it sends. So a tab that was left open while another
// switched acts where it says that it does, and its next form switches back.
func (q *request) authorize(ctx context.Context) (access.Caller, error) {
	session := q.session(ctx)
	named, _ := strconv.ParseInt(cmp.Or(q.r.Header.Get("X-Tenant"), q.query("tenant")), 10, 64) // Absent is 0.
	switches := named != 0 && named != session.Tenant
	session.Tenant = cmp.Or(named, session.Tenant)
	caller, err := q.Accounts.BySession(q.ctx, session)
	switch caller.Address = q.Address(q.r); {
	case err != nil:
		return caller, err
	case named != 0 && named != caller.Tenant.ID:
		return caller, problem.New(problem.Unauthorized, "You no longer belong to the tenant that this page showed.")
	case switches && q.r.Method == http.MethodPost:
		err = q.keep(personKey, session)
	}
	return caller, cmp.Or(err, caller.Require(q.permission))
}

// parseForm leaves an upload unread. A stranger gets far less room than a member.
func (q *request) parseForm(stranger bool) error {
	limit := int64(trigger.MaxBody)
	if stranger {
		limit = 16 << 10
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
	if !q.wantsLivePart() {
		_ = json.Unmarshal(q.Sessions.PopBytes(q.ctx, noticeKey), &frame.Notice) // Mostly there is none.
	}
	return frame
}

// render draws the whole page before it sends any, so that a failure leaves no half page.
func (q *request) render(status int, page templ.Component) error {
	var html bytes.Buffer
	if err := page.Render(q.r.Context(), &html); err != nil {
		return err
	}
	q.begin(status)
	_, _ = html.WriteTo(q.w) // It fails only if the reader has gone.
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
	if u, err := url.Parse(to); err != nil || u.Host != "" || !strings.HasPrefix(to, "/") || strings.HasPrefix(to, "//") || strings.Contains(to, `\`) {
		to = "/"
	}
	if notice != nil {
		if err := q.keep(noticeKey, notice); err != nil {
			return err
		}
	}
	if q.fromScript() { // It would follow a redirect unseen, and use the notice up.
		q.w.Header().Set("HX-Redirect", to)
		q.w.WriteHeader(http.StatusNoContent)
		return nil
	}
	http.Redirect(q.w, q.r, to, http.StatusSeeOther)
	return nil
}

func (q *request) fromScript() bool { return q.r.Header.Get("HX-Request") != "" }

func (q *request) fail(err error) {
	refusal := q.Explain(err)
	fragment := q.fromScript()
	switch {
	case refusal.Code == problem.Unauthorized && fragment, refusal.Code == problem.Forbidden && q.wantsLivePart():
		q.w.Header().Set("HX-Refresh", "true")
		q.w.WriteHeader(http.StatusUnauthorized)
	case refusal.Code == problem.Unauthorized && q.r.Method == http.MethodGet:
		_ = q.redirect("/sign-in?next="+url.QueryEscape(q.r.URL.RequestURI()), nil)
	case refusal.Code == problem.Unauthorized:
		_ = q.redirect("/sign-in", nil)
	case fragment:
		_ = q.render(int(refusal.Code), views.Message(views.Refusal(refusal)))
	default:
		_ = q.render(int(refusal.Code), views.ErrorPage(http.StatusText(int(refusal.Code)), refusal.Error()))
	}
}
