// Package web serves the pages. A handler parses, calls a service and renders;
// every route declares who may use it, and GET never changes anything.
package web

import (
	"context"
	"net/http"

	"millrace/app/adapter/agent"
	"millrace/app/service/chat"
	"millrace/app/service/generator"
	"millrace/app/service/history"
	"millrace/app/service/testrun"

	"github.com/alexedwards/scs/v2"
	"github.com/go-chi/chi/v5"

	"millrace/app/core/problem"
	"millrace/app/service/account"
	"millrace/app/service/audit"
	"millrace/app/service/catalog"
	"millrace/app/service/engine"
	"millrace/app/service/evaluation"
	"millrace/app/service/gallery"
	"millrace/app/service/live"
	"millrace/app/service/once"
	"millrace/app/service/trigger"
	"millrace/static"
)

// Run data and model output are shown on these pages, so nothing inline may run and nothing may load from elsewhere.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Services is what the pages are a face for.
type Services struct {
	Accounts    *account.Accounts
	Catalog     *catalog.Catalog
	Engine      *engine.Engine
	History     *history.History
	Chats       *chat.Chats
	Tests       *testrun.Tests
	Agents      agent.Standalone
	Generator   generator.Generator
	Triggers    *trigger.Triggers
	Evaluations *evaluation.Evaluations
	Gallery     *gallery.Gallery
	Audit       *audit.Log
	Hub         *live.Hub
	Sessions    *scs.SessionManager
	Forms       *once.Store
	// URL is the public address, and Address says where a request came from.
	URL     string
	Address func(*http.Request) string
	// Stopping is closed when the server begins to stop.
	Stopping <-chan struct{}
	// WhileDatabaseAnswers returns a context that also ends when the database has fallen silent.
	WhileDatabaseAnswers func(context.Context) (context.Context, context.CancelFunc)
	// Explain turns any error into one that is safe to show.
	Explain func(error) *problem.Error
}

// New returns the handler for the pages and their static files.
func New(s Services) chi.Router {
	refuse := func(err error) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) { s.refuse(w, r, err) }
	}
	s.Sessions.ErrorFunc = s.refuse
	sameOrigin := http.NewCrossOriginProtection()
	_ = sameOrigin.AddTrustedOrigin(s.URL) // It has been checked. A proxy may send another Host.
	sameOrigin.SetDenyHandler(refuse(problem.New(problem.Forbidden, "This form was sent from another site. Open Millrace itself and try again.")))

	router := chi.NewRouter()
	router.Use(withHeaders, sameOrigin.Handler)
	router.Get("/static/*", static.Serve)
	for _, route := range routes {
		handler := s.withRequest(route, route.serve)
		if route.method == http.MethodPost {
			handler = s.actOnce(route, handler)
		}
		router.Method(route.method, route.pattern, handler)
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

// withRequest loads the session, calls handle, and answers with its error if it has one.
func (s *Services) withRequest(route route, handle func(*request) error) http.Handler {
	return s.Sessions.LoadAndSave(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		q := &request{Services: s, w: w, r: r, ctx: r.Context(), permission: route.permission, kind: route.kind}
		q.caller.Address = s.Address(r)
		if err := handle(q); err != nil {
			q.fail(err)
		}
	}))
}

// serve authorizes a request and reads its form before it calls the route's handler.
func (r route) serve(q *request) (err error) {
	if r.permission != anyone {
		q.caller, err = q.authorize(q.ctx)
		if err != nil {
			return err
		}
	}
	if o := outcomeOf(q.ctx); o != nil {
		o.User = q.caller.User
	}
	if r.method == http.MethodPost {
		if err := q.parseForm(r.permission == anyone); err != nil {
			return err
		}
	}
	return r.handle(q)
}
