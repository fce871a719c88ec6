package web

import (
	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/views"
)

func showInvitation(q *request) error {
	return q.renderInvitation(q.query("token"), nil)
}

func (q *request) renderInvitation(token string, refusal *problem.Error) error {
	invitation, err := q.Accounts.InvitationByToken(q.ctx, token)
	if err != nil {
		return err
	}
	visitor, err := q.visitor()
	if err != nil {
		return err
	}
	page := views.Join{
		ReceivedInvitation: invitation,
		Token:              token,
		SignedIn:           visitor.Email == invitation.Email,
		HasSSO:             q.Accounts.SSO != nil,
		Refusal:            refusal,
	}
	return q.render(statusOf(refusal), page.Page())
}

// visitor identifies the caller on a page that needs no sign-in. If nobody is signed in, only the address is set.
func (q *request) visitor() (access.Caller, error) {
	visitor, err := q.Accounts.BySession(q.ctx, q.session(q.ctx))
	if err != nil && !problem.Is(err, problem.Unauthorized) {
		return access.Caller{}, err
	}
	visitor.Address = q.caller.Address
	return visitor, nil
}

func acceptInvitation(q *request) error {
	visitor, err := q.visitor()
	if err != nil {
		return err
	}
	session, err := q.Accounts.Join(q.ctx, q.form("token"), q.form("password"), visitor)
	if err != nil {
		return q.renderInvitation(q.form("token"), q.Explain(err))
	}
	return q.beginSession(session, "/", nil)
}
