package account

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/service/audit"
	"millrace/db"
)

// InvitationDays is for how many days the link of an invitation works.
const InvitationDays = 7

var errNoInvitation = problem.New(problem.NotFound,
	"This invitation has been used, has expired, or was withdrawn. Sign in, or ask for a new link.")

// Invitation offers a person a role in a tenant.
type Invitation struct {
	ID        uuid.UUID
	Email     string
	Role      access.Role
	ExpiresAt time.Time
	// Link is set only when the invitation is created, because its token is not stored.
	Link string
}

// Invite creates an invitation whose link works once. The caller has to pass the link on.
func (a *Accounts) Invite(ctx context.Context, caller access.Caller, email string, role access.Role) (Invitation, error) {
	var invitation Invitation
	err := a.withTenantLock(ctx, caller.Tenant, func(q *db.Queries) error {
		var err error
		invitation, err = a.invite(ctx, q, caller, normalizeEmail(email), role)
		return err
	})
	return invitation, err
}

func (a *Accounts) invite(
	ctx context.Context, q *db.Queries, caller access.Caller, email string, role access.Role,
) (Invitation, error) {
	members, err := listMembers(ctx, q, caller.Tenant)
	if err != nil {
		return Invitation{}, err
	}
	var problems problem.List
	checkEmail(email, &problems)
	checkRole(role, &problems)
	if slices.ContainsFunc(members, func(m Member) bool { return m.Email == email }) {
		problems.Errorf(problem.Path{"email"}, "is that of a member; change their role in the list instead")
	}
	if err := problems.Err("Nobody was invited."); err != nil {
		return Invitation{}, err
	}

	id := db.NewID()
	token := rand.Text()
	expiresAt, err := q.SaveInvitation(ctx, db.SaveInvitationParams{
		ID:        id,
		TenantID:  caller.Tenant.ID,
		Email:     email,
		Role:      string(role),
		TokenHash: hashToken(token),
		UserID:    nullableID(caller.User),
		TokenID:   nullableID(caller.Token),
		Days:      InvitationDays,
	})
	if err != nil {
		return Invitation{}, fmt.Errorf("save the invitation: %w", err)
	}
	if err := audit.Record(ctx, q, audit.NewEntry(caller, "invitation.create", email, "As %s", role)); err != nil {
		return Invitation{}, err
	}
	return Invitation{ID: id, Email: email, Role: role, ExpiresAt: expiresAt, Link: a.URL + "/join?token=" + token}, nil
}

// Invitations lists a tenant's open invitations, newest first.
func (a *Accounts) Invitations(ctx context.Context, tenant access.Tenant) ([]Invitation, error) {
	return listInvitations(ctx, a.queries, tenant)
}

func listInvitations(ctx context.Context, q *db.Queries, tenant access.Tenant) ([]Invitation, error) {
	rows, err := q.ListInvitations(ctx, tenant.ID)
	if err != nil {
		return nil, fmt.Errorf("list invitations: %w", err)
	}
	all := make([]Invitation, len(rows))
	for i, row := range rows {
		all[i] = Invitation{ID: row.ID, Email: row.Email, Role: access.Role(row.Role), ExpiresAt: row.ExpiresAt}
	}
	return all, nil
}

// WithdrawInvitation deletes an invitation, so that its link stops working.
func (a *Accounts) WithdrawInvitation(ctx context.Context, caller access.Caller, id uuid.UUID) error {
	return a.withTx(ctx, func(q *db.Queries) error {
		email, err := q.DeleteInvitation(ctx, db.DeleteInvitationParams{TenantID: caller.Tenant.ID, ID: id})
		if db.IsNoRows(err) {
			return problem.New(problem.NotFound, "There is no such invitation. It may have been used.")
		}
		if err != nil {
			return fmt.Errorf("delete the invitation: %w", err)
		}
		return audit.Record(ctx, q, audit.NewEntry(caller, "invitation.withdraw", email, ""))
	})
}

// ReceivedInvitation is an invitation as the holder of its link sees it.
type ReceivedInvitation struct {
	Tenant access.Tenant
	Email  string
	Role   access.Role
	// HasAccount is set if the invited address has an account already.
	HasAccount bool

	id uuid.UUID
}

