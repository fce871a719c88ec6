package account

import (
	"context"
	"crypto/rand"
	"net/mail"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"millrace/app/access"
	"millrace/app/problem"
	"millrace/db"
)

// MinPassword is the fewest characters that a password may have.
const MinPassword = 10

// NeedsSetup reports whether the first admin is still to be made.
func (a *Accounts) NeedsSetup(ctx context.Context) (bool, error) {
	exists, err := a.queries.AnyUser(ctx)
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
func (a *Accounts) SetUp(ctx context.Context, token, email, password string) (uuid.UUID, error) {
	if err := a.CheckSetupToken(ctx, token); err != nil {
		return uuid.Nil, err
	}
	email = normalize(email)
	if err := checkNewUser(email, password); err != nil {
		return uuid.Nil, err
	}
	user := db.InsertUserParams{
		ID: db.NewID(), Email: email, PasswordHash: hashPassword(password),
		OrganizationID: a.Default.OrganizationID, TenantID: a.Default.ID, Role: string(access.Admin),
	}
	return user.ID, pgx.BeginFunc(ctx, a.pool, func(tx pgx.Tx) error {
		q := db.New(tx)
		// Under the lock, only one of two people with the link gets past the check.
		if err := q.LockTenant(ctx, a.Default.ID); err != nil {
			return err
		}
		if err := checkSetupToken(ctx, q, token); err != nil {
			return err
		}
		if err := q.InsertUser(ctx, user); err != nil {
			return err
		}
		return q.DeleteSetupLinks(ctx)
	})
}

func checkNewUser(email, password string) error {
	var problems problem.List
	if address, err := mail.ParseAddress(email); err != nil || address.Address != email || len(email) > 254 {
		problems.Errorf(problem.Path{"email"}, "must be an address such as name@example.com")
	}
	if utf8.RuneCountInString(password) < MinPassword {
		problems.Errorf(problem.Path{"password"}, "must have at least %d characters", MinPassword)
	}
	return problems.Err("The account was not created.")
}
