package history

import (
	"context"
	"fmt"
	"slices"

	"millrace/app/core/access"
	"millrace/app/core/value"
	"millrace/db"
)

// Decision says how an approval, or all the items of one, came to be decided.
type Decision struct {
	// By lists those who decided. TimedOut is set if a timeout decided in anyone's place.
	By       []string
	TimedOut bool
	// Approved is the answer, or the last of several.
	Approved bool
}

// decisionIn reads the output of an approval. It is nil for any other.
func decisionIn(output value.JSON) *Decision {
	parsed, _ := output.Value() // It was written by Encode.
	answers, isList := parsed.([]any)
	if !isList {
		answers = []any{parsed}
	}
	var decision *Decision
	for _, item := range answers {
		answer, _ := item.(*value.Object)
		if !answer.Has("approved") {
			continue
		}
		if decision == nil {
			decision = &Decision{}
		}
		decision.Approved = answer.Bool("approved")
		decision.TimedOut = decision.TimedOut || answer.Text("reason") == "timeout"
		if actor := answer.Text("actor"); actor != "" && !slices.Contains(decision.By, actor) {
			decision.By = append(decision.By, actor)
		}
	}
	return decision
}

// loadDecisions gives the run's ended approvals their Decision.
func (h *History) loadDecisions(ctx context.Context, tenant access.Tenant, r *Run) error {
	const largestRead = 1 << 20
	approvals := map[int]*Visit{}
	params := db.SmallVisitOutputsParams{TenantID: tenant.ID, RunID: r.ID, Most: largestRead}
	for i, v := range r.Visits {
		if s := r.Definition.Step(v.Step); s != nil && s.Type.WaitsForDecision && v.Status.Ended() {
			approvals[v.Number] = &r.Visits[i]
			params.Numbers = append(params.Numbers, v.Number)
		}
	}
	if len(approvals) == 0 {
		return nil
	}
	rows, err := h.queries.SmallVisitOutputs(ctx, params)
	if err != nil {
		return fmt.Errorf("read the run's decisions: %w", err)
	}
	for _, row := range rows {
		approvals[row.Number].Decision = decisionIn(value.JSON(row.Output))
	}
	return nil
}
