package engine

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/google/uuid"

	"millrace/app/adapter/step"
	"millrace/app/adapter/tool"
	"millrace/app/core/access"
	"millrace/app/core/paging"
	"millrace/db"
)

// Approval reads one, open or not.
func (e *Engine) Approval(ctx context.Context, tenant access.Tenant, id uuid.UUID) (*Approval, error) {
	found, err := e.ApprovalsByID(ctx, tenant, []uuid.UUID{id})
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, errNoApproval
	}
	return &found[0], nil
}

// ApprovalsByID reads the tenant's approvals among some ids, open or not, in the order of the ids.
func (e *Engine) ApprovalsByID(ctx context.Context, tenant access.Tenant, ids []uuid.UUID) ([]Approval, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	rows, err := e.reads.ApprovalsByID(ctx, db.ApprovalsByIDParams{TenantID: tenant.ID, Ids: ids})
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
	a := Approval{
		ID: row.ID, RunID: row.RunID, Step: row.StepID, Message: row.Message, OpenedAt: row.OpenedAt, ExpiresAt: row.ExpiresAt,
		Workflow: row.Name, WorkflowTitle: cmp.Or(row.Title, row.Name), Test: Trigger(row.Trigger) == Test,
		Consent: row.Key == step.ConsentKey, Call: strings.HasPrefix(row.Key, tool.QuestionKey), Closed: row.ClosedAt,
		visit: row.Visit, try: row.Try, key: row.Key,
	}
	if err := decode(row.Terms, &a.Terms); err != nil {
		return a, err
	}
	var who audience
	if err := decode(row.Audience, &who); err != nil {
		return a, err
	}
	a.Author = who.Author
	return a, decode(row.Answer, &a.Answer)
}

// Approvals returns a page of those that are open, newest first: all of the tenant's, or those of a run and its children.
func (e *Engine) Approvals(ctx context.Context, tenant access.Tenant, runID *uuid.UUID, page paging.Request) (paging.Page[Approval], error) {
	return e.listApprovals(ctx, tenant, "", runID, page)
}

// ApprovalsFor is Approvals without the questions of other people's tests.
func (e *Engine) ApprovalsFor(ctx context.Context, caller access.Caller, runID *uuid.UUID, page paging.Request) (paging.Page[Approval], error) {
	return e.listApprovals(ctx, caller.Tenant, caller.Person(), runID, page)
}

// listApprovals lists everybody's tests if person is empty.
func (e *Engine) listApprovals(
	ctx context.Context, tenant access.Tenant, person string, runID *uuid.UUID, page paging.Request,
) (paging.Page[Approval], error) {
	before, err := page.BeforeID()
	if err != nil {
		return paging.Page[Approval]{}, err
	}
	var ids []uuid.UUID
	if runID == nil {
		ids, err = e.reads.ListOpenApprovals(ctx, db.ListOpenApprovalsParams{
			TenantID: tenant.ID, Person: person, Before: before, Count: page.Fetch(),
		})
	} else {
		ids, err = e.reads.ListRunApprovals(ctx, db.ListRunApprovalsParams{
			TenantID: tenant.ID, Person: person, RunID: *runID, Before: before, Count: page.Fetch(),
		})
	}
	if err != nil {
		return paging.Page[Approval]{}, fmt.Errorf("list approvals: %w", err)
	}
	return e.pageOfApprovals(ctx, tenant, ids, page)
}

// pageOfApprovals leaves out those that have been closed since their ids were listed.
func (e *Engine) pageOfApprovals(ctx context.Context, tenant access.Tenant, ids []uuid.UUID, page paging.Request) (paging.Page[Approval], error) {
	listed := paging.Cut(page, ids, func(id uuid.UUID) any { return id })
	approvals, err := e.ApprovalsByID(ctx, tenant, listed.Items)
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

// Inbox is a page of the open approvals as one person sees them: first those that they may decide, and then the
// others, each soonest to expire first. The questions of other people's tests are left out.
type Inbox struct {
	paging.Page[Approval]
	// Own counts all that the person may decide, and Others the rest.
	Own, Others int
}

// Inbox returns a page of the caller's.
func (e *Engine) Inbox(ctx context.Context, caller access.Caller, page paging.Request) (Inbox, error) {
	own, others, err := e.countApprovals(ctx, caller)
	if err != nil {
		return Inbox{}, err
	}
	groups := []approvalGroup{own, others}
	params := db.ListApprovalsByExpiryParams{TenantID: caller.Tenant.ID}
	if page.Cursor != "" {
		last, err := e.approvalAtCursor(ctx, caller.Tenant, page)
		if err != nil {
			return Inbox{}, err
		}
		params.AfterExpiry, params.AfterID = last.ExpiresAt, last.ID
		if last.Refuses(caller) != nil {
			groups = groups[1:]
		}
	}
	var ids []uuid.UUID
	for _, group := range groups {
		params.Audiences, params.Count = group.audiences, page.Fetch()-len(ids)
		if group.count > 0 && params.Count > 0 {
			found, err := e.reads.ListApprovalsByExpiry(ctx, params)
			if err != nil {
				return Inbox{}, fmt.Errorf("list approvals: %w", err)
			}
			ids = append(ids, found...)
		}
		params = db.ListApprovalsByExpiryParams{TenantID: caller.Tenant.ID} // The next group starts at its beginning.
	}
	listed, err := e.pageOfApprovals(ctx, caller.Tenant, ids, page)
	return Inbox{Page: listed, Own: own.count, Others: others.count}, err
}

// approvalAtCursor returns the last approval of the page before. If its run has been deleted, the list starts again.
func (e *Engine) approvalAtCursor(ctx context.Context, tenant access.Tenant, page paging.Request) (Approval, error) {
	id, err := page.BeforeID()
	if err != nil {
		return Approval{}, err
	}
	found, err := e.ApprovalsByID(ctx, tenant, []uuid.UUID{id})
	if len(found) == 0 {
		return Approval{}, err
	}
	return found[0], nil
}

// approvalGroup is the open approvals that have one of some audiences, as those are stored.
type approvalGroup struct {
	audiences []string
	count     int
}

func (e *Engine) countApprovals(ctx context.Context, caller access.Caller) (own, others approvalGroup, _ error) {
	rows, err := e.reads.CountOpenApprovals(ctx, caller.Tenant.ID)
	if err != nil {
		return own, others, fmt.Errorf("count approvals: %w", err)
	}
	for _, row := range rows {
		var who audience
		if err := decode(row.Audience, &who); err != nil {
			return own, others, fmt.Errorf("decode who may approve: %w", err)
		}
		if who.Author != "" && who.Author != caller.Person() {
			continue
		}
		group := &own
		if who.refuses(caller) != nil {
			group = &others
		}
		group.audiences = append(group.audiences, row.Audience)
		group.count += row.Approvals
	}
	return own, others, nil
}
