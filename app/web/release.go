package web

import (
	"cmp"
	"fmt"

	"millrace/app/catalog"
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
	return q.redirect(q.r.URL.Path, &views.Notice{Tone: views.Good, Text: fmt.Sprintf("Version %d is in %s.", version, to)})
}

func setGate(q *request) error {
	return q.backTo(views.ReleasesURL(q.param("name")), q.Catalog.SetGate(q.ctx, q.caller, q.param("name"), q.form("environment"), q.form("evaluation")))
}
