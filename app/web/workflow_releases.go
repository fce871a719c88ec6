package web

import (
	"fmt"

	"millrace/app/service/catalog"
	"millrace/views"
)

const releasesPerPage = 10

func showReleases(q *request) error {
	w, err := q.workflowPage()
	if err != nil {
		return err
	}
	page := views.Releases{Workflow: w}
	page.Environments, err = q.Catalog.Environments(q.ctx, w.Workflow)
	if err != nil {
		return err
	}
	page.Evaluations, err = q.Evaluations.ForWorkflow(q.ctx, w.Workflow)
	if err != nil {
		return err
	}
	versions, err := q.Catalog.History(q.ctx, w.Tenant, w.Entry, q.page(releasesPerPage))
	if err != nil {
		return err
	}
	page.Next = versions.Next
	for _, version := range versions.Items {
		candidate := views.Candidate{Revision: version}
		for _, e := range page.Evaluations {
			result, err := q.Catalog.LatestResult(q.ctx, w.Workflow, e, version.Hash)
			if err != nil {
				return err
			}
			candidate.Results = append(candidate.Results, result)
		}
		page.Candidates = append(page.Candidates, candidate)
	}
	return q.renderLive(page)
}

func promoteVersion(q *request) error {
	version := q.formInt("version")
	environment := q.form("environment")
	if err := q.Catalog.Promote(q.ctx, q.caller, q.param("name"), environment, version); err != nil {
		return q.redirectRefusal(q.r.URL.Path, err)
	}
	text := fmt.Sprintf("Version %d is in %s.", version, environment)
	if environment == catalog.Prod {
		text += " It is what runs, until another is promoted."
	}
	return q.redirect(q.r.URL.Path, successNotice(text))
}

// clearProd takes the version out of prod, so that the latest version runs again.
func clearProd(q *request) error {
	name := q.param("name")
	if err := q.Catalog.ClearEnvironment(q.ctx, q.caller, name, catalog.Prod, q.formInt("latest")); err != nil {
		return q.redirectRefusal(views.ReleasesURL(name), err)
	}
	w, err := q.workflow()
	if err != nil {
		return err
	}
	text := fmt.Sprintf("Version %d runs now, and later versions will run without a promotion.", w.Version)
	return q.redirect(views.ReleasesURL(name), successNotice(text))
}

func setGate(q *request) error {
	name := q.param("name")
	environment := q.form("environment")
	gate := q.form("evaluation")
	if err := q.Catalog.SetGate(q.ctx, q.caller, name, environment, gate); err != nil {
		return q.redirectRefusal(views.ReleasesURL(name), err)
	}
	text := fmt.Sprintf("The gate of %s is %s.", environment, gate)
	if gate == "" {
		text = environment + " has no gate."
	}
	return q.redirect(views.ReleasesURL(name), successNotice(text+" What runs has not changed."))
}
