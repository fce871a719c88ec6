package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"millrace/app/adapter/callback"
	"millrace/app/service/trigger"
)

type callbackInput struct {
	Raw
	Token string `path:"token"`
}

// The address is this call's authentication, so it takes no API token.
func (s *server) callbackRoutes() {
	path := callback.Prefix + "/{token}"
	huma.Register(s.api, huma.Operation{
		OperationID: "call-back", Method: http.MethodPost, Path: path, DefaultStatus: http.StatusAccepted, Summary: "End a wait step, with any body",
	}, func(ctx context.Context, in *callbackInput) (*struct{}, error) {
		if err := s.Triggers.CallBack(ctx, in.Token, trigger.Request{Header: in.request.Header, Body: in.request.Body, Length: in.request.ContentLength}); err != nil {
			return nil, newFailure(s.Explain(err))
		}
		return nil, nil
	})
	s.api.OpenAPI().Paths[path].Post.RequestBody = &huma.RequestBody{Content: map[string]*huma.MediaType{"*/*": {Schema: &huma.Schema{}}}}
}
