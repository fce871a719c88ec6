package web

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/go-chi/chi/v5"

	"millrace/app/core/problem"
	"millrace/views"
)

// isRefusal reports whether an error is one that the user can correct, so that it belongs beside their form.
func isRefusal(err error) bool {
	return problem.Is(err, problem.Invalid) || problem.Is(err, problem.Conflict) || problem.Is(err, problem.TooLarge)
}

// statusOf returns the HTTP status of a refusal, or 200 for nil.
func statusOf(refusal *problem.Error) int {
	if refusal == nil {
		return http.StatusOK
	}
	return int(refusal.Code)
}

// refuse answers with an error where no session has been loaded.
func (s *Services) refuse(w http.ResponseWriter, r *http.Request, err error) {
	q := &request{Services: s, w: w, r: r}
	q.renderError(q.Explain(err))
}

// fail answers with the error that a handler returned. It ignores the errors of answering, since nothing more could
// be sent.
func (q *request) fail(err error) {
	refusal := q.Explain(err)
	isStream := q.r.Header.Get("Accept") == "text/event-stream"
	switch {
	case refusal.Code == problem.Unauthorized:
		_ = q.redirectToSignIn()
	case refusal.Code == problem.Forbidden && q.wantsLivePart() && q.r.Method == http.MethodGet:
		// The reader has lost access to an open page. It reloads, and then says why.
		q.w.Header().Set("HX-Refresh", "true")
		_ = q.render(http.StatusUnauthorized, views.Message(views.Refusal(refusal)))
	case errors.Is(err, errNotMember) && !q.fromScript() && !isStream:
		_ = q.redirectToOwnTenant()
	default:
		q.renderError(refusal)
	}
}

// renderError answers a script with a notice, and the browser itself with an error page.
func (q *request) renderError(refusal *problem.Error) {
	status := statusOf(refusal)
	component := views.ErrorPage(http.StatusText(status), refusal.Error())
	if q.fromScript() {
		component = views.Message(views.Refusal(refusal))
	}
	_ = q.render(status, component) // These components can't fail.
}

// redirectToSignIn asks for a sign-in that leads back to the page. The page's script keeps what was typed meanwhile.
func (q *request) redirectToSignIn() error {
	q.markNothingDone()
	// The editor's requests don't count as forms, because it sends them again by itself after the sign-in.
	isForm := q.r.Method == http.MethodPost && (!q.fromScript() || outcomeOf(q.ctx) != nil)
	if isForm {
		q.Sessions.Put(q.ctx, unsentFormKey, true)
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

// redirectToOwnTenant answers an address that names a tenant to which the caller doesn't belong.
func (q *request) redirectToOwnTenant() error {
	q.markNothingDone()
	text := "You don't belong to the tenant that this address names, or no longer do. This is " + q.caller.Tenant.Path() + "."
	hadUnsentForm := q.Sessions.PopBool(q.ctx, unsentFormKey)
	if hadUnsentForm || q.r.Method == http.MethodPost {
		text += " Nothing was done."
	}
	return q.redirect("/", &views.Notice{Tone: views.Warning, Text: text})
}

// pageOfForm returns the page that a form was sent from: the referer, or else the form's own address. If neither can
// be opened, it returns the home page.
func (q *request) pageOfForm() string {
	referer, err := url.Parse(q.r.Referer())
	if err == nil && referer.Path != "" && q.hasPageAt(referer.Path) {
		return referer.RequestURI()
	}
	if q.hasPageAt(q.r.URL.Path) {
		return q.r.URL.RequestURI()
	}
	return "/"
}

func (q *request) hasPageAt(path string) bool {
	return chi.RouteContext(q.ctx).Routes.Match(chi.NewRouteContext(), http.MethodGet, path)
}
