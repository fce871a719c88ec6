package account

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/service/audit"
	"millrace/db"
)

// InvitationDays is how long a link works.
const InvitationDays = 7

var errNoInvitation = problem.New(problem.NotFound, "This invitation has been used, has expired, or was withdrawn. Sign in, or ask for a new link.")

// Invitation asks a person into a tenant.
type Invitation struct {
	ID        uuid.UUID
	Email     string
	Role      access.Role
	ExpiresAt time.Time
	// Link is known only when it is made.
	Link string
}

// Invite makes a link that works once. Passing it on is up to the caller.
func (a *Accounts) Invite(ctx context.Context, caller access.Caller, email string, role access.Role) (i Invitation, _ error) {
	err := a.inTurn(ctx, caller.Tenant, func(q *db.Queries) (err error) {
		i, err = a.invite(ctx, q, caller, normalize(email), role)
		return err
	})
	return i, err
}

func (a *Accounts) invite(ctx context.Context, q *db.Queries, caller access.Caller, email string, role access.Role) (i Invitation, _ error) {
	var problems problem.List
	checkEmail(email, &problems)
	checkRole(role, &problems)
	all, err := members(ctx, q, caller.Tenant)
	if slices.ContainsFunc(all, func(m Member) bool { return m.Email == email }) {
		problems.Errorf(problem.Path{"email"}, "is that of a member; change their role in the list instead")
	}
	if err = cmp.Or(err, problems.Err("Nobody was invited.")); err != nil {
		return i, err
	}
	token := rand.Text()
	i = Invitation{ID: db.NewID(), Email: email, Role: role, Link: a.URL + "/join?token=" + token}
	i.ExpiresAt, err = q.SaveInvitation(ctx, db.SaveInvitationParams{
		ID: i.ID, TenantID: caller.Tenant.ID, Email: email, Role: string(role), TokenHash: digest(token), UserID: orNull(caller.User), TokenID: orNull(caller.Token), Days: InvitationDays,
	})
	return i, cmp.Or(err, audit.Record(ctx, q, audit.Did(caller, "invitation.create", email, "As %s", role)))
}

// Invitations lists those that are open.
func (a *Accounts) Invitations(ctx context.Context, tenant access.Tenant) ([]Invitation, error) {
	rows, err := a.queries.ListInvitations(ctx, tenant.ID)
	all := make([]Invitation, len(rows))
	for i, row := range rows {
		all[i] = Invitation{ID: row.ID, Email: row.Email, Role: access.Role(row.Role), ExpiresAt: row.ExpiresAt}
	}
	return all, err
}

// Withdraw ends an invitation.
func (a *Accounts) Withdraw(ctx context.Context, caller access.Caller, id uuid.UUID) error {
	return a.transact(ctx, func(q *db.Queries) error {
		email, err := q.DeleteInvitation(ctx, db.DeleteInvitationParams{TenantID: caller.Tenant.ID, ID: id})
		if db.IsNoRows(err) {
			return problem.New(problem.NotFound, "There is no such invitation. It may have been used.")
		}
		return cmp.Or(err, audit.Record(ctx, q, audit.Did(caller, "invitation.withdraw", email, "")))
	})
}

// Offer is an invitation as the holder of its link sees it.
type Offer struct {
	Tenant     access.Tenant
	Email      string
	Role       access.Role
	HasAccount bool

	id uuid.UUID
}

// Offer reads the invitation of a link.
func (a *Accounts) Offer(ctx context.Context, token string) (Offer, error) {
	found, err := offers(ctx, a.queries, db.FindInvitationsParams{TokenHash: digest(token)})
	if err != nil || found == nil {
		return Offer{}, cmp.Or[error](err, errNoInvitation)
	}
	return found[0], nil
}

func offers(ctx context.Context, q *db.Queries, params db.FindInvitationsParams) (found []Offer, _ error) {
	rows, err := q.FindInvitations(ctx, params)
	for _, row := range rows {
		tenant := access.Tenant{ID: row.ID, OrganizationID: row.OrganizationID, Name: row.Name, Organization: row.Organization}
		found = append(found, Offer{tenant, row.Email, access.Role(row.Role), row.HasAccount, row.InvitationID})
	}
	return found, err
}

// Join takes up an invitation. A link never opens an account that exists: that takes
// its password, or a session that is signed in as it. Otherwise the password is the new account's.
func (a *Accounts) Join(ctx context.Context, token, password string, visitor access.Caller) (s Session, _ error) {
	offer, err := a.Offer(ctx, token)
	user := db.User{ID: db.NewID(), Email: offer.Email}
	switch {
	case err != nil:
	case offer.HasAccount && visitor.Email == offer.Email:
		user, err = a.queries.UserByEmail(ctx, offer.Email)
	case offer.HasAccount:
		user, err = a.authenticate(ctx, offer.Email, password, visitor.Address)
	default:
		var problems problem.List
		checkPassword(password, &problems)
		user.PasswordHash, err = hashPassword(password), problems.Err("The account was not created.")
	}
	if err != nil {
		return s, err
	}
	return Session{user.ID, user.Epoch, offer.Tenant.ID}, a.inTurn(ctx, offer.Tenant, func(q *db.Queries) error {
		if err := offer.takeUp(ctx, q, user, !offer.HasAccount, visitor.Address); err != nil {
			return err
		}
		return recordEverywhere(ctx, q, user.ID, access.Caller{Address: visitor.Address}, "session.start", "With an invitation")
	})
}

func (o Offer) takeUp(ctx context.Context, q *db.Queries, user db.User, isNew bool, address string) error {
	_, err := q.DeleteInvitation(ctx, db.DeleteInvitationParams{TenantID: o.Tenant.ID, ID: o.id})
	if db.IsNoRows(err) {
		return errNoInvitation
	} else if err == nil && isNew {
		_, err = saveUser(ctx, q, user)
	}
	if err != nil {
		return err
	}
	return setRole(ctx, q, access.Caller{Tenant: o.Tenant, Name: o.Email, Address: address}, Member{ID: user.ID, Email: o.Email, Role: o.Role})
}
