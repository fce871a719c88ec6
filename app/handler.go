package app

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"millrace/app/service/chat"
	"millrace/app/service/generator"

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

func (s *Server) handler(settings Settings) http.Handler {
	apiServices := s.apiServices(settings)
	routers := map[string]chi.Router{
		"/healthz":  get("/healthz", alive),
		"/readyz":   get("/readyz", s.ready),
		"/metrics":  get("/metrics", s.metrics()),
		"/api/":     api.New(apiServices),
		api.MCPPath: api.NewMCP(apiServices),
		"/":         web.New(s.webServices(apiServices)),
	}
	mux := http.NewServeMux()
	for prefix, router := range routers {
		mux.Handle(prefix, router)
		_ = chi.Walk(router, func(method, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error { // It fails only if this does.
			s.Routes = append(s.Routes, method+" "+pattern)
			return nil
		})
	}
	isCallback := func(token string) bool {
		_, err := s.callbacks.Parse(token)
		return err == nil
	}
	return s.whileDatabaseAnswers(withBodyLimits(redact.Callbacks(mux, isCallback)))
}

func (s *Server) apiServices(settings Settings) api.Services {
	return api.Services{
		Accounts:    s.Accounts,
		Catalog:     s.Catalog,
		Engine:      s.Engine,
		History:     s.History,
		Chats:       chat.New(s.Engine, s.History),
		Tests:       s.Tests,
		Agents:      s.agents,
		Generator:   generator.Generator{Catalog: s.Catalog, Agents: s.agents},
		Triggers:    s.Triggers,
		Evaluations: s.Evaluations,
		Gallery:     gallery.New(s.pool, s.Catalog, s.agents, settings.AllowCommands),
		Audit:       audit.NewLog(s.pool),
		URL:         s.URL,
		Address:     s.proxies.address,
		Explain:     explain,
		Version:     Version(),
	}
}

// webServices gives the pages the API's services, and those that only a browser needs.
func (s *Server) webServices(shared api.Services) web.Services {
	forms := once.NewStore(s.pool, s.Hub)
	s.loops.Go("delete old forms", forms.CleanLoop)
	return web.Services{
		Accounts:             shared.Accounts,
		Catalog:              shared.Catalog,
		Engine:               shared.Engine,
		History:              shared.History,
		Chats:                shared.Chats,
		Tests:                shared.Tests,
		Agents:               shared.Agents,
		Generator:            shared.Generator,
		Triggers:             shared.Triggers,
		Evaluations:          shared.Evaluations,
		Gallery:              shared.Gallery,
		Audit:                shared.Audit,
		URL:                  shared.URL,
		Address:              shared.Address,
		Explain:              shared.Explain,
		Hub:                  s.Hub,
		Sessions:             s.sessions(),
		Forms:                forms,
		Stopping:             s.queue.Draining(),
		WhileDatabaseAnswers: s.queue.WhileDatabaseAnswers,
	}
}

func (s *Server) sessions() *scs.SessionManager {
	store := pgxstore.New(s.pool)
	s.onClose(store.StopCleanup)
	sessions := scs.New()
	sessions.Store, sessions.Lifetime, sessions.HashTokenInStore = store, 14*24*time.Hour, true
	sessions.Cookie.Name, sessions.Cookie.Secure = "millrace_session", strings.HasPrefix(s.URL, "https:")
	return sessions
}

// whileDatabaseAnswers has a request fail, and not hang, while the database is silent.
func (s *Server) whileDatabaseAnswers(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, stop := s.queue.WhileDatabaseAnswers(r.Context())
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
