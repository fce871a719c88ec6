package api

import (
	"context"
	"net/http"
	"time"

	"millrace/app/core/access"
	"millrace/app/service/catalog"
)

// Secret describes a secret. Its value can never be read.
type Secret struct {
	Name      string    `json:"name"`
	UpdatedBy string    `json:"updatedBy"`
	UpdatedAt time.Time `json:"updatedAt"`
}

// SecretPath is the path of a call about one secret.
type SecretPath struct {
	Name string `path:"name"`
}

// SecretValue is the body of a call that sets a secret.
type SecretValue struct {
	Value string `json:"value" writeOnly:"true"`
}

type secretInput struct {
	SecretPath
	Body SecretValue
}

func (s *server) secretRoutes() {
	handle(s, route{
		id:         "list-secrets",
		method:     http.MethodGet,
		path:       "/secrets",
		permission: access.Read,
		summary:    "List the names of the secrets",
	}, s.listSecrets)
	handleResponse(s, route{
		id:         "set-secret",
		method:     http.MethodPut,
		path:       "/secrets/{name}",
		permission: access.Administer,
		summary:    "Create or replace a secret",
	}, s.setSecret)
	handleResponse(s, route{
		id:         "delete-secret",
		method:     http.MethodDelete,
		path:       "/secrets/{name}",
		permission: access.Administer,
		summary:    "Delete a secret",
	}, s.deleteSecret)
}

func (s *server) listSecrets(ctx context.Context, caller access.Caller, _ *struct{}) (List[Secret], error) {
	secrets, err := s.Catalog.Secrets(ctx, caller.Tenant)
	if err != nil {
		return List[Secret]{}, err
	}
	return List[Secret]{Items: convertAll(secrets, func(info catalog.SecretInfo) Secret { return Secret(info) })}, nil
}

func (s *server) setSecret(ctx context.Context, caller access.Caller, in *secretInput) (*struct{}, error) {
	return nil, s.Catalog.SetSecret(ctx, caller, in.Name, in.Body.Value)
}

func (s *server) deleteSecret(ctx context.Context, caller access.Caller, in *SecretPath) (*struct{}, error) {
	return nil, s.Catalog.DeleteSecret(ctx, caller, in.Name)
}
