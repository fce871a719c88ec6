package account

import (
	"cmp"
	"context"
	"crypto/subtle"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/secret"
	"millrace/app/core/access"
	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/service/audit"
	"millrace/app/service/live"
	"millrace/db"
)

const (
	// tokenPrefix lets a scanner know one that has leaked.
	tokenPrefix = "mlr_"
	tokenDays   = 90
	maxYears    = 5
)

var tokenName = field.NewPattern(`[\pL\pN][\pL\pN ._-]{0,59}`, "up to 60 letters, digits, spaces, dots, - and _")

// Token is an API token. It never has more of a role than its owner has now.
type Token struct {
	ID                   uuid.UUID
	Name, Owner          string
	Role                 access.Role
	CreatedAt, ExpiresAt time.Time
	// Secret is known only when it is made.
	Secret string
}

func lesser(a, b string) access.Role {
	if access.Role(a).Covers(access.Role(b)) {
		return access.Role(b)
	}
	return access.Role(a)
}

// ByToken identifies the bearer of an API token.
func (a *Accounts) ByToken(ctx context.Context, token string) (access.Caller, error) {
	if a.AdminToken != "" && subtle.ConstantTimeCompare(digest(token), digest(a.AdminToken)) == 1 {
		return access.Caller{Tenant: a.Default, Name: "admin token", Role: access.Admin}, nil
	}
	row, err := a.queries.TokenByHash(ctx, digest(token))
	switch {
	case db.IsNoRows(err):
		err = problem.New(problem.Unauthorized, "The API token is missing, wrong or revoked. Create one under Settings, and send it as Authorization: Bearer.")
	case row.Expired:
		err = problem.New(problem.Unauthorized, "The API token %q has expired. Create another under Settings.", row.Token)
	}
	if err != nil {
		return access.Caller{}, err
	}
	return access.Caller{
		Tenant: access.Tenant{ID: row.ID, OrganizationID: row.OrganizationID, Name: row.Name, Organization: row.Organization},
		Name:   cmp.Or(row.Email, "admin token") + " (" + row.Token + ")", Role: lesser(row.Role, row.OwnerRole),
		User: *cmp.Or(row.UserID, &uuid.Nil), Email: row.Email, Token: row.TokenID,
	}, nil
}

// NewToken makes one of the caller's. By default it has their role, and lasts 90 days.
func (a *Accounts) NewToken(ctx context.Context, caller access.Caller, name string, role access.Role, expiresAt time.Time) (Token, error) {
	t := Token{ID: db.NewID(), Name: strings.TrimSpace(name), Owner: caller.Email, Role: cmp.Or(role, caller.Role), Secret: tokenPrefix + secret.Random()}
	var problems problem.List
	checkPattern("name", t.Name, tokenName, &problems)
	if checkRole(t.Role, &problems); t.Role.Covers(access.Viewer) && !caller.Role.Covers(t.Role) {
		problems.Errorf(problem.Path{"role"}, "can't be more than your own, which is %s", caller.Role)
	}
	now := time.Now()
	if expiresAt = cmp.Or(expiresAt, now.AddDate(0, 0, tokenDays)); !expiresAt.After(now) || expiresAt.After(now.AddDate(maxYears, 0, 0)) {
		problems.Errorf(problem.Path{"expiresAt"}, "must be in the next %d years", maxYears)
	}
	if err := problems.Err("No token was made."); err != nil {
		return Token{}, err
	}
	err := a.transact(ctx, func(q *db.Queries) error {
		row, err := q.InsertToken(ctx, db.InsertTokenParams{
			ID: t.ID, TenantID: caller.Tenant.ID, UserID: orNull(caller.User), ParentID: orNull(caller.Token), Name: t.Name, Role: string(t.Role), Hash: digest(t.Secret), ExpiresAt: expiresAt,
		})
		if db.IsNoRows(err) {
			problems.Errorf(problem.Path{"name"}, "is that of another of your tokens; revoke that one, or choose another name")
			return problems.Err("No token was made.")
		}
		t.CreatedAt, t.ExpiresAt = row.CreatedAt, row.ExpiresAt
		return cmp.Or(err, audit.Record(ctx, q, audit.Did(caller, "token.create", t.Name, "As %s, until %s", t.Role, t.ExpiresAt.UTC().Format(time.DateOnly))))
	})
	return t, err
}

// Tokens lists the caller's own or, for an admin, all of the tenant's.
func (a *Accounts) Tokens(ctx context.Context, caller access.Caller) ([]Token, error) {
	rows, err := a.queries.ListTokens(ctx, db.ListTokensParams{TenantID: caller.Tenant.ID, Everyones: caller.Can(access.Administer), UserID: caller.User})
	all := make([]Token, len(rows))
	for i, row := range rows {
		all[i] = Token{ID: row.ID, Name: row.Name, Owner: row.Owner, Role: lesser(row.Role, row.OwnerRole), CreatedAt: row.CreatedAt, ExpiresAt: row.ExpiresAt}
	}
	return all, err
}

// Revoke ends one of those, and the tokens that it has made.
func (a *Accounts) Revoke(ctx context.Context, caller access.Caller, id uuid.UUID) error {
	return a.transact(ctx, func(q *db.Queries) error {
		row, err := q.DeleteToken(ctx, db.DeleteTokenParams{TenantID: caller.Tenant.ID, ID: id, Everyones: caller.Can(access.Administer), UserID: caller.User})
		if db.IsNoRows(err) {
			return problem.New(problem.NotFound, "You have no such token. It may have been revoked.")
		} else if err == nil && caller.Token != uuid.Nil && caller.Token != id && !caller.Role.Covers(access.Role(row.Role)) {
			return problem.New(problem.Forbidden, "A token can't revoke one that may do more than itself. Revoke it under Settings.")
		}
		if err != nil {
			return fmt.Errorf("delete the token: %w", err)
		}
		detail := "A token of " + row.Owner
		if row.Owner == "" {
			detail = "Made with the admin token"
		}
		if err := audit.Record(ctx, q, audit.Did(caller, "token.revoke", row.Name, "%s", detail)); err != nil {
			return err
		}
		return live.Send(ctx, q, live.AccessChanged)
	})
}
