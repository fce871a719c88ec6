package account

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/service/audit"
	"millrace/app/service/live"
	"millrace/db"
)

// Session is what a browser's session holds of its person.
type Session struct {
	User  uuid.UUID
	Epoch int
	// Tenant is the one that they last chose, if any.
	Tenant int64
}

var errSignedOut = problem.New(problem.Unauthorized, "Sign in to go on.")

// BySession identifies a signed-in person, in their chosen tenant or else their first.
func (a *Accounts) BySession(ctx context.Context, s Session) (access.Caller, error) {
	rows, err := a.queries.MembershipsOf(ctx, s.User)
	if err != nil || len(rows) == 0 || rows[0].Epoch != s.Epoch {
		return access.Caller{}, cmp.Or[error](err, errSignedOut)
	}
	callers := callersOf(s.User, rows, "")
	caller := callers[max(slices.IndexFunc(callers, func(c access.Caller) bool { return c.Tenant.ID == s.Tenant }), 0)]
	for _, c := range callers {
		caller.Tenants = append(caller.Tenants, c.Tenant)
	}
	return caller, nil
}

func callersOf(user uuid.UUID, rows []db.MembershipsOfRow, address string) []access.Caller {
	callers := make([]access.Caller, len(rows))
	for i, row := range rows {
		tenant := access.Tenant{ID: row.ID, OrganizationID: row.OrganizationID, Name: row.Name, Organization: row.Organization}
		callers[i] = access.Caller{Tenant: tenant, Name: row.Email, Address: address, Role: access.Role(row.Role), User: user, Email: row.Email}
	}
	return callers
}

// recordEverywhere tells each of a person's tenants of something that concerns their account. By default they are its actor.
func recordEverywhere(ctx context.Context, q *db.Queries, user uuid.UUID, by access.Caller, action, detail string) error {
	rows, err := q.MembershipsOf(ctx, user)
	if err != nil {
		return err
	}
	var entries []audit.Entry
	for _, c := range callersOf(user, rows, by.Address) {
		c.Name = cmp.Or(by.Name, c.Name)
		entries = append(entries, audit.Did(c, action, c.Email, "%s", detail))
	}
	return audit.Record(ctx, q, entries...)
}

// SignIn checks a password that was sent from a network address.
func (a *Accounts) SignIn(ctx context.Context, email, password, address string) (Session, error) {
	user, err := a.authenticate(ctx, normalize(email), password, address)
	if err == nil {
		err = recordEverywhere(ctx, a.queries, user.ID, access.Caller{Address: address}, "session.start", "With a password")
	}
	return Session{User: user.ID, Epoch: user.Epoch}, err
}

// SignedOut is for after a session has been destroyed.
func (a *Accounts) SignedOut(ctx context.Context, s Session, address string) error {
	return cmp.Or(recordEverywhere(ctx, a.queries, s.User, access.Caller{Address: address}, "session.end", ""), live.Send(ctx, a.queries, live.AccessChanged))
}

// HasPassword is false of someone who has only single sign-on.
func (a *Accounts) HasPassword(ctx context.Context, caller access.Caller) (bool, error) {
	user, err := a.queries.UserByEmail(ctx, caller.Email)
	return user.PasswordHash != "", err
}

// ChangePassword ends all of a person's sessions, and returns one that counts.
func (a *Accounts) ChangePassword(ctx context.Context, caller access.Caller, current, password string) (s Session, _ error) {
	var problems problem.List
	checkPassword(password, &problems)
	user, err := a.authenticate(ctx, caller.Email, current, caller.Address)
	if problem.Is(err, problem.Unauthorized) {
		problems.Errorf(problem.Path{"current"}, "is not your password")
	} else if err != nil {
		return s, err
	}
	if err := problems.Err("The password was not changed."); err != nil {
		return s, err
	}
	hash := hashPassword(password)
	err = a.transact(ctx, func(q *db.Queries) error {
		locked, err := q.LockUserByEmail(ctx, user.Email)
		if err != nil || locked.Epoch != user.Epoch {
			return cmp.Or[error](err, errSignedOut)
		}
		locked.PasswordHash = hash
		s, err = saveUser(ctx, q, locked)
		return cmp.Or(err, recordEverywhere(ctx, q, user.ID, caller, "person.password", "Changed"))
	})
	s.Tenant = caller.Tenant.ID
	return s, err
}

func saveUser(ctx context.Context, q *db.Queries, u db.User) (Session, error) {
	epoch, err := q.SaveUser(ctx, db.SaveUserParams{ID: u.ID, Email: u.Email, PasswordHash: u.PasswordHash, Vouched: u.Vouched, Identity: u.Identity})
	if err == nil && epoch != u.Epoch {
		err = live.Send(ctx, q, live.AccessChanged)
	}
	return Session{User: u.ID, Epoch: epoch}, err
}
