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
	// tokenPrefix lets a secret scanner recognise a token that has leaked.
	tokenPrefix      = "mlr_"
	defaultTokenDays = 90
	maxTokenYears    = 5

	adminTokenName = "admin token"
	noTokenMade    = "No token was made."
)

var tokenNamePattern = field.NewPattern(`[\pL\pN][\pL\pN ._-]{0,59}`, "up to 60 letters, digits, spaces, dots, - and _")

// Token is an API token. Its role is never higher than the one that its owner has now.
type Token struct {
	ID                   uuid.UUID
	Name, Owner          string
	Role                 access.Role
	CreatedAt, ExpiresAt time.Time
	// Secret is set only when the token is created, because it is not stored.
	Secret string
}

// effectiveRole returns the lower of a token's own role and its owner's.
func effectiveRole(tokenRole, ownerRole string) access.Role {
	if access.Role(tokenRole).Covers(access.Role(ownerRole)) {
		return access.Role(ownerRole)
	}
	return access.Role(tokenRole)
}

// ByToken identifies the bearer of an API token.
func (a *Accounts) ByToken(ctx context.Context, token string) (access.Caller, error) {
	if a.AdminToken != "" && subtle.ConstantTimeCompare(hashToken(token), hashToken(a.AdminToken)) == 1 {
		return access.Caller{Tenant: a.Default, Name: adminTokenName, Role: access.Admin}, nil
	}
	row, err := a.queries.TokenByHash(ctx, hashToken(token))
	if db.IsNoRows(err) {
		return access.Caller{}, problem.New(problem.Unauthorized,
			"The API token is missing, wrong or revoked. Create one under Settings, and send it as Authorization: Bearer.")
	}
	if err != nil {
		return access.Caller{}, fmt.Errorf("find a token: %w", err)
	}
	if row.Expired {
		return access.Caller{}, problem.New(problem.Unauthorized,
			"The API token %q has expired. Create another under Settings.", row.Token)
	}
	caller := access.Caller{
		Tenant: access.Tenant{ID: row.ID, OrganizationID: row.OrganizationID, Name: row.Name, Organization: row.Organization},
		Name:   cmp.Or(row.Email, adminTokenName) + " (" + row.Token + ")",
		Role:   effectiveRole(row.Role, row.OwnerRole),
		Email:  row.Email,
		Token:  row.TokenID,
	}
	if row.UserID != nil { // A token that was made with the admin token belongs to nobody.
		caller.User = *row.UserID
	}
	return caller, nil
}

// NewToken creates a token that belongs to the caller. By default it has their role, and lasts 90 days.
func (a *Accounts) NewToken(
	ctx context.Context, caller access.Caller, name string, role access.Role, expiresAt time.Time,
) (Token, error) {
	now := time.Now()
	t := Token{
		ID:        db.NewID(),
		Name:      strings.TrimSpace(name),
		Owner:     caller.Email,
		Role:      cmp.Or(role, caller.Role),
		ExpiresAt: cmp.Or(expiresAt, now.AddDate(0, 0, defaultTokenDays)),
		Secret:    tokenPrefix + secret.Random(),
	}
	if err := checkNewToken(t, caller, now); err != nil {
		return Token{}, err
	}
	err := a.withTx(ctx, func(q *db.Queries) error {
		row, err := q.InsertToken(ctx, db.InsertTokenParams{
			ID:        t.ID,
			TenantID:  caller.Tenant.ID,
			UserID:    nullableID(caller.User),
			ParentID:  nullableID(caller.Token),
			Name:      t.Name,
			Role:      string(t.Role),
			Hash:      hashToken(t.Secret),
			ExpiresAt: t.ExpiresAt,
		})
		if db.IsNoRows(err) {
			var problems problem.List
			problems.Errorf(problem.Path{"name"}, "is that of another of your tokens; revoke that one, or choose another name")
			return problems.Err(noTokenMade)
		}
		if err != nil {
			return fmt.Errorf("insert the token: %w", err)
		}
		t.CreatedAt = row.CreatedAt
		t.ExpiresAt = row.ExpiresAt // It is sooner than was asked for if the caller's own token expires first.
		until := t.ExpiresAt.UTC().Format(time.DateOnly)
		return audit.Record(ctx, q, audit.NewEntry(caller, "token.create", t.Name, "As %s, until %s", t.Role, until))
	})
	if err != nil {
		return Token{}, err
	}
	return t, nil
}

func checkNewToken(t Token, caller access.Caller, now time.Time) error {
	var problems problem.List
	checkPattern("name", t.Name, tokenNamePattern, &problems)
	checkRole(t.Role, &problems)
	if isValidRole(t.Role) && !caller.Role.Covers(t.Role) {
		problems.Errorf(problem.Path{"role"}, "can't be more than your own, which is %s", caller.Role)
	}
	if !t.ExpiresAt.After(now) || t.ExpiresAt.After(now.AddDate(maxTokenYears, 0, 0)) {
		problems.Errorf(problem.Path{"expiresAt"}, "must be in the next %d years", maxTokenYears)
	}
	return problems.Err(noTokenMade)
}

// Tokens lists the caller's own tokens or, for an admin, all of the tenant's.
func (a *Accounts) Tokens(ctx context.Context, caller access.Caller) ([]Token, error) {
	params := db.ListTokensParams{TenantID: caller.Tenant.ID, Everyones: caller.Can(access.Administer), UserID: caller.User}
	rows, err := a.queries.ListTokens(ctx, params)
	if err != nil {
		return nil, fmt.Errorf("list tokens: %w", err)
	}
	tokens := make([]Token, len(rows))
	for i, row := range rows {
		tokens[i] = Token{
			ID:        row.ID,
			Name:      row.Name,
			Owner:     row.Owner,
			Role:      effectiveRole(row.Role, row.OwnerRole),
			CreatedAt: row.CreatedAt,
			ExpiresAt: row.ExpiresAt,
		}
	}
	return tokens, nil
}

// RevokeToken deletes one of the tokens that Tokens lists, and the tokens that were created with it.
func (a *Accounts) RevokeToken(ctx context.Context, caller access.Caller, id uuid.UUID) error {
	return a.withTx(ctx, func(q *db.Queries) error {
		row, err := q.DeleteToken(ctx, db.DeleteTokenParams{
			TenantID:  caller.Tenant.ID,
			ID:        id,
			Everyones: caller.Can(access.Administer),
			UserID:    caller.User,
		})
		if db.IsNoRows(err) {
			return problem.New(problem.NotFound, "You have no such token. It may have been revoked.")
		}
		if err != nil {
			return fmt.Errorf("delete the token: %w", err)
		}
		byAnotherToken := caller.Token != uuid.Nil && caller.Token != id
		if byAnotherToken && !caller.Role.Covers(access.Role(row.Role)) {
			return problem.New(problem.Forbidden,
				"A token can't revoke one that may do more than itself. Revoke it under Settings.")
		}
		detail := "A token of " + row.Owner
		if row.Owner == "" {
			detail = "Made with the admin token"
		}
		if err := audit.Record(ctx, q, audit.NewEntry(caller, "token.revoke", row.Name, "%s", detail)); err != nil {
			return err
		}
		return live.Send(ctx, q, live.AccessChanged)
	})
}
