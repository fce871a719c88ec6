package history

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/paging"
	"millrace/app/core/run"
	"millrace/db"
)

// Inbox is a page of the open approvals as one person sees them: first those that they may decide, and then the
// others, each soonest to expire first. The questions of other people's tests are left out.
type Inbox struct {
	paging.Page[Approval]
	// Own counts all that the person may decide, and Others the rest.
	Own, Others int
}

// Inbox reads a page of the caller's inbox.
func (h *History) Inbox(ctx context.Context, caller access.Caller, page paging.Request) (Inbox, error) {
	own, others, err := h.countApprovals(ctx, caller)
	if err != nil {
		return Inbox{}, err
	}
	groups := []approvalGroup{own, others}
	params := db.ListApprovalsByExpiryParams{TenantID: caller.Tenant.ID}
	if page.Cursor != "" {
		last, err := h.approvalAtCursor(ctx, caller.Tenant, page)
		if err != nil {
			return Inbox{}, err
		}
		params.AfterExpiry = last.ExpiresAt
		params.AfterID = last.ID
		if last.MayDecide(caller) != nil {
			groups = groups[1:]
		}
	}
	var ids []uuid.UUID
	for _, group := range groups {
		params.Audiences = group.audiences
		params.Count = page.Fetch() - len(ids)
		if group.count > 0 && params.Count > 0 {
			found, err := h.queries.ListApprovalsByExpiry(ctx, params)
			if err != nil {
				return Inbox{}, fmt.Errorf("list approvals: %w", err)
			}
			ids = append(ids, found...)
		}
		params = db.ListApprovalsByExpiryParams{TenantID: caller.Tenant.ID} // The next group starts at its beginning.
	}
	listed, err := h.pageOfApprovals(ctx, caller.Tenant, ids, page)
	return Inbox{Page: listed, Own: own.count, Others: others.count}, err
}

// approvalAtCursor returns the last approval of the page before. If its run has been deleted, the list starts again.
func (h *History) approvalAtCursor(ctx context.Context, tenant access.Tenant, page paging.Request) (Approval, error) {
	id, err := page.BeforeID()
	if err != nil {
		return Approval{}, err
	}
	found, err := h.ApprovalsByID(ctx, tenant, []uuid.UUID{id})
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

func (h *History) countApprovals(ctx context.Context, caller access.Caller) (own, others approvalGroup, err error) {
	rows, err := h.queries.CountOpenApprovals(ctx, caller.Tenant.ID)
	if err != nil {
		return own, others, fmt.Errorf("count approvals: %w", err)
	}
	for _, row := range rows {
		var audience run.Audience
		if err := db.DecodeJSON(row.Audience, &audience); err != nil {
			return own, others, fmt.Errorf("decode who may approve: %w", err)
		}
		if audience.IsAnothersTest(caller) {
			continue
		}
		group := &own
		if audience.MayDecide(caller) != nil {
			group = &others
		}
		group.audiences = append(group.audiences, row.Audience)
		group.count += row.Approvals
	}
	return own, others, nil
}
