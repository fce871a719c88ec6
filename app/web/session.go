package web

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"

	"millrace/app/core/access"
	"millrace/app/redact"
	"millrace/app/service/account"
	"millrace/views"
)

// The keys of a session.
const (
	personKey   = "person"
	ssoStateKey = "errand"
	noticeKey   = "notice"
	// unsentKey is set from when a form meets an ended session until the first page after the sign-in.
	unsentKey = "unsent"
)

func (q *request) session(ctx context.Context) (s account.Session) {
	_ = json.Unmarshal(q.Sessions.GetBytes(ctx, personKey), &s) // The zero value is nobody's.
	return s
}

func (q *request) keep(key string, v any) error {
	encoded, err := json.Marshal(v)
	q.Sessions.Put(q.ctx, key, encoded)
	return err
}

// authorize identifies the person in a session, and holds them to the route's permission.
//
// A page names its tenant in its addresses and in what its scripts send. So a tab that was left open while another
// switched acts where it says that it does.
func (q *request) authorize(ctx context.Context) (access.Caller, error) {
	session := q.session(ctx)
	named, _ := strconv.ParseInt(cmp.Or(q.r.Header.Get("X-Tenant"), q.query(tenantParameter)), 10, 64) // Absent is 0.
	session.Tenant = cmp.Or(named, session.Tenant)
	caller, err := q.Accounts.BySession(q.ctx, session)
	caller.Address = q.Address(q.r)
	if err != nil {
		return caller, err
	}
	if named != 0 && named != caller.Tenant.ID {
		return caller, errNotMember
	}
	redact.RevealTo(q.ctx, caller)
	return caller, caller.Require(q.permission)
}

// tenantToName is the tenant that addresses must name, or 0 for someone who has no other.
func (q *request) tenantToName() int64 {
	if len(q.caller.Tenants) < 2 {
		return 0
	}
	return q.caller.Tenant.ID
}

// beginSession takes a new token, so that one planted beforehand is worth nothing.
func (q *request) beginSession(session account.Session, next string, notice *views.Notice, err error) error {
	if err != nil {
		return err
	}
	if err := cmp.Or(q.Sessions.RenewToken(q.ctx), q.keep(personKey, session)); err != nil {
		return err
	}
	return q.redirect(next, notice)
}
