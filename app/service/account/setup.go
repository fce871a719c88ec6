package account

import (
	"context"
	"crypto/rand"
	"fmt"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/db"
)

// NeedsSetup reports whether the first admin has yet to be created.
func (a *Accounts) NeedsSetup(ctx context.Context) (bool, error) {
	hasAdmin, err := a.queries.AnyAdmin(ctx)
	if err != nil {
		return false, fmt.Errorf("look for an admin: %w", err)
	}
	return !hasAdmin, nil
}

// NewSetupToken returns a token that can create the first admin, or "" if there is an admin already.
func (a *Accounts) NewSetupToken(ctx context.Context) (string, error) {
	needed, err := a.NeedsSetup(ctx)
	if err != nil {
		return "", err
	}
	if !needed {
		return "", nil
	}
	token := rand.Text()
	if err := a.queries.InsertSetupLink(ctx, hashToken(token)); err != nil {
		return "", fmt.Errorf("store the set-up link: %w", err)
	}
	return token, nil
}

// CheckSetupToken returns an error if a token can't create the first admin.
func (a *Accounts) CheckSetupToken(ctx context.Context, token string) error {
	return checkSetupToken(ctx, a.queries, token)
}

func checkSetupToken(ctx context.Context, q *db.Queries, token string) error {
	open, err := q.SetupLinkIsOpen(ctx, hashToken(token))
	if err != nil {
		return fmt.Errorf("check the set-up link: %w", err)
	}
	if !open {
		return problem.New(problem.NotFound,
			"This set-up link has been used, or is incomplete. Sign in, or copy the whole link from the server's output.")
	}
	return nil
}

// SetUp creates the first admin, and uses up every set-up token.
func (a *Accounts) SetUp(ctx context.Context, token, email, password, address string) (Session, error) {
	if err := a.CheckSetupToken(ctx, token); err != nil {
		return Session{}, err
	}
	login, err := newLogin(email, password)
	if err != nil {
		return Session{}, err
	}
	var session Session
	err = a.withTenantLock(ctx, a.Default, func(q *db.Queries) error {
		// The token is checked again under the lock, so that only one of two people with the link gets through.
		if err := checkSetupToken(ctx, q, token); err != nil {
			return err
		}
		if err := q.DeleteSetupLinks(ctx); err != nil {
			return fmt.Errorf("delete the set-up links: %w", err)
		}
		by := access.Caller{Tenant: a.Default, Name: login.email, Address: address}
		session, err = saveTrustedUser(ctx, q, by, login, access.Admin)
		return err
	})
	return session, err
}

// ResetPassword is for the server's operator. It sets a person's password and lifts the limit on their sign-ins.
// Given a role, it also gives them that in the tenant, and creates their account if need be.
func (a *Accounts) ResetPassword(ctx context.Context, tenant access.Tenant, email, password string, role access.Role) error {
	login, err := newLogin(email, password)
	if err != nil {
		return err
	}
	return a.withTenantLock(ctx, tenant, func(q *db.Queries) error {
		if err := q.ForgetGuesses(ctx, login.email); err != nil {
			return fmt.Errorf("reset the count of wrong passwords: %w", err)
		}
		_, err := saveTrustedUser(ctx, q, access.Caller{Tenant: tenant, Name: "the operator"}, login, role)
		return err
	})
}

// login is a valid e-mail address, and the hash of a valid password.
type login struct{ email, passwordHash string }

// newLogin is slow, because it hashes the password, so it is called before a lock is taken.
func newLogin(email, password string) (login, error) {
	email = normalizeEmail(email)
	var problems problem.List
	checkEmail(email, &problems)
	checkPassword(password, &problems)
	if err := problems.Err("Nothing was changed."); err != nil {
		return login{}, err
	}
	return login{email: email, passwordHash: hashPassword(password)}, nil
}

// saveTrustedUser sets the password of a person whom the operator vouches for, so that single sign-on will keep it.
// Unless role is noRole, it gives them that role in the tenant of by, which must be locked.
func saveTrustedUser(ctx context.Context, q *db.Queries, by access.Caller, l login, role access.Role) (Session, error) {
	user, err := lockUserByEmail(ctx, q, l.email)
	switch {
	case db.IsNoRows(err) && role == noRole:
		return Session{}, problem.New(problem.NotFound,
			"Nobody has the address %s. Check it, or give --role to create the account.", l.email)
	case db.IsNoRows(err):
		user = db.User{ID: db.NewID(), Email: l.email}
	case err != nil:
		return Session{}, err
	}
	user.PasswordHash = l.passwordHash
	user.Vouched = true
	session, err := saveUser(ctx, q, user)
	if err != nil {
		return Session{}, err
	}
	if role != noRole {
		if err := setRole(ctx, q, by, Member{ID: user.ID, Email: user.Email, Role: role}); err != nil {
			return Session{}, err
		}
	}
	if err := auditInAllTenants(ctx, q, user.ID, by, "person.password", "Set"); err != nil {
		return Session{}, err
	}
	return session, nil
}

// AllMemberships lists all memberships of the install for its operator, each as an e-mail address, a tenant and a role.
func (a *Accounts) AllMemberships(ctx context.Context) ([][3]string, error) {
	rows, err := a.queries.AllMembers(ctx)
	if err != nil {
		return nil, fmt.Errorf("list all members: %w", err)
	}
	lines := make([][3]string, len(rows))
	for i, row := range rows {
		lines[i] = [3]string{row.Email, row.Organization + "/" + row.Name, row.Role}
	}
	return lines, nil
}
