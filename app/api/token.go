package api

import (
	"context"
	"net/http"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/service/account"
)

// APIToken is a token, with the role that it has now.
type APIToken struct {
	ID        uuid.UUID   `json:"id"`
	Name      string      `json:"name"`
	Owner     string      `json:"owner"`
	Role      access.Role `json:"role"`
	CreatedAt time.Time   `json:"createdAt"`
	ExpiresAt time.Time   `json:"expiresAt"`
	Secret    string      `json:"token,omitempty" doc:"Shown once."`
}

// TokenRequest is the body of a call that makes a token.
type TokenRequest struct {
	Name      string      `json:"name"`
	Role      access.Role `json:"role,omitempty" enum:"viewer,operator,editor,admin" doc:"By default, and at most, the caller's."`
	ExpiresAt time.Time   `json:"expiresAt,omitzero" required:"false" doc:"By default in 90 days, and no later than the caller's own."`
}

func (s *server) tokenRoutes() {
	handle(s, route{
		id:         "list-tokens",
		method:     http.MethodGet,
		path:       "/tokens",
		permission: access.Read,
		summary:    "List your tokens or, as an admin, everyone's",
	}, s.listTokens)
	handle(s, route{
		id:         "create-token",
		method:     http.MethodPost,
		path:       "/tokens",
		permission: access.Read,
		status:     http.StatusCreated,
		summary:    "Make a token",
	}, s.createToken)
	handleResponse(s, route{
		id:         "revoke-token",
		method:     http.MethodDelete,
		path:       "/tokens/{id}",
		permission: access.Read,
		summary:    "Revoke one, and those that it has made",
	}, s.revokeToken)
}

func (s *server) listTokens(ctx context.Context, caller access.Caller, _ *struct{}) (List[APIToken], error) {
	all, err := s.Accounts.Tokens(ctx, caller)
	if err != nil {
		return List[APIToken]{}, err
	}
	return List[APIToken]{Items: convertAll(all, func(t account.Token) APIToken { return APIToken(t) })}, nil
}

func (s *server) createToken(ctx context.Context, caller access.Caller, in *withBody[TokenRequest]) (APIToken, error) {
	t, err := s.Accounts.NewToken(ctx, caller, in.Body.Name, in.Body.Role, in.Body.ExpiresAt)
	if err != nil {
		return APIToken{}, err
	}
	return APIToken(t), nil
}

func (s *server) revokeToken(ctx context.Context, caller access.Caller, in *IDPath) (*struct{}, error) {
	return nil, s.Accounts.RevokeToken(ctx, caller, in.id())
}
