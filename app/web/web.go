// Package web serves the pages. A handler parses, calls a service and renders;
// every route declares who may use it, and GET never changes anything.
package web

import (
	"net/http"

	"github.com/alexedwards/scs/v2"
	"github.com/go-chi/chi/v5"

	"millrace/app/access"
	"millrace/app/account"
	"millrace/app/catalog"
	"millrace/app/engine"
	"millrace/app/live"
	"millrace/app/problem"
	"millrace/app/resource"
	"millrace/app/trigger"
	"millrace/static"
	"millrace/views"
)

// Run data and model output are shown on these pages, so nothing inline may run and nothing may load from elsewhere.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Services is what the pages are a face for.
type Services struct {
	Accounts *account.Accounts
	Catalog  *catalog.Catalog
	Engine   *engine.Engine
	Triggers *trigger.Triggers
	Hub      *live.Hub
	Sessions *scs.SessionManager
	// Explain turns any error into one that is safe to show.
	Explain func(error) *problem.Error
}

// Route is an address that is served. One that is neither open nor names a permission is refused to everybody.
type Route struct {
	Method, Pattern string
	Permission      access.Permission
	Open            bool
	handle          func(*request) error
	kind            views.Kind
}

// Routes lists every page and form.
var Routes = append(catalogRoutes(), []Route{
	{Method: http.MethodGet, Pattern: "/setup", Open: true, handle: showSetup},
	{Method: http.MethodPost, Pattern: "/setup", Open: true, handle: saveSetup},
	{Method: http.MethodGet, Pattern: "/sign-in", Open: true, handle: showSignIn},
	{Method: http.MethodPost, Pattern: "/sign-in", Open: true, handle: signIn},
	{Method: http.MethodPost, Pattern: "/sign-out", Open: true, handle: signOut},

	{Method: http.MethodGet, Pattern: "/", Permission: access.Read, handle: showHome},
	{Method: http.MethodGet, Pattern: "/signals", Permission: access.Read, handle: streamSignals},
	{Method: http.MethodPost, Pattern: "/example", Permission: access.Write, handle: runExample},
	{Method: http.MethodPost, Pattern: "/approvals/{id}", Permission: access.Trigger, handle: decideApproval},

	{Method: http.MethodGet, Pattern: "/workflows/{name}/export", Permission: access.Read, handle: exportWorkflow},
	{Method: http.MethodGet, Pattern: "/workflows/{name}", Permission: access.Read, handle: showWorkflow},
	{Method: http.MethodGet, Pattern: "/workflows/{name}/runs", Permission: access.Read, handle: listExecutions},
	{Method: http.MethodGet, Pattern: "/workflows/{name}/run", Permission: access.Trigger, handle: showRunForm},
	{Method: http.MethodPost, Pattern: "/workflows/{name}/run", Permission: access.Trigger, handle: startRun},
	{Method: http.MethodGet, Pattern: "/workflows/{name}/webhook", Permission: access.Read, handle: showWebhook},
	{Method: http.MethodPost, Pattern: "/workflows/{name}/webhook", Permission: access.Write, handle: rotateSecret},
	{Method: http.MethodGet, Pattern: "/workflows/{name}/graph", Permission: access.Read, handle: showGraph},
	{Method: http.MethodGet, Pattern: "/workflows/{name}/schedules", Permission: access.Read, handle: showSchedule},
	{Method: http.MethodPost, Pattern: "/workflows/{name}/schedules", Permission: access.Trigger, handle: pauseSchedule},
	{Method: http.MethodPost, Pattern: "/workflows/{name}/schedules/run", Permission: access.Trigger, handle: runSchedule},
	{Method: http.MethodPost, Pattern: "/workflows/{name}/poll", Permission: access.Trigger, handle: pollNow},
	{Method: http.MethodGet, Pattern: "/workflows/{name}/versions/{version}", Permission: access.Read, handle: showVersion},
	{Method: http.MethodPost, Pattern: "/workflows/{name}/versions/{version}", Permission: access.Write, handle: rollBack},
	{Method: http.MethodPost, Pattern: "/workflows/{name}/state", Permission: access.Write, handle: setState},
	{Method: http.MethodPost, Pattern: "/workflows/{name}/duplicate", Permission: access.Write, handle: duplicateWorkflow},

	{Method: http.MethodGet, Pattern: "/runs", Permission: access.Read, handle: listRuns},
	{Method: http.MethodGet, Pattern: "/runs/{id}", Permission: access.Read, handle: showRun},
	{Method: http.MethodGet, Pattern: "/runs/{id}/steps/{visit}", Permission: access.Read, handle: showWork},
	{Method: http.MethodGet, Pattern: "/runs/{id}/steps/{visit}/parts", Permission: access.Read, handle: listParts},
	{Method: http.MethodGet, Pattern: "/runs/{id}/steps/{visit}/transcript", Permission: access.Read, handle: showTranscript},
	{Method: http.MethodGet, Pattern: "/runs/{id}/steps/{visit}/transcript/{number}", Permission: access.Read, handle: showEntry},
	{Method: http.MethodPost, Pattern: "/runs/{id}/retry", Permission: access.Trigger, handle: retryRun},
	{Method: http.MethodPost, Pattern: "/runs/{id}/cancel", Permission: access.Trigger, handle: cancelRun},

	{Method: http.MethodGet, Pattern: "/settings/secrets", Permission: access.Administer, handle: showSecrets},
	{Method: http.MethodPost, Pattern: "/settings/secrets", Permission: access.Administer, handle: saveSecret},
	{Method: http.MethodPost, Pattern: "/settings/secrets/{name}/delete", Permission: access.Administer, handle: deleteSecret},
}...)

