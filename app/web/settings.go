package web

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/a-h/templ"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/service/account"
	"millrace/views"
)

// settings is the frame of a page that may be the answer to one of its own forms, which err has refused.
func (q *request) settings(err error) (views.Settings, error) {
	s := views.Settings{Frame: q.frame()}
	if isRefusal(err) || problem.Is(err, problem.TooMany) {
		s.Typed, s.Refusal = q.r.PostForm, q.Explain(err)
		return s, nil
	}
	return s, err
}

func statusOf(refusal *problem.Error) int {
	if refusal == nil {
		return http.StatusOK
	}
	return int(refusal.Code)
}

func (q *request) showSettings(s views.Settings, page templ.Component, err error) error {
	if err != nil {
		return err
	}
	return q.render(statusOf(s.Refusal), page)
}

func showAccount(q *request) error { return q.renderAccount(nil) }

func (q *request) renderAccount(refusal error) error {
	s, err := q.settings(refusal)
	hasPassword, readErr := q.Accounts.HasPassword(q.ctx, q.caller)
	return q.showSettings(s, s.Account(hasPassword), cmp.Or(err, readErr))
}

func changePassword(q *request) error {
	session, err := q.Accounts.ChangePassword(q.ctx, q.caller, q.form("current"), q.form("password"))
	if err != nil {
		return q.renderAccount(err)
	}
	return q.beginSession(session, views.SettingsURL, &views.Notice{Tone: views.Good, Text: "The password is changed, and your other sessions have ended."}, nil)
}

func showTokens(q *request) error { return q.renderTokens("", nil) }

func (q *request) renderTokens(made string, refusal error) error {
	s, err := q.settings(refusal)
	tokens, readErr := q.Accounts.Tokens(q.ctx, q.caller)
	return q.showSettings(s, s.Tokens(tokens, made), cmp.Or(err, readErr))
}

// createToken answers with the page itself: a redirect would have to park the token in the session.
func createToken(q *request) error {
	days, _ := strconv.ParseInt(q.form("days"), 10, 16) // 0 is refused.
	token, err := q.Accounts.NewToken(q.ctx, q.caller, q.form("name"), access.Role(q.form("role")), time.Now().AddDate(0, 0, int(days)))
	if err != nil {
		return q.renderTokens("", err)
	}
	return q.renderTokens(token.Secret, nil)
}

func revokeToken(q *request) error {
	return q.backTo(views.TokensURL, q.Accounts.RevokeToken(q.ctx, q.caller, q.id()))
}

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

func showTenant(q *request) error { return q.renderTenant(nil) }

func (q *request) renderTenant(refusal error) error {
	s, err := q.settings(refusal)
	required, readErr := q.Catalog.RequiresReview(q.ctx, q.caller.Tenant)
	return q.showSettings(s, s.Tenant(required, q.Accounts.CanCreateOrganization(q.caller)), cmp.Or(err, readErr))
}

func requireReview(q *request) error {
	return q.backTo(views.TenantURL, q.Catalog.SetRequiresReview(q.ctx, q.caller, q.form("required") == "true"))
}

func createTenant(q *request) error {
	tenant, _, err := q.Accounts.NewTenant(q.ctx, q.caller, q.form("organization"), q.form("name"), "")
	if err != nil {
		return q.renderTenant(err)
	}
	session := q.session(q.ctx)
	session.Tenant = tenant.ID
	text := "This is " + tenant.Path() + ", and you are its admin. Switch tenants at the top of the menu."
	return q.chooseTenant(session, views.PeopleURL, &views.Notice{Tone: views.Good, Text: text})
}
