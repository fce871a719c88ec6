package web

import (
	"cmp"

	"millrace/views"
)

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