// InvitationByToken finds an open invitation by the token in its link.
func (a *Accounts) InvitationByToken(ctx context.Context, token string) (ReceivedInvitation, error) {
	found, err := findInvitations(ctx, a.queries, db.FindInvitationsParams{TokenHash: hashToken(token)})
	if err != nil {
		return ReceivedInvitation{}, err
	}
	if len(found) == 0 {
		return ReceivedInvitation{}, errNoInvitation
	}
	return found[0], nil
}

func findInvitations(ctx context.Context, q *db.Queries, params db.FindInvitationsParams) ([]ReceivedInvitation, error) {
	rows, err := q.FindInvitations(ctx, params)
	if err != nil {
		return nil, fmt.Errorf("find invitations: %w", err)
	}
	found := make([]ReceivedInvitation, len(rows))
	for i, row := range rows {
		tenant := access.Tenant{ID: row.ID, OrganizationID: row.OrganizationID, Name: row.Name, Organization: row.Organization}
		found[i] = ReceivedInvitation{
			Tenant:     tenant,
			Email:      row.Email,
			Role:       access.Role(row.Role),
			HasAccount: row.HasAccount,
			id:         row.InvitationID,
		}
	}
	return found, nil
}

// Join accepts an invitation, and signs the person in. A link alone never opens an account that exists: that takes
// its password, or a visitor who is signed in to it. If there is no account yet, it is created with the password.
func (a *Accounts) Join(ctx context.Context, token, password string, visitor access.Caller) (Session, error) {
	invitation, err := a.InvitationByToken(ctx, token)
	if err != nil {
		return Session{}, err
	}
	user, err := a.invitedUser(ctx, invitation, password, visitor)
	if err != nil {
		return Session{}, err
	}
	err = a.withTenantLock(ctx, invitation.Tenant, func(q *db.Queries) error {
		if err := invitation.claim(ctx, q); err != nil {
			return err
		}
		if !invitation.HasAccount {
			if _, err := saveUser(ctx, q, user); err != nil {
				return err
			}
		}
		if err := invitation.addMember(ctx, q, user.ID, visitor.Address); err != nil {
			return err
		}
		by := access.Caller{Address: visitor.Address}
		return auditInAllTenants(ctx, q, user.ID, by, "session.start", "With an invitation")
	})
	if err != nil {
		return Session{}, err
	}
	return Session{User: user.ID, Epoch: user.Epoch, Tenant: invitation.Tenant.ID}, nil
}

// invitedUser returns the invited person's account, once the visitor has proved that it is theirs.
// If there is none, it returns a new one that has yet to be saved.
func (a *Accounts) invitedUser(
	ctx context.Context, invitation ReceivedInvitation, password string, visitor access.Caller,
) (db.User, error) {
	if invitation.HasAccount && visitor.Email == invitation.Email {
		return userByEmail(ctx, a.queries, invitation.Email)
	}
	if invitation.HasAccount {
		return a.authenticate(ctx, invitation.Email, password, visitor.Address)
	}
	var problems problem.List
	checkPassword(password, &problems)
	if err := problems.Err("The account was not created."); err != nil {
		return db.User{}, err
	}
	return db.User{ID: db.NewID(), Email: invitation.Email, PasswordHash: hashPassword(password)}, nil
}

// claim deletes the invitation. Of two requests with the same link, only the first succeeds.
func (i ReceivedInvitation) claim(ctx context.Context, q *db.Queries) error {
	_, err := q.DeleteInvitation(ctx, db.DeleteInvitationParams{TenantID: i.Tenant.ID, ID: i.id})
	if db.IsNoRows(err) {
		return errNoInvitation
	}
	if err != nil {
		return fmt.Errorf("claim the invitation: %w", err)
	}
	return nil
}

// addMember gives a user the role of a claimed invitation. The tenant must be locked.
func (i ReceivedInvitation) addMember(ctx context.Context, q *db.Queries, userID uuid.UUID, address string) error {
	invitee := access.Caller{Tenant: i.Tenant, Name: i.Email, Address: address}
	return setRole(ctx, q, invitee, Member{ID: userID, Email: i.Email, Role: i.Role})
}
