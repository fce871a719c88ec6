package web

import (
	"cmp"
	"net/http"

	"millrace/app/service/catalog"
	"millrace/app/service/gallery"
	"millrace/views"
)

func (q *request) template() (page views.Template, err error) {
	page.Frame = q.frame()
	if page.Template, err = q.Gallery.Get(q.ctx, q.caller.Tenant, q.param("template")); err != nil {
		return page, err
	}
	known, err := q.Catalog.Names(q.ctx, q.caller.Tenant)
	needs, needsErr := q.Gallery.Needs(q.ctx, q.caller.Tenant, page.Template)
	page.Order.Name, page.Wants = catalog.FreeName(known, page.Kind, page.Name), needs
	return page, cmp.Or(err, needsErr)
}

func showTemplate(q *request) error {
	page, err := q.template()
	if err != nil {
		return err
	}
	return q.render(http.StatusOK, page.Page())
}

func cloneTemplate(q *request) error {
	page, err := q.template()
	if err != nil {
		return err
	}
	page.Order = gallery.Order{Name: q.form("name"), Credentials: map[string]map[string]string{}}
	_, page.Order.Variables = q.inputs(page.Variables())
	var saved catalog.Saved
	if err = q.readCredentials(&page); err == nil {
		saved, err = q.Gallery.Clone(q.ctx, q.caller, page.Template, page.Order)
	}
	if isRefusal(err) {
		page.Refusal = q.Explain(err)
		return q.render(int(page.Refusal.Code), page.Page())
	} else if err != nil {
		return err
	}
	return q.redirect(views.WorkflowURL(saved.Entries[0].Name)+"/graph", savedNotice("This is your copy. Its triggers stay off until you enable it.", saved))
}

// readCredentials fills a page with what was typed for its missing credentials, at this try or at a refused one before it.
func (q *request) readCredentials(page *views.Template) (refusal error) {
	page.KeptSecrets = map[string]string{}
	for _, n := range page.Wants {
		if n.Asks == nil || n.Met {
			continue
		}
		answers := map[string]string{}
		for _, key := range n.Asks.Keys() {
			answers[key] = q.form(views.AnswerName(n, key))
		}
		page.Order.Credentials[n.Name] = answers
		if kept := q.form(views.KeptSecretName(n)); kept != "" && answers["secret"] == "" {
			secret, err := q.Gallery.KeptSecret(q.caller, n.Name, kept)
			answers["secret"], refusal = secret, cmp.Or(refusal, err)
		}
		if answers["secret"] != "" {
			page.KeptSecrets[n.Name] = q.Gallery.KeepSecret(q.caller, n.Name, answers["secret"])
		}
	}
	return refusal
}
