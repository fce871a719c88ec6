package account

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/service/live"
	"millrace/db"
)

// Session is what a browser's session stores about the person who is signed in.
type Session struct {
	User uuid.UUID
	// Epoch goes up with each change of the password, and a session with an older one is no longer valid.
	Epoch int
	// Tenant is the id of the tenant that the person last chose, if any.
	Tenant int64
}

var errSignedOut = problem.New(problem.Unauthorized, "Sign in to go on.")

// BySession identifies a signed-in person, in their chosen tenant or else in their first.
func (a *Accounts) BySession(ctx context.Context, s Session) (access.Caller, error) {
	memberships, err := membershipsOf(ctx, a.queries, s.User)
	if err != nil {
		return access.Caller{}, err
	}
	if len(memberships) == 0 || memberships[0].Epoch != s.Epoch {
		return access.Caller{}, errSignedOut
	}
	chosen := memberships[0]
	tenants := make([]access.Tenant, len(memberships))
	for i, m := range memberships {
		tenants[i] = tenantOf(m)
		if tenants[i].ID == s.Tenant {
			chosen = m
		}
	}
	return access.Caller{
		Tenant:  tenantOf(chosen),
		Tenants: tenants,
		Name:    chosen.Email,
		Role:    access.Role(chosen.Role),
		User:    s.User,
		Email:   chosen.Email,
	}, nil
}

// SignIn checks a password, and returns a session if it is right. address is the network address that sent it.
func (a *Accounts) SignIn(ctx context.Context, email, password, address string) (Session, error) {
	user, err := a.authenticate(ctx, normalizeEmail(email), password, address)
	if err != nil {
		return Session{}, err
	}
	err = auditInAllTenants(ctx, a.queries, user.ID, access.Caller{Address: address}, "session.start", "With a password")
	if err != nil {
		return Session{}, err
	}
	return Session{User: user.ID, Epoch: user.Epoch}, nil
}

// RecordSignOut records that a session has been destroyed, and ends the requests that it still has open.
func (a *Accounts) RecordSignOut(ctx context.Context, s Session, address string) error {
	// The session is gone already, so neither step may be left out because the other has failed.
	auditErr := auditInAllTenants(ctx, a.queries, s.User, access.Caller{Address: address}, "session.end", "")
	signalErr := live.Send(ctx, a.queries, live.AccessChanged)
	return errors.Join(auditErr, signalErr)
}

// HasPassword reports whether the caller has a password. Someone who uses only single sign-on has none.
func (a *Accounts) HasPassword(ctx context.Context, caller access.Caller) (bool, error) {
	user, err := userByEmail(ctx, a.queries, caller.Email)
	if err != nil {
		return false, err
	}
	return user.PasswordHash != "", nil
}

// ChangePassword sets the caller's password, which ends all their sessions. It returns a new one.
func (a *Accounts) ChangePassword(ctx context.Context, caller access.Caller, current, password string) (Session, error) {
	var problems problem.List
	checkPassword(password, &problems)
	user, err := a.authenticate(ctx, caller.Email, current, caller.Address)
	if problem.Is(err, problem.Unauthorized) {
		problems.Errorf(problem.Path{"current"}, "is not your password")
	} else if err != nil {
		return Session{}, err
	}
	if err := problems.Err("The password was not changed."); err != nil {
		return Session{}, err
	}

	hash := hashPassword(password)
	var session Session
	err = a.withTx(ctx, func(q *db.Queries) error {
		locked, err := lockUserByEmail(ctx, q, user.Email)
		if err != nil {
			return err
		}
		if locked.Epoch != user.Epoch { // The password was changed again after it was checked.
			return errSignedOut
		}
		locked.PasswordHash = hash
		session, err = saveUser(ctx, q, locked)
		if err != nil {
			return err
		}
		return auditInAllTenants(ctx, q, user.ID, caller, "person.password", "Changed")
	})
	if err != nil {
		return Session{}, err
	}
	session.Tenant = caller.Tenant.ID
	return session, nil
}
