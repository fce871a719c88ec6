package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"millrace/app/adapter/callback"
	"millrace/app/service/trigger"
)

type callbackInput struct {
	RawRequest
	Token string `path:"token"`
}

// callbackRoutes registers a call that takes no API token, because knowing its address is the proof.
func (s *server) callbackRoutes() {
	operation := huma.Operation{
		OperationID:   "call-back",
		Method:        http.MethodPost,
		Path:          callback.Prefix + "/{token}",
		Summary:       "End a wait step, with any body",
		DefaultStatus: http.StatusAccepted,
	}
	anyBody := &huma.RequestBody{Content: map[string]*huma.MediaType{"*/*": {Schema: &huma.Schema{}}}}
	register(s, operation, anyBody, s.acceptCallback)
}

func (s *server) acceptCallback(ctx context.Context, in *callbackInput) (*struct{}, error) {
	request := trigger.Request{Header: in.request.Header, Body: in.request.Body, Length: in.request.ContentLength}
	return nil, s.Triggers.AcceptCallback(ctx, in.Token, request)
}
