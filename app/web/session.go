package web

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/redact"
	"millrace/app/service/account"
	"millrace/views"
)

// The keys of a session. Their values are stored with it.
const (
	personKey   = "person"
	ssoStateKey = "errand"
	noticeKey   = "notice"
	// unsentFormKey is set when a form arrives after its session has ended, until the first page after the sign-in.
	unsentFormKey = "unsent"
)

var errNotMember = problem.New(problem.Forbidden,
	"You no longer belong to the tenant that this page showed, so nothing was done. Ask one of its admins for an invitation.")

// session returns who is signed in to the session that ctx holds, or the zero value if nobody is.
func (q *request) session(ctx context.Context) account.Session {
	var session account.Session
	_ = json.Unmarshal(q.Sessions.GetBytes(ctx, personKey), &session)
	return session
}

// putInSession stores a value in the session, as JSON.
func (q *request) putInSession(key string, v any) error {
	encoded, err := json.Marshal(v)
	if err != nil {
		return fmt.Errorf("encode the session's %s: %w", key, err)
	}
	q.Sessions.Put(q.ctx, key, encoded)
	return nil
}

// beginSession signs a person in and redirects to next. It renews the session's token, so that a token which an
// attacker planted beforehand is worthless.
func (q *request) beginSession(session account.Session, next string, notice *views.Notice) error {
	if err := q.Sessions.RenewToken(q.ctx); err != nil {
		return fmt.Errorf("renew the session's token: %w", err)
	}
	if err := q.putInSession(personKey, session); err != nil {
		return err
	}
	return q.redirect(next, notice)
}

// authorize identifies the person in the session that ctx holds, and checks that they have the route's permission.
// With an error it still returns what is known of the caller, for the error page.
//
// A page names its tenant in its addresses and in the requests of its scripts, and that overrides the session's. So a
// tab keeps acting in the tenant that it shows after another tab has switched.
func (q *request) authorize(ctx context.Context) (access.Caller, error) {
	named := q.namedTenant()
	caller, err := q.callerIn(ctx, named)
	if err != nil {
		return caller, err
	}
	if named != 0 && named != caller.Tenant.ID {
		// The person is led back to the tenant that they were working in.
		caller, err = q.callerIn(ctx, 0)
		if err != nil {
			return caller, err
		}
		return caller, errNotMember
	}
	redact.RevealTo(q.ctx, caller)
	return caller, caller.Require(q.permission)
}

// callerIn returns the session's person in a tenant or, given 0, in the session's own.
// If they don't belong to that tenant, it returns them in their first.
func (q *request) callerIn(ctx context.Context, tenantID int64) (access.Caller, error) {
	session := q.session(ctx)
	if tenantID != 0 {
		session.Tenant = tenantID
	}
	caller, err := q.Accounts.BySession(q.ctx, session)
	caller.Address = q.Address(q.r)
	return caller, err
}

// namedTenant returns the id of the tenant that the request names, or 0 if it names none.
func (q *request) namedTenant() int64 {
	id, _ := strconv.ParseInt(cmp.Or(q.r.Header.Get("X-Tenant"), q.query(tenantParameter)), 10, 64)
	return id
}

// tenantForLinks returns the id of the tenant that addresses must name, or 0 for someone who has only one tenant.
func (q *request) tenantForLinks() int64 {
	if len(q.caller.Tenants) < 2 {
		return 0
	}
	return q.caller.Tenant.ID
}
