package web

import (
	"fmt"

	"github.com/google/uuid"

	"millrace/app/core/problem"
	"millrace/app/service/catalog"
	"millrace/app/service/history"
	"millrace/views"
)

// returnToFixedRun answers the save of someone who came to the editor to fix a run. It leads
// to the page where they go on, and says whether Retry would use the version that they have saved.
func (q *request) returnToFixedRun(id uuid.UUID, text string, saved catalog.Saved) error {
	entry := saved.Entries[0]
	page, advice, err := q.adviseRetry(id, entry)
	if problem.Is(err, problem.NotFound) { // The run has been deleted for its age.
		return q.redirect(views.WorkflowURL(entry.Name), savedNotice(text, saved))
	}
	if err != nil {
		return err
	}
	// The advice already says what the version waits for.
	return q.redirect(page, savedNotice(text+" "+advice, catalog.Saved{Warnings: saved.Warnings}))
}

func (q *request) adviseRetry(id uuid.UUID, entry catalog.Entry) (page, advice string, _ error) {
	root, isOwn, err := q.rootOf(id)
	if err != nil {
		return "", "", err
	}
	page = views.RunURL(root.ID)
	if !root.CanRetry() {
		return views.RunURL(id), whyNoRetry(root) + waitsFor(entry), nil
	}
	retriedAs, err := q.History.RetriedAs(q.ctx, q.caller.Tenant, root.Summary)
	if err != nil {
		return "", "", err
	}
	if retriedAs != uuid.Nil {
		return q.adviseRetry(retriedAs, entry)
	}
	environment, version := catalog.Prod, entry.VersionRef
	if isOwn && root.Environment != "" {
		w, err := q.Catalog.InEnvironment(q.ctx, q.caller, entry.Name, root.Environment)
		if problem.Is(err, problem.Conflict) {
			return views.ReleasesURL(entry.Name), "Retry needs a version in " + root.Environment + ".", nil
		}
		if err != nil {
			return "", "", err
		}
		environment, version = root.Environment, w.VersionRef
	}
	switch {
	case entry.Review == catalog.Pending:
		return page, fmt.Sprintf("It waits for review, so for now Retry uses version %d, without your change.", version.Version), nil
	case version.Hash != entry.Latest.Hash:
		const stale = "Retry uses version %d, which is in %s. Promote version %d to %[2]s, and then retry the run."
		return views.ReleasesURL(entry.Name), fmt.Sprintf(stale, version.Version, environment, entry.Latest.Version), nil
	case root.ID != id:
		return page, "Retry goes on with it from this parent run, which takes its child up where it stopped.", nil
	default:
		return page, "Retry goes on with it.", nil
	}
}

// rootOf reads the run that Retry works on, which for a child is the one at the top.
// isOwn is set if the given run follows the version of that root, as an inline child does.
func (q *request) rootOf(id uuid.UUID) (root *history.Run, isOwn bool, _ error) {
	r, err := q.History.Run(q.ctx, q.caller.Tenant, id, history.Brief)
	if err != nil || len(r.Ancestors) == 0 {
		return r, true, err
	}
	root, err = q.History.Run(q.ctx, q.caller.Tenant, r.Ancestors[0], history.Brief)
	return root, len(r.Inline) == len(r.Ancestors), err
}

func whyNoRetry(root *history.Run) string {
	switch {
	case root.Case() != nil:
		return "This run is a case, so it has no Retry. Evaluate the new version."
	case root.Test != nil:
		return "This run is a test, so it has no Retry."
	default:
		return fmt.Sprintf("There is nothing to retry, since the run of %s is %s.", root.Workflow, root.Status)
	}
}

// waitsFor says what keeps a saved version from running, after a space; "" if nothing does.
func waitsFor(entry catalog.Entry) string {
	switch {
	case entry.Review == catalog.Pending:
		return " It runs once an admin has approved it."
	case entry.AwaitsPromotion():
		return " It runs once it has been promoted to prod."
	default:
		return ""
	}
}
