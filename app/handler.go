package app

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/alexedwards/scs/pgxstore"
	"github.com/alexedwards/scs/v2"
	"github.com/go-chi/chi/v5"

	"millrace/app/api"
	"millrace/app/core/problem"
	"millrace/app/redact"
	"millrace/app/service/audit"
	"millrace/app/service/gallery"
	"millrace/app/service/once"
	"millrace/app/web"
	"millrace/db"
)

func (s *Server) handler() http.Handler {
	log, templates := audit.NewLog(s.pool), gallery.New(s.pool, s.Engine)
	services := api.Services{
		Accounts: s.Accounts, Catalog: s.Catalog, Engine: s.Engine, Triggers: s.Triggers, Evaluations: s.Evaluations, Gallery: templates, Audit: log,
		Address: s.proxies.address, Explain: explain, Version: Version(),
	}
	forms := once.NewStore(s.pool, s.Hub)
	s.background(forms.CleanLoop)
	mux := http.NewServeMux()
	for prefix, router := range map[string]chi.Router{
		"/healthz":  get("/healthz", alive),
		"/readyz":   get("/readyz", s.ready),
		"/metrics":  get("/metrics", s.metrics()),
		"/api/":     api.New(services),
		api.MCPPath: api.NewMCP(services),
		"/": web.New(web.Services{
			Accounts: s.Accounts, Catalog: s.Catalog, Engine: s.Engine, Triggers: s.Triggers, Evaluations: s.Evaluations, Gallery: templates, Audit: log,
			Address: s.proxies.address, Explain: explain, Hub: s.Hub, Sessions: s.sessions(), Forms: forms, URL: s.URL,
		}),
	} {
		mux.Handle(prefix, router)
		_ = chi.Walk(router, func(method, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error { // It fails only if this does.
			s.Routes = append(s.Routes, method+" "+pattern)
			return nil
		})
	}
	isCallback := func(token string) bool {
		_, err := s.Engine.FindCallback(token)
		return err == nil
	}
	return s.inContact(withBodyLimits(redact.Callbacks(mux, isCallback)))
}

func (s *Server) sessions() *scs.SessionManager {
	store := pgxstore.New(s.pool)
	s.onClose(store.StopCleanup)
	sessions := scs.New()
	sessions.Store, sessions.Lifetime, sessions.HashTokenInStore = store, 14*24*time.Hour, true
	sessions.Cookie.Name, sessions.Cookie.Secure = "millrace_session", strings.HasPrefix(s.URL, "https:")
	return sessions
}

// inContact has a request fail, and not hang, while the database is silent.
func (s *Server) inContact(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, stop := s.Engine.WhileInContact(r.Context())
		defer stop()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// explain is where an error becomes something to show, and the one place that logs it.
func explain(err error) *problem.Error {
	if refusal, ok := errors.AsType[*problem.Error](err); ok {
		return refusal
	}
	if db.IsDiskFull(err) {
		return problem.New(problem.Unavailable, "The database's disk is full. Try again once room has been made; runs that were accepted are safe.")
	}
	if errors.Is(err, context.Canceled) || db.IsTransient(err) {
		return problem.New(problem.Unavailable, "The database is out of reach. Try again in a moment; runs that were accepted are safe.")
	}
	slog.Error("serve a request", "error", err)
	return problem.New(problem.Internal, "Millrace could not finish this request. Try again; the server's log has the cause.")
}

// withBodyLimits bounds how long a body may take to arrive, and briefly reads on
// in one that was refused: many clients hear no answer until they have sent it all.
func withBodyLimits(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if r.ContentLength == 0 {
			next.ServeHTTP(w, r)
			return
		}
		inner, connection := *r, http.NewResponseController(w)
		inner.Body = io.NopCloser(r.Body)                               // A handler that closed it would leave nothing to read on in.
		_ = connection.SetReadDeadline(time.Now().Add(2 * time.Minute)) // Our connections all support it.
		next.ServeHTTP(w, &inner)
		if r.Header.Get("Expect") == "" && connection.SetReadDeadline(time.Now().Add(2*time.Second)) == nil {
			_, _ = io.Copy(io.Discard, r.Body)
		}
	})
}
