package views

import (
	"fmt"

	"millrace/app/service/catalog"
)

// Releases is the tab that shows a workflow's environments, and promotes versions to them.
type Releases struct {
	Workflow
	// Environments ends with prod.
	Environments []catalog.Environment
	Evaluations  []catalog.Evaluation
	Candidates   []Candidate
	// Next is the cursor of the next page of candidates, or "".
	Next string
}

// Candidate is a version that could be promoted.
type Candidate struct {
	catalog.Revision
	// Results has its latest result in each of Releases.Evaluations, or nil where it has none.
	Results []*catalog.Result
}

// ReleasesURL returns the address of a workflow's Releases tab.
func ReleasesURL(name string) string { return WorkflowURL(name) + releasesTab.path }

func (r Releases) prodHasVersion() bool { return r.Environments[len(r.Environments)-1].Version > 0 }

func (r Releases) gateOptions() []Option {
	return append([]Option{{Label: "No gate"}}, evaluationOptions(r.Evaluations)...)
}

// evaluateLabel returns the accessible name of an Evaluate button. last is the version's latest result, or nil.
func evaluateLabel(version int, e catalog.Evaluation, last *catalog.Result) string {
	if last != nil {
		return fmt.Sprintf("Evaluate again: version %d with %s", version, e.Name)
	}
	return fmt.Sprintf("Evaluate version %d with %s", version, e.Name)
}

const noEvaluationHint = "A gate needs one. Open a run that went as it should, and save it as a case."
