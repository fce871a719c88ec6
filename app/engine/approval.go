package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace/app/access"
	"millrace/app/audit"
	"millrace/app/paging"
	"millrace/app/problem"
	"millrace/app/run"
	"millrace/app/step"
	"millrace/app/tool"
	"millrace/app/value"
	"millrace/app/workflow"
	"millrace/db"
)

// MaxNote bounds an approver's note, in bytes.
const MaxNote = 64 << 10

var errNoApproval = problem.New(problem.NotFound, "There is no such approval. Check the id.")

// Approval is a question that is waiting for a person.
type Approval struct {
	ID, RunID               uuid.UUID
	Step, Message           string
	OpenedAt, ExpiresAt     time.Time
	Workflow, WorkflowTitle string
	// Test is set in a test of a draft. If Consent is too, Message is what a step is about to send.
	Test, Consent bool
	// Call is set if it is about a tool call. Message is then a line, and the arguments under it.
	Call bool
	run.Terms
}

// Inputs declares the values that the approver may change.
func (a Approval) Inputs() workflow.Inputs { return step.Fields(a.Fields) }

// Refuses says why a caller may not decide; nil if they may.
func (a Approval) Refuses(caller access.Caller) error {
	if a.Approvers != nil && !caller.IsAmong(a.Approvers) {
		return problem.New(problem.Forbidden, "Only these may decide this: %s. Ask one of them.", strings.Join(a.Approvers, ", "))
	}
	if slices.Contains(a.Barred, caller.Person()) {
		return problem.New(problem.Forbidden, "You started this run, so someone else has to decide. Ask a colleague.")
	}
	return caller.Require(access.Trigger)
}

// Approvals returns a page of those that are open: all of the tenant's, or those of a run and its children.
func (e *Engine) Approvals(ctx context.Context, tenant access.Tenant, runID *uuid.UUID, page paging.Request) (paging.Page[Approval], error) {
	before, err := page.BeforeID()
	if err != nil {
		return paging.Page[Approval]{}, err
	}
	var rows []db.ListOpenApprovalsRow
	if runID == nil {
		rows, err = e.reads.ListOpenApprovals(ctx, db.ListOpenApprovalsParams{TenantID: tenant.ID, Before: before, Count: page.Fetch()})
	} else {
		var own []db.ListRunApprovalsRow
		own, err = e.reads.ListRunApprovals(ctx, db.ListRunApprovalsParams{TenantID: tenant.ID, RunID: *runID, Before: before, Count: page.Fetch()})
		for _, row := range own {
			rows = append(rows, db.ListOpenApprovalsRow(row))
		}
	}
	approvals := make([]Approval, len(rows))
	for i, row := range rows {
		approvals[i] = Approval{
			ID: row.ID, RunID: row.RunID, Step: row.StepID, Message: row.Message, OpenedAt: row.OpenedAt, ExpiresAt: row.ExpiresAt,
			Workflow: row.Name, WorkflowTitle: cmp.Or(row.Title, row.Name), Test: Trigger(row.Trigger) == Test, Consent: row.Key == step.ConsentKey,
			Call: strings.HasPrefix(row.Key, tool.QuestionKey),
		}
		err = cmp.Or(err, decode(row.Terms, &approvals[i].Terms))
	}
	return paging.Cut(page, approvals, func(a Approval) any { return a.ID }), err
}

// Approval reads one, open or not.
func (e *Engine) Approval(ctx context.Context, tenant access.Tenant, id uuid.UUID) (*Approval, error) {
	row, err := e.reads.GetApproval(ctx, db.GetApprovalParams{TenantID: tenant.ID, ID: id})
	if db.IsNoRows(err) {
		return nil, errNoApproval
	}
	a := &Approval{ID: id, RunID: row.RunID, Step: row.StepID, Message: row.Message, OpenedAt: row.OpenedAt, ExpiresAt: row.ExpiresAt, Workflow: row.Name}
	return a, cmp.Or(err, decode(row.Terms, &a.Terms))
}

// Decide answers an approval. The first decision wins. The run's id is returned whenever the approval exists.
func (e *Engine) Decide(ctx context.Context, caller access.Caller, id uuid.UUID, approved bool, note string, values *value.Object) (runID uuid.UUID, err error) {
	row, err := e.reads.GetApproval(ctx, db.GetApprovalParams{TenantID: caller.Tenant.ID, ID: id})
	switch {
	case db.IsNoRows(err):
		return uuid.Nil, errNoApproval
	case err != nil:
		return uuid.Nil, err
	case len(note) > MaxNote:
		return row.RunID, problem.New(problem.Invalid, "The note is longer than the limit of %d KiB. Shorten it; the approval is still open.", MaxNote>>10)
	}
	var a Approval
	if err = decode(row.Terms, &a.Terms); err == nil {
		err = a.Refuses(caller)
	}
	answer := run.Answer{Approved: approved, Note: note, Actor: caller.Name}
	if err == nil {
		answer.Values, err = step.Values(a.Fields, values, approved)
	}
	if err != nil {
		return row.RunID, err
	}
	action := "approval.refuse"
	if approved {
		action = "approval.approve"
	}
	// The note is left out, since nothing keeps a person from pasting a secret there. The run has it.
	entry := audit.Did(caller, action, row.Name, "Step %s of run %s", row.StepID, row.RunID)
	decided := run.Decided{Ref: run.Ref{Visit: row.Visit, Try: row.Try}, Key: row.Key, Answer: answer}
	applied, err := e.commit(ctx, request{runID: row.RunID, event: decided, bytes: len(note) + len(answer.Values), entry: &entry})
	if err == nil && !applied {
		err = problem.New(problem.Conflict, "This approval is no longer open: it was decided, timed out, or its run was cancelled. The run shows which.")
	}
	return row.RunID, err
}

// answers reads what was said to the questions that the job's work paused for.
func (j *job) answers(ctx context.Context) (map[string]run.Answer, error) {
	if !j.task.Paused {
		return nil, nil
	}
	rows, err := j.reads.ListAnswers(ctx, db.ListAnswersParams{TenantID: j.row.TenantID, RunID: j.RunID, Visit: j.Visit, Item: j.task.Item, Round: j.task.Round})
	answers := map[string]run.Answer{}
	for _, row := range rows {
		var answer run.Answer
		err = cmp.Or(err, decode(row.Answer, &answer))
		answers[row.Key] = answer
	}
	return answers, err
}
