package web

import (
	"millrace/app/core/access"
	"millrace/app/service/account"
	"millrace/views"
)

func showPeople(q *request) error { return q.renderPeople(account.Invitation{}, nil) }

// invite answers with the page itself, since a redirect would have to store the link in the session.
func invite(q *request) error {
	invitation, err := q.Accounts.Invite(q.ctx, q.caller, q.form("email"), access.Role(q.form("role")))
	if err != nil {
		return q.renderPeople(account.Invitation{}, err)
	}
	return q.renderPeople(invitation, nil)
}

// renderPeople shows the members and the open invitations, and the link of created unless that is the zero value.
func (q *request) renderPeople(created account.Invitation, formErr error) error {
	page, err := q.settingsPage(formErr)
	if err != nil {
		return err
	}
	members, err := q.Accounts.Members(q.ctx, q.caller.Tenant)
	if err != nil {
		return err
	}
	invitations, err := q.Accounts.Invitations(q.ctx, q.caller.Tenant)
	if err != nil {
		return err
	}
	return q.render(statusOf(page.Refusal), page.People(members, invitations, created))
}

func withdrawInvitation(q *request) error {
	if err := q.Accounts.WithdrawInvitation(q.ctx, q.caller, q.id()); err != nil {
		return q.redirectRefusal(views.PeopleURL, err)
	}
	return q.redirect(views.PeopleURL, nil)
}

func setRole(q *request) error {
	member, err := q.Accounts.SetRole(q.ctx, q.caller, q.param("person"), access.Role(q.form("role")))
	if err != nil {
		return q.redirectRefusal(views.PeopleURL, err)
	}
	notice := successNotice("The role of " + member.Email + " is now " + string(member.Role) + ".")
	return q.redirect(q.pageAfterChanging(member), notice)
}

func removeMember(q *request) error {
	member, err := q.Accounts.RemoveMember(q.ctx, q.caller, q.param("person"))
	if err != nil {
		return q.redirectRefusal(views.PeopleURL, err)
	}
	notice := successNotice("Removed " + member.Email + ". Their tokens no longer work." + views.RemovalWarning(member))
	return q.redirect(q.pageAfterChanging(member), notice)
}

// pageAfterChanging returns the People page, or the home page for a caller who has just given up being an admin.
func (q *request) pageAfterChanging(member account.Member) string {
	if member.ID == q.caller.User && member.Role != access.Admin {
		return "/"
	}
	return views.PeopleURL
}