// catalogRoutes gives each kind of resource its list and its editor.
func catalogRoutes() (routes []Route) {
	for _, kind := range views.Kinds {
		write, open := catalog.ToChange(kind.Name), access.Read
		add := func(method, pattern string, permission access.Permission, handle func(*request) error) {
			routes = append(routes, Route{Method: method, Pattern: pattern, Permission: permission, handle: handle, kind: kind})
		}
		if kind.Name == resource.KindWorkflow {
			open = write // It has other pages for those who only read.
		} else {
			add(http.MethodPost, kind.URL("{name}")+"/delete", write, deleteResource)
		}
		add(http.MethodGet, kind.Path, access.Read, listResources)
		add(http.MethodPost, kind.Path, write, uploadFiles)
		add(http.MethodGet, kind.NewURL(), write, showEditor)
		add(http.MethodPost, kind.NewURL(), write, edit)
		add(http.MethodGet, kind.EditURL("{name}"), open, showEditor)
		add(http.MethodPost, kind.EditURL("{name}"), write, edit)
	}
	return routes
}

// New returns the handler for the pages and their static files.
func New(s Services) http.Handler {
	refuse := func(err error) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) { (&request{Services: &s, w: w, r: r}).fail(err) }
	}
	s.Sessions.ErrorFunc = func(w http.ResponseWriter, r *http.Request, err error) { refuse(err)(w, r) }
	sameOrigin := http.NewCrossOriginProtection()
	sameOrigin.SetDenyHandler(refuse(problem.New(problem.Forbidden, "This form was sent from another site. Open Millrace itself and try again.")))

	router := chi.NewRouter()
	router.Use(withHeaders, sameOrigin.Handler)
	router.Get("/static/*", static.Serve)
	for _, route := range Routes {
		router.With(s.Sessions.LoadAndSave).Method(route.Method, route.Pattern, s.serve(route))
	}
	notFound := refuse(problem.New(problem.NotFound, "There is no page at this address. Check it, or start from the home page."))
	router.NotFound(notFound)
	router.MethodNotAllowed(notFound)
	return router
}

func withHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

func (s *Services) serve(route Route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		q := &request{Services: s, w: w, r: r, ctx: r.Context(), permission: route.Permission, kind: route.kind}
		var err error
		if !route.Open {
			err = q.authorize(q.ctx)
		}
		if err == nil && r.Method == http.MethodPost {
			err = q.parseForm(route.Open)
		}
		if err == nil {
			err = route.handle(q)
		}
		if err != nil {
			q.fail(err)
		}
	}
}
