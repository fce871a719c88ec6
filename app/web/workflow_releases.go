package web

import (
	"cmp"
	"fmt"

	"millrace/app/service/catalog"
	"millrace/views"
)

const releasesListed = 10

func showReleases(q *request) (err error) {
	var page views.Releases
	if page.Workflow, err = q.workflow(); err != nil {
		return err
	}
	w := page.Workflow.Workflow
	var errs [3]error
	page.Environments, errs[0] = q.Catalog.Environments(q.ctx, w)
	page.Evaluations, errs[1] = q.Evaluations.Of(q.ctx, w)
	history, err := q.Catalog.History(q.ctx, w.Tenant, w.Entry, q.page(releasesListed))
	page.Next = history.Next
	for _, revision := range history.Items {
		candidate := views.Candidate{Revision: revision, Results: make([]*catalog.Result, len(page.Evaluations))}
		for i := 0; i < len(page.Evaluations) && errs[2] == nil; i++ {
			candidate.Results[i], errs[2] = q.Catalog.LatestResult(q.ctx, w, page.Evaluations[i], revision.Hash)
		}
		page.Candidates = append(page.Candidates, candidate)
	}
	return q.showLive(page, cmp.Or(err, cmp.Or(errs[:]...)))
}

func promote(q *request) error {
	version, to := q.formNumber("version"), q.form("environment")
	if err := q.Catalog.Promote(q.ctx, q.caller, q.param("name"), to, version); err != nil {
		return q.backTo(q.r.URL.Path, err)
	}
	text := fmt.Sprintf("Version %d is in %s.", version, to)
	if to == catalog.Prod {
		text += " It is what runs, until another is promoted."
	}
	return q.redirect(q.r.URL.Path, &views.Notice{Tone: views.Good, Text: text})
}

func clearProd(q *request) error {
	page := views.ReleasesURL(q.param("name"))
	if err := q.Catalog.ClearEnvironment(q.ctx, q.caller, q.param("name"), catalog.Prod, q.formNumber("latest")); err != nil {
		return q.backTo(page, err)
	}
	w, err := q.Catalog.Workflow(q.ctx, q.caller.Tenant, q.param("name"))
	if err != nil {
		return err
	}
	text := fmt.Sprintf("Version %d runs now, and later versions will run without a promotion.", w.Version)
	return q.redirect(page, &views.Notice{Tone: views.Good, Text: text})
}

func setGate(q *request) error {
	page, name, gate := views.ReleasesURL(q.param("name")), q.form("environment"), q.form("evaluation")
	if err := q.Catalog.SetGate(q.ctx, q.caller, q.param("name"), name, gate); err != nil {
		return q.backTo(page, err)
	}
	text := fmt.Sprintf("The gate of %s is %s.", name, gate)
	if gate == "" {
		text = name + " has no gate."
	}
	return q.redirect(page, &views.Notice{Tone: views.Good, Text: text + " What runs has not changed."})
}
