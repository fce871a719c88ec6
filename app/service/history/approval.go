package history

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/step"
	"millrace/app/adapter/tool"
	"millrace/app/core/access"
	"millrace/app/core/paging"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/db"
)

var errNoApproval = problem.New(problem.NotFound, "There is no such approval. Check the id.")

// Approval is a question for a person.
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
	// Author is set if only the person who is testing a draft is asked.
	Author string
	// Closed is nil while it is open.
	Closed *time.Time
	// Answer is nil unless somebody has decided.
	Answer *run.Answer

	// Task is the one that waits for the answer, and Key tells this question from its others.
	Task run.Ref
	Key  string
}

// TimedOut reports whether it was closed because nobody decided in time.
func (a Approval) TimedOut() bool {
	return a.Closed != nil && a.Answer == nil && !a.Closed.Before(a.ExpiresAt)
}

// Inputs declares the values that the approver may change.
func (a Approval) Inputs() workflow.Inputs { return step.ApprovalFields(a.Fields) }

// MayDecide returns nil if the caller may decide, and otherwise the reason why not.
func (a Approval) MayDecide(caller access.Caller) error {
	return run.Audience{Approvers: a.Approvers, Barred: a.Barred, Author: a.Author}.MayDecide(caller)
}

// Approval reads one, open or not.
func (h *History) Approval(ctx context.Context, tenant access.Tenant, id uuid.UUID) (*Approval, error) {
	found, err := h.ApprovalsByID(ctx, tenant, []uuid.UUID{id})
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, errNoApproval
	}
	return &found[0], nil
}

// ApprovalsByID reads the tenant's approvals among some ids, open or not, in the order of the ids.
func (h *History) ApprovalsByID(ctx context.Context, tenant access.Tenant, ids []uuid.UUID) ([]Approval, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	rows, err := h.queries.ApprovalsByID(ctx, db.ApprovalsByIDParams{TenantID: tenant.ID, Ids: ids})
	if err != nil {
		return nil, fmt.Errorf("read approvals: %w", err)
	}
	approvals := make([]Approval, len(rows))
	for i, row := range rows {
		approvals[i], err = decodeApproval(row)
		if err != nil {
			return nil, fmt.Errorf("decode approval %s: %w", row.ID, err)
		}
	}
	return approvals, nil
}

func decodeApproval(row db.ApprovalsByIDRow) (Approval, error) {
	var audience run.Audience
	if err := db.DecodeJSON(row.Audience, &audience); err != nil {
		return Approval{}, err
	}
	a := Approval{
		ID:            row.ID,
		RunID:         row.RunID,
		Step:          row.StepID,
		Message:       row.Message,
		OpenedAt:      row.OpenedAt,
		ExpiresAt:     row.ExpiresAt,
		Workflow:      row.Name,
		WorkflowTitle: cmp.Or(row.Title, row.Name),
		Test:          run.Trigger(row.Trigger) == run.TriggerTest,
		Consent:       row.Key == step.ConsentKey,
		Call:          strings.HasPrefix(row.Key, tool.QuestionKeyPrefix),
		Author:        audience.Author,
		Closed:        row.ClosedAt,
		Task:          run.Ref{Visit: row.Visit, Try: row.Try},
		Key:           row.Key,
	}
	if err := db.DecodeJSON(row.Terms, &a.Terms); err != nil {
		return Approval{}, err
	}
	if err := db.DecodeJSON(row.Answer, &a.Answer); err != nil {
		return Approval{}, err
	}
	return a, nil
}

// Approvals returns a page of those that are open, newest first: all of the tenant's, or those of a run and its children.
func (h *History) Approvals(
	ctx context.Context, tenant access.Tenant, runID *uuid.UUID, page paging.Request,
) (paging.Page[Approval], error) {
	return h.listApprovals(ctx, tenant, "", runID, page)
}

// ApprovalsFor is Approvals without the questions of other people's tests.
func (h *History) ApprovalsFor(
	ctx context.Context, caller access.Caller, runID *uuid.UUID, page paging.Request,
) (paging.Page[Approval], error) {
	return h.listApprovals(ctx, caller.Tenant, caller.Person(), runID, page)
}

// listApprovals lists everybody's tests if person is empty.
func (h *History) listApprovals(
	ctx context.Context, tenant access.Tenant, person string, runID *uuid.UUID, page paging.Request,
) (paging.Page[Approval], error) {
	before, err := page.BeforeID()
	if err != nil {
		return paging.Page[Approval]{}, err
	}
	var ids []uuid.UUID
	if runID == nil {
		ids, err = h.queries.ListOpenApprovals(ctx, db.ListOpenApprovalsParams{
			TenantID: tenant.ID, Person: person, Before: before, Count: page.Fetch(),
		})
	} else {
		ids, err = h.queries.ListRunApprovals(ctx, db.ListRunApprovalsParams{
			TenantID: tenant.ID, Person: person, RunID: *runID, Before: before, Count: page.Fetch(),
		})
	}
	if err != nil {
		return paging.Page[Approval]{}, fmt.Errorf("list approvals: %w", err)
	}
	return h.pageOfApprovals(ctx, tenant, ids, page)
}

// pageOfApprovals leaves out those that have been closed since their ids were listed.
func (h *History) pageOfApprovals(
	ctx context.Context, tenant access.Tenant, ids []uuid.UUID, page paging.Request,
) (paging.Page[Approval], error) {
	listed := paging.Cut(page, ids, func(id uuid.UUID) any { return id })
	approvals, err := h.ApprovalsByID(ctx, tenant, listed.Items)
	if err != nil {
		return paging.Page[Approval]{}, err
	}
	open := paging.Page[Approval]{Next: listed.Next}
	for _, a := range approvals {
		if a.Closed == nil {
			open.Items = append(open.Items, a)
		}
	}
	return open, nil
}
