package web

import "millrace/views"

func showTenant(q *request) error { return q.renderTenant(nil) }

func setRequiresReview(q *request) error {
	if err := q.Catalog.SetRequiresReview(q.ctx, q.caller, q.form("required") == "true"); err != nil {
		return q.redirectRefusal(views.TenantURL, err)
	}
	return q.redirect(views.TenantURL, nil)
}

func createTenant(q *request) error {
	tenant, _, err := q.Accounts.NewTenant(q.ctx, q.caller, q.form("organization"), q.form("name"), "")
	if err != nil {
		return q.renderTenant(err)
	}
	notice := successNotice("This is " + tenant.Path() + ", and you are its admin. Switch tenants at the top of the menu.")
	return q.enterTenant(tenant.ID, views.PeopleURL, notice)
}

func (q *request) renderTenant(formErr error) error {
	page, err := q.settingsPage(formErr)
	if err != nil {
		return err
	}
	requiresReview, err := q.Catalog.RequiresReview(q.ctx, q.caller.Tenant)
	if err != nil {
		return err
	}
	return q.render(statusOf(page.Refusal), page.Tenant(requiresReview, q.Accounts.CanCreateOrganization(q.caller)))
}
