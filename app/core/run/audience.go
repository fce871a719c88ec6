package run

import (
	"slices"
	"strings"

	"millrace/app/core/access"
	"millrace/app/core/problem"
)

// Audience is who may decide an approval. It is stored apart from the Terms, so that approvals can be grouped by it.
type Audience struct {
	Approvers []string `json:"approvers,omitempty"`
	Barred    []string `json:"barred,omitempty"`
	// Author is set if only the person who is testing a draft is asked.
	Author string `json:"author,omitempty"`
}

// MayDecide returns nil if the caller may decide, and otherwise the reason why not.
func (a Audience) MayDecide(caller access.Caller) error {
	if a.IsAnothersTest(caller) {
		return problem.New(problem.Forbidden, "This is a test of a draft, so only its author, %s, may decide.", a.Author)
	}
	if a.Approvers != nil && !caller.IsAmong(a.Approvers) {
		return problem.New(problem.Forbidden, "Only these may decide this: %s. Ask one of them.", strings.Join(a.Approvers, ", "))
	}
	if slices.Contains(a.Barred, caller.Person()) {
		return problem.New(problem.Forbidden, "You started this run, so someone else has to decide. Ask a colleague.")
	}
	return caller.Require(access.Trigger)
}

// IsAnothersTest reports whether the approval belongs to somebody else's test of a draft.
func (a Audience) IsAnothersTest(caller access.Caller) bool {
	return a.Author != "" && a.Author != caller.Person()
}
