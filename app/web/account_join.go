package web

import (
	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/views"
)

func showOffer(q *request) error { return q.renderOffer(q.query("token"), nil) }

func (q *request) renderOffer(token string, refusal *problem.Error) error {
	offer, err := q.Accounts.InvitationByToken(q.ctx, token)
	if err != nil {
		return err
	}
	visitor, err := q.visitor()
	if err != nil {
		return err
	}
	page := views.Join{ReceivedInvitation: offer, Token: token, SignedIn: visitor.Email == offer.Email, HasSSO: q.Accounts.SSO != nil, Refusal: refusal}
	return q.render(statusOf(refusal), page.Page())
}

// visitor is whoever is signed in at a page that needs no sign-in. Mostly that is nobody.
func (q *request) visitor() (access.Caller, error) {
	visitor, err := q.Accounts.BySession(q.ctx, q.session(q.ctx))
	visitor.Address = q.caller.Address
	if problem.Is(err, problem.Unauthorized) {
		return visitor, nil
	}
	return visitor, err
}

func join(q *request) error {
	visitor, err := q.visitor()
	if err != nil {
		return err
	}
	session, err := q.Accounts.Join(q.ctx, q.form("token"), q.form("password"), visitor)
	if err != nil {
		return q.renderOffer(q.form("token"), q.Explain(err))
	}
	return q.beginSession(session, "/", nil, nil)
}
