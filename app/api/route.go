package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/service/trigger"
)

// route declares a call that takes a token. One that names no permission is refused to everybody.
type route struct {
	id         string
	method     string
	path       string
	summary    string
	permission access.Permission
	// status is that of a successful answer. The default is 200, or 204 for an answer without a body.
	status int
	// body describes a body that the handler reads for itself. If it is nil, any body is read as JSON.
	body *huma.RequestBody
}

// handlerFunc answers a call, for a caller who has the route's permission.
type handlerFunc[In, Out any] = func(context.Context, access.Caller, *In) (Out, error)

// withBody is a request or an answer that has only a body.
type withBody[T any] struct{ Body T }

// callerKey is the context key of the request's access.Caller.
type callerKey struct{}

// handle registers a call whose handler returns the JSON body of the answer.
func handle[In, Out any](s *server, r route, handler handlerFunc[In, Out]) {
	handleResponse(s, r, func(ctx context.Context, caller access.Caller, in *In) (*withBody[Out], error) {
		out, err := handler(ctx, caller, in)
		if err != nil {
			return nil, err
		}
		return &withBody[Out]{Body: out}, nil
	})
}

// handleResponse registers a call whose handler returns the whole answer, in huma's form.
// That is for an answer with headers of its own, or without a body.
func handleResponse[In, Out any](s *server, r route, handler handlerFunc[In, *Out]) {
	operation := huma.Operation{
		OperationID:     r.id,
		Method:          r.method,
		Path:            Prefix + r.path,
		Summary:         r.summary,
		Description:     "Needs the permission `" + string(r.permission) + "`.",
		DefaultStatus:   r.status,
		Security:        []map[string][]string{{"token": {}}},
		Middlewares:     huma.Middlewares{s.guard(r)},
		MaxBodyBytes:    trigger.MaxBody,
		BodyReadTimeout: time.Minute,
	}
	register(s, operation, r.body, func(ctx context.Context, in *In) (*Out, error) {
		return handler(ctx, ctx.Value(callerKey{}).(access.Caller), in)
	})
}

// register adds an operation that checks no token by itself. Webhooks and callbacks use it directly, since they
// prove themselves in other ways. body, unless it is nil, describes the body of a POST that the handler reads itself.
func register[In, Out any](
	s *server, operation huma.Operation, body *huma.RequestBody, handler func(context.Context, *In) (*Out, error),
) {
	huma.Register(s.api, operation, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handler(ctx, in)
		if err != nil {
			return nil, newFailure(s.Explain(err))
		}
		return out, nil
	})
	// The description is added afterwards, or else huma would read the body too.
	if body != nil {
		s.api.OpenAPI().Paths[operation.Path].Post.RequestBody = body
	}
}

// guard returns the middleware that refuses a request without the route's permission, or with unknown parameters.
func (s *server) guard(r route) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		request, w := humachi.Unwrap(ctx)
		caller, err := s.authorize(request, r.permission)
		if err != nil {
			s.writeError(w, err)
			return
		}
		if err := refuseUnknown(ctx, request); err != nil {
			s.writeError(w, err)
			return
		}
		w.Header().Set("Cache-Control", "no-store")
		if r.body == nil {
			request.Header.Set("Content-Type", "application/json") // curl -d labels every body as a form.
		}
		next(huma.WithValue(ctx, callerKey{}, caller))
	}
}

// RawRequest is embedded in an input to give its handler the HTTP request.
type RawRequest struct{ request *http.Request }

// Resolve implements huma.Resolver.
func (r *RawRequest) Resolve(ctx huma.Context) []error {
	r.request, _ = humachi.Unwrap(ctx)
	return nil
}

// IDPath is the path of a call about one thing with an id.
type IDPath struct {
	ID string `path:"id"`
}

func (p IDPath) id() uuid.UUID { return parseID(p.ID) }
