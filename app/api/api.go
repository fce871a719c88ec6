// Package api serves the REST API, the webhooks and the MCP tools, and describes the
// first two in OpenAPI. A handler parses, calls one service and renders; its permission is
// checked before the request's body is read.
package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"millrace/app/adapter/agent"
	"millrace/app/service/chat"
	"millrace/app/service/generator"
	"millrace/app/service/history"
	"millrace/app/service/testrun"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/paging"
	"millrace/app/core/problem"
	"millrace/app/redact"
	"millrace/app/service/account"
	"millrace/app/service/audit"
	"millrace/app/service/catalog"
	"millrace/app/service/engine"
	"millrace/app/service/evaluation"
	"millrace/app/service/gallery"
	"millrace/app/service/trigger"
)

// Prefix is where the calls that take a token are served.
const Prefix = "/api/v1"

// Services is what the API is a face for.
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
	// URL is the public address.
	URL string
	// Address says where a request came from.
	Address func(*http.Request) string
	// Explain turns any error into one that is safe to show.
	Explain func(error) *problem.Error
	Version string
}

type server struct {
	Services
	api huma.API
}

// New returns the handler for everything under /api.
func New(services Services) chi.Router {
	router := chi.NewRouter()
	s := &server{Services: services, api: humachi.New(router, config(services.Version))}
	router.NotFound(s.refuse(http.StatusNotFound, "There is no such call. They are listed at "+Prefix+"/openapi.json."))
	router.MethodNotAllowed(s.refuse(http.StatusMethodNotAllowed, "This address doesn't take that method; a webhook or a callback takes POST. The calls are listed at "+Prefix+"/openapi.json."))
	s.catalogRoutes()
	s.workflowRoutes()
	s.versionRoutes()
	s.draftRoutes()
	s.runRoutes()
	s.outcomeRoutes()
	s.visitRoutes()
	s.approvalRoutes()
	s.secretRoutes()
	s.webhookRoutes()
	s.scheduleRoutes()
	s.pollRoutes()
	s.peopleRoutes()
	s.tokenRoutes()
	s.tenantRoutes()
	s.reviewRoutes()
	s.auditRoutes()
	s.evaluationRoutes()
	s.environmentRoutes()
	s.galleryRoutes()
	s.callbackRoutes()
	s.stateRoutes()
	return router
}

func config(version string) huma.Config {
	c := huma.DefaultConfig("Millrace", version)
	c.OpenAPIPath = Prefix + "/openapi"
	c.DocsPath, c.SchemasPath, c.CreateHooks = "", "", nil // The docs page would load its script from a CDN.
	c.OnAddOperation = append(c.OnAddOperation, noteBodyFields)
	c.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	format := huma.Format{
		Marshal: huma.DefaultJSONFormat.Marshal,
		Unmarshal: func(data []byte, v any) error {
			return json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), v)
		},
	}
	c.Formats = map[string]huma.Format{"application/json": format, "json": format}
	return c
}

// route declares a call. One that names no permission is refused to everybody.
type route struct {
	id, method, path, summary string
	permission                access.Permission
	status                    int
	// body describes a body that the input reads for itself. Any other is JSON.
	body *huma.RequestBody
}

type callerKey struct{}

// withBody is a request or an answer that has nothing else.
type withBody[T any] struct{ Body T }

// handle serves a call whose answer is a JSON body.
func handle[In, Out any](s *server, r route, handler func(context.Context, access.Caller, *In) (Out, error)) {
	respond(s, r, func(ctx context.Context, caller access.Caller, in *In) (*withBody[Out], error) {
		out, err := handler(ctx, caller, in)
		return &withBody[Out]{out}, err
	})
}

// respond serves a call that shapes its whole answer, as huma takes it.
func respond[In, Out any](s *server, r route, handler func(context.Context, access.Caller, *In) (*Out, error)) {
	operation := huma.Operation{
		OperationID: r.id, Method: r.method, Path: Prefix + r.path, Summary: r.summary, DefaultStatus: r.status,
		Description:  "Needs the permission `" + string(r.permission) + "`.",
		Security:     []map[string][]string{{"token": {}}},
		Middlewares:  huma.Middlewares{s.guard(r)},
		MaxBodyBytes: trigger.MaxBody, BodyReadTimeout: time.Minute,
	}
	huma.Register(s.api, operation, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handler(ctx, ctx.Value(callerKey{}).(access.Caller), in)
		if err != nil {
			return nil, newFailure(s.Explain(err))
		}
		return out, nil
	})
	if r.body != nil {
		s.api.OpenAPI().Paths[operation.Path].Post.RequestBody = r.body
	}
}

func (s *server) guard(r route) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		request, w := humachi.Unwrap(ctx)
		caller, err := s.authorize(request, r.permission)
		if err == nil {
			err = refuseUnknown(ctx, request)
		}
		if err != nil {
			s.turnAway(w, err)
			return
		}
		if w.Header().Set("Cache-Control", "no-store"); r.body == nil {
			request.Header.Set("Content-Type", "application/json") // curl -d calls everything a form.
		}
		next(huma.WithValue(ctx, callerKey{}, caller))
	}
}

func (s *server) turnAway(w http.ResponseWriter, err error) {
	if problem.Is(err, problem.Unauthorized) {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	newFailure(s.Explain(err)).write(w)
}

func (s *server) authorize(r *http.Request, permission access.Permission) (access.Caller, error) {
	caller, err := s.Accounts.ByToken(r.Context(), Bearer(r))
	if caller.Address = s.Address(r); err != nil {
		return caller, err
	}
	redact.RevealTo(r.Context(), caller)
	return caller, caller.Require(permission)
}

// while lets a wait go on for as long as the request's token counts.
func (s *server) while(r *http.Request, caller access.Caller, wait func(context.Context) error) error {
	check := func() (err error) {
		if caller.Token != uuid.Nil {
			_, err = s.authorize(r, access.Read)
		}
		return err
	}
	ctx, stop := s.Accounts.Watch(r.Context(), check)
	defer stop()
	err := wait(ctx)
	return cmp.Or(check(), err)
}

// Bearer is the token that a request carries.
func Bearer(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// Raw gives a handler the request itself.
type Raw struct{ request *http.Request }

// Resolve implements huma.Resolver.
func (r *Raw) Resolve(ctx huma.Context) []error {
	r.request, _ = humachi.Unwrap(ctx)
	return nil
}

// Paging is the query of a call that lists.
type Paging struct {
	Cursor string `query:"cursor" doc:"The value of next from the page before."`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"50"`
}

func (p Paging) page() paging.Request { return paging.Request(p) }

// List is one page of items, newest first.
type List[T any] struct {
	Items []T     `json:"items" nullable:"false"`
	Next  *string `json:"next" doc:"The cursor of the next page; null on the last."`
}

func newList[From, To any](page paging.Page[From], convert func(From) To) List[To] {
	return List[To]{Items: each(page.Items, convert), Next: orNull(page.Next)}
}

// each never returns nil, which would encode as null.
func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
