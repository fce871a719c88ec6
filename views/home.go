package views

import (
	"millrace/app/service/catalog"
	"millrace/app/service/history"
)

// HomeApprovals is how many approvals a page of Home holds.
const HomeApprovals = 30

// Home puts what waits for a person first.
type Home struct {
	Frame
	Approvals      history.Inbox
	Failures, Runs []history.Summary
	Chart          Chart
	Submissions    []catalog.Submission
	Rejections     []catalog.Rejection
}

func (h Home) isUnused() bool { return len(h.Runs) == 0 && h.Approvals.Own+h.Approvals.Others == 0 }

func (h Home) isPaged() bool { return h.URL.Query().Has("cursor") }

func runOf(a history.Approval) Link {
	return Link{Label: "Open the run: " + a.WorkflowTitle + " " + shortID(a.RunID), URL: RunURL(a.RunID)}
}

// reviewRowID is the same for all versions of a resource, so that its row stays in place through a rejection and a new save.
func reviewRowID(kind, name string) string { return "review-" + kind + "-" + name }
