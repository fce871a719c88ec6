package account

import (
	"cmp"
	"context"
	"fmt"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/service/audit"
	"millrace/app/service/live"
	"millrace/db"
)

// userByEmail returns an error that satisfies db.IsNoRows if nobody has the address.
func userByEmail(ctx context.Context, q *db.Queries, email string) (db.User, error) {
	user, err := q.UserByEmail(ctx, email)
	if err != nil {
		return db.User{}, fmt.Errorf("find a user: %w", err)
	}
	return user, nil
}

// lockUserByEmail is userByEmail for a transaction that goes on to change the user.
func lockUserByEmail(ctx context.Context, q *db.Queries, email string) (db.User, error) {
	user, err := q.LockUserByEmail(ctx, email)
	if err != nil {
		return db.User{}, fmt.Errorf("lock a user: %w", err)
	}
	return user, nil
}

// saveUser creates or updates a user, and returns a session for them. A new password ends their other sessions.
func saveUser(ctx context.Context, q *db.Queries, user db.User) (Session, error) {
	epoch, err := q.SaveUser(ctx, db.SaveUserParams{
		ID:           user.ID,
		Email:        user.Email,
		PasswordHash: user.PasswordHash,
		Vouched:      user.Vouched,
		Identity:     user.Identity,
	})
	if err != nil {
		return Session{}, fmt.Errorf("save the user: %w", err)
	}
	if epoch != user.Epoch {
		if err := live.Send(ctx, q, live.AccessChanged); err != nil {
			return Session{}, err
		}
	}
	return Session{User: user.ID, Epoch: epoch}, nil
}

// deleteUserWithoutTenants deletes a user if they are not a member of any tenant.
func deleteUserWithoutTenants(ctx context.Context, q *db.Queries, userID uuid.UUID) error {
	if err := q.DeleteUserIfAlone(ctx, userID); err != nil {
		return fmt.Errorf("delete a user without tenants: %w", err)
	}
	return nil
}

// membershipsOf lists a user's memberships, in the order in which their tenants were created.
func membershipsOf(ctx context.Context, q *db.Queries, userID uuid.UUID) ([]db.MembershipsOfRow, error) {
	memberships, err := q.MembershipsOf(ctx, userID)
	if err != nil {
		return nil, fmt.Errorf("list a user's memberships: %w", err)
	}
	return memberships, nil
}

func tenantOf(m db.MembershipsOfRow) access.Tenant {
	return access.Tenant{ID: m.ID, OrganizationID: m.OrganizationID, Name: m.Name, Organization: m.Organization}
}

// auditInAllTenants records an action on a user's account in the audit log of each of their tenants.
// Only the Name and the Address of by are used. If it has no name, the user is the actor.
func auditInAllTenants(ctx context.Context, q *db.Queries, userID uuid.UUID, by access.Caller, action, detail string) error {
	memberships, err := membershipsOf(ctx, q, userID)
	if err != nil {
		return err
	}
	var entries []audit.Entry
	for _, m := range memberships {
		actor := access.Caller{Tenant: tenantOf(m), Name: cmp.Or(by.Name, m.Email), Address: by.Address}
		entries = append(entries, audit.NewEntry(actor, action, m.Email, "%s", detail))
	}
	return audit.Record(ctx, q, entries...)
}
