package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/redact"
)

// Bearer returns the token in a request's Authorization header, or "".
func Bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// authorize finds who a request's token belongs to, and refuses a caller who lacks the permission.
func (s *server) authorize(r *http.Request, permission access.Permission) (access.Caller, error) {
	caller, err := s.Accounts.ByToken(r.Context(), Bearer(r))
	if err != nil {
		return access.Caller{}, err
	}
	caller.Address = s.Address(r)
	redact.RevealTo(r.Context(), caller)
	return caller, caller.Require(permission)
}

// whileAuthorized calls wait with a context that is cancelled if the request's token is revoked meanwhile.
// It then returns the refusal of the token instead of wait's error.
func (s *server) whileAuthorized(r *http.Request, caller access.Caller, wait func(context.Context) error) error {
	checkToken := func() error {
		if caller.Token == uuid.Nil { // The admin token of the server's settings can't be revoked.
			return nil
		}
		_, err := s.authorize(r, access.Read)
		return err
	}
	ctx, stop := s.Accounts.Watch(r.Context(), checkToken)
	defer stop()

	waitErr := wait(ctx)
	if err := checkToken(); err != nil {
		return err
	}
	return waitErr
}
