package views

import (
	"fmt"

	"millrace/app/core/access"
	"millrace/app/service/catalog"
)

// Releases is the tab of a workflow's environments.
type Releases struct {
	Workflow
	Environments []catalog.Environment
	Evaluations  []catalog.Evaluation
	Candidates   []Candidate
	Next         string
}

// Candidate is a version, with its latest result in each of the evaluations; nil where it has none.
type Candidate struct {
	catalog.Revision
	Results []*catalog.Result
}

// ReleasesURL is that tab's address.
func ReleasesURL(name string) string { return WorkflowURL(name) + "/releases" }

// promoted reports whether prod has a version.
func (r Releases) promoted() bool { return r.Environments[len(r.Environments)-1].Version > 0 }

func (r Releases) gateOptions() []Option {
	all := []Option{{"", "No gate"}}
	for _, e := range r.Evaluations {
		all = append(all, Option{e.Name, title(e.Entry)})
	}
	return all
}

func evaluateLabel(version int, e catalog.Evaluation, last *catalog.Result) string {
	if last != nil {
		return fmt.Sprintf("Evaluate again: version %d with %s", version, e.Name)
	}
	return fmt.Sprintf("Evaluate version %d with %s", version, e.Name)
}

func (r Releases) changes() bool { return r.Caller.Can(access.Write) && !r.Archived }
