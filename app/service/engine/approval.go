package engine

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"millrace/app/adapter/step"
	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/service/audit"
	"millrace/app/service/history"
	"millrace/db"
)

// MaxNote bounds an approver's note, in bytes.
const MaxNote = 64 << 10

var errApprovalClosed = problem.New(problem.Conflict,
	"This approval is no longer open: it was decided, timed out, or its run was cancelled. The run shows which.")

// Decision is a person's answer to an approval.
type Decision struct {
	Approved bool
	Note     string
	// Values holds what they have changed, of the values that the approval offers.
	Values *value.Object
}

// Decide answers an approval. The first decision wins. The run's id is returned whenever the approval exists, even with an error.
func (e *Engine) Decide(ctx context.Context, caller access.Caller, id uuid.UUID, decision Decision) (runID uuid.UUID, err error) {
	approval, err := e.history.Approval(ctx, caller.Tenant, id)
	if err != nil {
		return uuid.Nil, err
	}
	return approval.RunID, e.decide(ctx, caller, approval, decision)
}

func (e *Engine) decide(ctx context.Context, caller access.Caller, approval *history.Approval, decision Decision) error {
	if err := approval.MayDecide(caller); err != nil {
		return err
	}
	if approval.Closed != nil {
		return errApprovalClosed
	}
	if len(decision.Note) > MaxNote {
		return problem.New(problem.Invalid,
			"The note is longer than the limit of %d KiB. Shorten it; the approval is still open.", MaxNote>>10)
	}
	given, err := e.checkDecisionFiles(ctx, caller.Tenant, approval.Inputs(), decision)
	if err != nil {
		return err
	}
	values, err := step.ApprovalValues(approval.Fields, given, decision.Approved)
	if err != nil {
		return err
	}

	action := "approval.refuse"
	if decision.Approved {
		action = "approval.approve"
	}
	// The note is left out, since nothing keeps a person from pasting a secret there. The run has it.
	entry := audit.NewEntry(caller, action, approval.Workflow, "Step %s of run %s", approval.Step, approval.RunID)
	answer := run.Answer{Approved: decision.Approved, Note: decision.Note, Actor: caller.Name, Values: values}
	applied, err := e.commit(ctx, request{
		runID: approval.RunID,
		event: run.Decided{Ref: approval.Task, Key: approval.Key, Answer: answer},
		bytes: len(decision.Note) + len(values),
		audit: &entry,
	})
	if err != nil {
		return err
	}
	if !applied {
		return errApprovalClosed
	}
	return nil
}

// answers reads what was said to the questions that the job's work paused for, by their keys.
func (j *job) answers(ctx context.Context) (map[string]run.Answer, error) {
	if !j.task.Paused {
		return nil, nil
	}
	rows, err := j.queries.ListAnswers(ctx, db.ListAnswersParams{
		TenantID: j.tenant.ID, RunID: j.RunID, Visit: j.Visit, Item: j.task.Item, Round: j.task.Round,
	})
	if err != nil {
		return nil, fmt.Errorf("read the answers to the step's questions: %w", err)
	}
	answers := map[string]run.Answer{}
	for _, row := range rows {
		var answer run.Answer
		if err := db.DecodeJSON(row.Answer, &answer); err != nil {
			return nil, fmt.Errorf("decode the answer to %q: %w", row.Key, err)
		}
		answers[row.Key] = answer
	}
	return answers, nil
}
