package web

import (
	"net/http"

	"millrace/app/service/catalog"
	"millrace/app/service/gallery"
	"millrace/views"
)

func showTemplate(q *request) error {
	page, err := q.templatePage()
	if err != nil {
		return err
	}
	return q.render(http.StatusOK, page.Page())
}

func cloneTemplate(q *request) error {
	page, err := q.templatePage()
	if err != nil {
		return err
	}
	_, variables := q.inputs(page.Variables())
	page.Order = gallery.CloneOptions{Name: q.form("name"), Variables: variables}
	if err := q.readCredentials(&page); err != nil {
		return q.refuseClone(page, err)
	}
	saved, err := q.Gallery.Clone(q.ctx, q.caller, page.Template, page.Order)
	if err != nil {
		return q.refuseClone(page, err)
	}
	notice := savedNotice("This is your copy. Its triggers stay off until you enable it.", saved)
	return q.redirect(views.WorkflowURL(saved.Entries[0].Name)+"/graph", notice)
}

// refuseClone shows the form again, as it was typed. It returns an error that is not a refusal as it is.
func (q *request) refuseClone(page views.GalleryTemplate, err error) error {
	if !isRefusal(err) {
		return err
	}
	page.Refusal = q.Explain(err)
	return q.render(statusOf(page.Refusal), page.Page())
}

// templatePage reads a template and what it needs, and suggests a name for the copy.
func (q *request) templatePage() (views.GalleryTemplate, error) {
	frame := q.frame()
	t, err := q.Gallery.Get(q.ctx, q.caller.Tenant, q.param("template"))
	if err != nil {
		return views.GalleryTemplate{}, err
	}
	taken, err := q.Catalog.Names(q.ctx, q.caller.Tenant)
	if err != nil {
		return views.GalleryTemplate{}, err
	}
	needs, err := q.Gallery.Needs(q.ctx, q.caller.Tenant, t)
	if err != nil {
		return views.GalleryTemplate{}, err
	}
	order := gallery.CloneOptions{Name: catalog.FreeName(taken, t.Kind, t.Name)}
	return views.GalleryTemplate{Frame: frame, Template: t, TenantNeeds: needs, Order: order}, nil
}

// readCredentials fills the page with what was typed for the missing credentials. A secret may also come, encrypted,
// from an earlier try that was refused. It reads on after an error, so that the form loses none of the other answers,
// and returns the first.
func (q *request) readCredentials(page *views.GalleryTemplate) error {
	page.Order.Credentials = map[string]map[string]string{}
	page.KeptSecrets = map[string]string{}
	var firstErr error
	for _, need := range page.TenantNeeds {
		if need.Asks == nil || need.Met {
			continue
		}
		answers := map[string]string{}
		for _, key := range need.Asks.Keys() {
			answers[key] = q.form(views.CredentialFieldName(need, key))
		}
		page.Order.Credentials[need.Name] = answers

		if kept := q.form(views.KeptSecretFieldName(need)); kept != "" && answers["secret"] == "" {
			decrypted, err := q.Gallery.OpenSecret(q.caller, need.Name, kept)
			if err != nil && firstErr == nil {
				firstErr = err
			}
			answers["secret"] = decrypted
		}
		if answers["secret"] != "" {
			page.KeptSecrets[need.Name] = q.Gallery.SealSecret(q.caller, need.Name, answers["secret"])
		}
	}
	return firstErr
}
