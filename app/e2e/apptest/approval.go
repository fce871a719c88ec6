package apptest

import (
	"fmt"
	"net/http"

	"millrace/app/api"
)

// WaitForApprovals waits until a run and its children have at least that many approvals open, and returns them all.
func (c Client) WaitForApprovals(runID string, count int) []api.Approval {
	c.T.Helper()
	var open []api.Approval
	Until(c.T, "an approval", func() bool {
		open = c.OpenApprovals(runID)
		return len(open) >= count
	})
	return open
}

// WaitForApproval waits until a run has an approval open, and returns the first.
func (c Client) WaitForApproval(runID string) api.Approval {
	c.T.Helper()
	return c.WaitForApprovals(runID, 1)[0]
}

// OpenApprovals lists the approvals that a run and its children have open now.
func (c Client) OpenApprovals(runID string) []api.Approval {
	c.T.Helper()
	return List[api.Approval](c, "/approvals?run="+runID)
}

// Decide grants or refuses an approval.
func (c Client) Decide(approval api.Approval, approved bool, note string) {
	c.T.Helper()
	decision := api.Decision{Approved: approved, Note: note}
	Must[api.Run](c, http.MethodPost, "/approvals/"+approval.ID, toJSON(c.T, decision))
}

// DecideNext waits for a run's next approval and decides it, once for each of the answers.
func (c Client) DecideNext(runID string, answers ...bool) {
	c.T.Helper()
	for _, approved := range answers {
		c.Decide(c.WaitForApproval(runID), approved, "")
	}
}

// QuestionSpec is one approval with two fields. Its message, its approver and its timeout are inputs.
const QuestionSpec = `
inputs: [{name: n}, {name: who, default: operator}, {name: seconds, type: number, default: 3600}]
steps:
  - id: ask
    type: approval
    approval:
      message: "Question {{ inputs.n }}."
      approvers: ["{{ inputs.who }}"]
      timeoutSeconds: "{{ inputs.seconds }}"
      fields: [{name: amount, type: number, default: 10}, {name: to, default: shop}]`

// Askf starts a run of a workflow such as QuestionSpec, and waits for its approval. The format gives its inputs.
func (c Client) Askf(workflow, format string, args ...any) api.Approval {
	c.T.Helper()
	return c.WaitForApproval(c.StartRun(workflow, fmt.Sprintf(format, args...)))
}
