package account

import (
	"cmp"
	"context"
	"crypto/rand"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/db"
)

// NeedsSetup reports whether the first admin is still to be made.
func (a *Accounts) NeedsSetup(ctx context.Context) (bool, error) {
	exists, err := a.queries.AnyAdmin(ctx)
	return !exists, err
}

// NewSetupToken returns a token that creates the first admin, or "" if there is one.
func (a *Accounts) NewSetupToken(ctx context.Context) (string, error) {
	if needed, err := a.NeedsSetup(ctx); err != nil || !needed {
		return "", err
	}
	token := rand.Text()
	return token, a.queries.InsertSetupLink(ctx, digest(token))
}

// CheckSetupToken refuses a token that can't create the admin.
func (a *Accounts) CheckSetupToken(ctx context.Context, token string) error {
	return checkSetupToken(ctx, a.queries, token)
}

func checkSetupToken(ctx context.Context, q *db.Queries, token string) error {
	open, err := q.SetupLinkIsOpen(ctx, digest(token))
	if err == nil && !open {
		err = problem.New(problem.NotFound, "This set-up link has been used, or is incomplete. Sign in, or copy the whole link from the server's output.")
	}
	return err
}

// SetUp creates the first admin, and uses up every set-up token.
func (a *Accounts) SetUp(ctx context.Context, token, email, password, address string) (Session, error) {
	if err := a.CheckSetupToken(ctx, token); err != nil {
		return Session{}, err
	}
	// Under the lock, only one of two people with the link gets past the check.
	return a.vouch(ctx, access.Caller{Tenant: a.Default, Name: normalize(email), Address: address}, email, password, access.Admin, func(q *db.Queries) error {
		return cmp.Or(checkSetupToken(ctx, q, token), q.DeleteSetupLinks(ctx))
	})
}

// Reset is the operator's way in: it sets a person's password and, given a role, gives them that in a tenant.
func (a *Accounts) Reset(ctx context.Context, tenant access.Tenant, email, password string, role access.Role) error {
	_, err := a.vouch(ctx, access.Caller{Tenant: tenant, Name: "the operator"}, email, password, role, func(q *db.Queries) error {
		return q.ForgetGuesses(ctx, normalize(email))
	})
	return err
}

func (a *Accounts) vouch(ctx context.Context, by access.Caller, email, password string, role access.Role, first func(*db.Queries) error) (s Session, _ error) {
	var problems problem.List
	email = normalize(email)
	checkEmail(email, &problems)
	checkPassword(password, &problems)
	if err := problems.Err("Nothing was changed."); err != nil {
		return s, err
	}
	hash := hashPassword(password)
	err := a.inTurn(ctx, by.Tenant, func(q *db.Queries) error {
		if err := first(q); err != nil {
			return err
		}
		user, err := q.LockUserByEmail(ctx, email)
		switch {
		case db.IsNoRows(err) && role == "":
			return problem.New(problem.NotFound, "Nobody has the address %s. Check it, or give --role to create the account.", email)
		case db.IsNoRows(err):
			user.ID = db.NewID()
		case err != nil:
			return err
		}
		user.Email, user.PasswordHash, user.Vouched = email, hash, true
		if s, err = saveUser(ctx, q, user); err == nil && role != "" {
			err = setRole(ctx, q, by, Member{ID: user.ID, Email: email, Role: role})
		}
		if err != nil {
			return err
		}
		return recordEverywhere(ctx, q, user.ID, by, "person.password", "Set")
	})
	return s, err
}

// Everyone lists each person's role in each tenant, for the operator.
func (a *Accounts) Everyone(ctx context.Context) (lines [][3]string, _ error) {
	rows, err := a.queries.AllMembers(ctx)
	for _, row := range rows {
		lines = append(lines, [3]string{row.Email, row.Organization + "/" + row.Name, row.Role})
	}
	return lines, err
}
