package web

import (
	"cmp"

	"millrace/app/core/access"
	"millrace/app/service/account"
	"millrace/views"
)

func showPeople(q *request) error { return q.renderPeople(account.Invitation{}, nil) }

func (q *request) renderPeople(made account.Invitation, refusal error) error {
	s, err := q.settings(refusal)
	members, membersErr := q.Accounts.Members(q.ctx, q.caller.Tenant)
	open, openErr := q.Accounts.Invitations(q.ctx, q.caller.Tenant)
	return q.showSettings(s, s.People(members, open, made), cmp.Or(err, membersErr, openErr))
}

func invite(q *request) error {
	made, err := q.Accounts.Invite(q.ctx, q.caller, q.form("email"), access.Role(q.form("role")))
	if err != nil {
		made.Link = ""
	}
	return q.renderPeople(made, err)
}

func withdrawInvitation(q *request) error {
	return q.backTo(views.PeopleURL, q.Accounts.WithdrawInvitation(q.ctx, q.caller, q.id()))
}

func setRole(q *request) error {
	m, err := q.Accounts.SetRole(q.ctx, q.caller, q.param("person"), access.Role(q.form("role")))
	return q.afterChangeOf(m, "The role of "+m.Email+" is now "+string(m.Role)+".", err)
}

func removePerson(q *request) error {
	m, err := q.Accounts.RemoveMember(q.ctx, q.caller, q.param("person"))
	return q.afterChangeOf(m, "Removed "+m.Email+". Their tokens no longer work."+views.ReturnWarning(m), err)
}

func (q *request) afterChangeOf(m account.Member, text string, err error) error {
	switch notice := (&views.Notice{Tone: views.Good, Text: text}); {
	case err != nil:
		return q.backTo(views.PeopleURL, err)
	case m.ID == q.caller.User && m.Role != access.Admin:
		return q.redirect("/", notice)
	default:
		return q.redirect(views.PeopleURL, notice)
	}
}
