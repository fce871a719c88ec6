package web

import (
	"fmt"

	"github.com/google/uuid"

	"millrace/app/core/problem"
	"millrace/app/service/catalog"
	"millrace/app/service/history"
	"millrace/views"
)

// returnToFixedRun answers the save of someone who came to the editor to fix a run. It redirects to the page where
// they go on, and says whether Retry would use the version that they have saved.
func (q *request) returnToFixedRun(runID uuid.UUID, text string, saved catalog.Saved) error {
	entry := saved.Entries[0]
	advice, err := q.adviseRetry(runID, entry)
	if problem.Is(err, problem.NotFound) { // Retention has deleted the run.
		return q.redirect(views.WorkflowURL(entry.Name), savedNotice(text, saved))
	}
	if err != nil {
		return err
	}
	// The advice already says what the version waits for, so the notice adds only the warnings.
	return q.redirect(advice.page, savedNotice(text+" "+advice.text, catalog.Saved{Warnings: saved.Warnings}))
}

// retryAdvice says what to do next about a failed run, and on which page.
type retryAdvice struct {
	page string
	text string
}

// adviseRetry works out how a run can be retried with the latest version of entry.
func (q *request) adviseRetry(runID uuid.UUID, entry catalog.Entry) (retryAdvice, error) {
	root, sameWorkflow, err := q.rootOf(runID)
	if err != nil {
		return retryAdvice{}, err
	}
	if !root.CanRetry() {
		return retryAdvice{page: views.RunURL(runID), text: whyNoRetry(root) + pendingNote(entry)}, nil
	}
	retriedAs, err := q.History.RetriedAs(q.ctx, q.caller.Tenant, root.Summary)
	if err != nil {
		return retryAdvice{}, err
	}
	if retriedAs != uuid.Nil {
		return q.adviseRetry(retriedAs, entry)
	}

	// Retry uses the version in the run's environment.
	environment := catalog.Prod
	used := entry.VersionRef
	if sameWorkflow && root.Environment != "" {
		environment = root.Environment
		w, err := q.Catalog.InEnvironment(q.ctx, q.caller, entry.Name, environment)
		if problem.Is(err, problem.Conflict) {
			return retryAdvice{page: views.ReleasesURL(entry.Name), text: "Retry needs a version in " + environment + "."}, nil
		}
		if err != nil {
			return retryAdvice{}, err
		}
		used = w.VersionRef
	}

	advice := retryAdvice{page: views.RunURL(root.ID)}
	switch {
	case entry.Review == catalog.Pending:
		advice.text = fmt.Sprintf("It waits for review, so for now Retry uses version %d, without your change.", used.Version)
	case used.Hash != entry.Latest.Hash:
		advice.page = views.ReleasesURL(entry.Name)
		advice.text = fmt.Sprintf("Retry uses version %d, which is in %s. Promote version %d to %s, and then retry the run.",
			used.Version, environment, entry.Latest.Version, environment)
	case root.ID != runID:
		advice.text = "Retry goes on with it from this parent run, which takes its child up where it stopped."
	default:
		advice.text = "Retry goes on with it."
	}
	return advice, nil
}

// rootOf reads the run that Retry acts on: the topmost ancestor, or the run itself if it has none. sameWorkflow is set
// if the given run follows the root's version, as the root itself and its inline children do.
func (q *request) rootOf(runID uuid.UUID) (root *history.Run, sameWorkflow bool, err error) {
	r, err := q.History.Run(q.ctx, q.caller.Tenant, runID, history.Brief)
	if err != nil {
		return nil, false, err
	}
	if len(r.Ancestors) == 0 {
		return r, true, nil
	}
	root, err = q.History.Run(q.ctx, q.caller.Tenant, r.Ancestors[0], history.Brief)
	if err != nil {
		return nil, false, err
	}
	return root, len(r.Inline) == len(r.Ancestors), nil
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

// pendingNote returns a sentence to append that says what keeps the latest version from running, or "" if nothing does.
func pendingNote(entry catalog.Entry) string {
	switch {
	case entry.Review == catalog.Pending:
		return awaitsReviewNote
	case entry.AwaitsPromotion():
		return awaitsPromotionNote
	default:
		return ""
	}
}
