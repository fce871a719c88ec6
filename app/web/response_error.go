package web

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/go-chi/chi/v5"

	"millrace/app/core/problem"
	"millrace/views"
)

var errNotMember = problem.New(problem.Forbidden,
	"You no longer belong to the tenant that this page showed, so nothing was done. Ask one of its admins for an invitation.")

// refuse answers a request whose session has not been loaded.
func (s *Services) refuse(w http.ResponseWriter, r *http.Request, err error) {
	q := &request{Services: s, w: w, r: r}
	q.showRefusal(q.Explain(err))
}

// fail answers with an error. It ignores the errors of answering, since nothing more could be sent.
func (q *request) fail(err error) {
	refusal := q.Explain(err)
	isStream := q.r.Header.Get("Accept") == "text/event-stream"
	switch {
	case refusal.Code == problem.Unauthorized:
		_ = q.askToSignIn()
	case refusal.Code == problem.Forbidden && q.wantsLivePart() && q.r.Method == http.MethodGet:
		// The page is to be loaded again, and then says why.
		q.w.Header().Set("HX-Refresh", "true")
		_ = q.render(http.StatusUnauthorized, views.Message(views.Refusal(refusal)))
	case errors.Is(err, errNotMember) && !q.fromScript() && !isStream:
		_ = q.leadToOwnTenant()
	default:
		q.showRefusal(refusal)
	}
}

func (q *request) showRefusal(refusal *problem.Error) {
	page := views.ErrorPage(http.StatusText(int(refusal.Code)), refusal.Error())
	if q.fromScript() {
		page = views.Message(views.Refusal(refusal))
	}
	_ = q.render(int(refusal.Code), page) // These components can't fail.
}

// askToSignIn leads back to the page afterwards. The page's script keeps what was typed meanwhile.
func (q *request) askToSignIn() error {
	q.noteNothingDone()
	// The editor's requests are no forms. It sends them again by itself after the sign-in.
	isForm := q.r.Method == http.MethodPost && (!q.fromScript() || outcomeOf(q.ctx) != nil)
	if isForm {
		q.Sessions.Put(q.ctx, unsentKey, true)
	}
	if q.fromScript() {
		q.w.Header().Set("HX-Refresh", "true")
		q.w.WriteHeader(http.StatusUnauthorized)
		return nil
	}
	next := q.r.URL.RequestURI()
	if isForm {
		next = q.pageOfForm()
	}
	return q.redirect("/sign-in?next="+url.QueryEscape(next), nil)
}

func (q *request) leadToOwnTenant() error {
	q.noteNothingDone()
	text := "You don't belong to the tenant that this address names, or no longer do. This is " + q.caller.Tenant.Path() + "."
	if q.Sessions.PopBool(q.ctx, unsentKey) || q.r.Method == http.MethodPost {
		text += " Nothing was done."
	}
	return q.redirect("/", &views.Notice{Tone: views.Warning, Text: text})
}

func (q *request) noteNothingDone() {
	if o := outcomeOf(q.ctx); o != nil {
		o.nothingDone = true
	}
}

// pageOfForm is the page that a form was sent from: the one that the browser names, or else the form's own address.
func (q *request) pageOfForm() string {
	candidates := []*url.URL{q.r.URL}
	referer, err := url.Parse(q.r.Referer())
	if err == nil && referer.Path != "" {
		candidates = []*url.URL{referer, q.r.URL}
	}
	for _, u := range candidates {
		if chi.RouteContext(q.ctx).Routes.Match(chi.NewRouteContext(), http.MethodGet, u.Path) {
			return u.RequestURI()
		}
	}
	return "/"
}

func statusOf(refusal *problem.Error) int {
	if refusal == nil {
		return http.StatusOK
	}
	return int(refusal.Code)
}

func isRefusal(err error) bool {
	return problem.Is(err, problem.Invalid) || problem.Is(err, problem.Conflict) || problem.Is(err, problem.TooLarge)
}
