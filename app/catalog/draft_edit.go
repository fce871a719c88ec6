package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"millrace/app/access"
	"millrace/app/draft"
	"millrace/app/problem"
	"millrace/app/value"
	"millrace/db"
)

// The edits that concern a draft's history.
const (
	Undo draft.Op = "undo"
	Redo draft.Op = "redo"
	// Merge brings in what was saved after the draft began.
	Merge draft.Op = "merge"
)

// Undo goes back this many edits, or fewer where that would keep more than this many bytes.
const (
	maxUndo      = 100
	maxUndoBytes = 32 << 20
)

// Change is an edit, and what its author had before them.
type Change struct {
	draft.Edit
	// Key is "page.number". An edit that is sent again under the same key is made once.
	Key string
	// Seen is the draft's Stamp, and Version its base's, as the page showed them.
	Seen    string
	Version int
	// Typing is the same for all the edits of one stay in one field, so that one undo takes them all back.
	Typing string
}

// Edited is what came of a change.
type Edited struct {
	draft.Result
	// Clashes lists where a merge kept the draft's own value.
	Clashes []problem.Problem
}

// EditDraft changes the caller's draft.
func (c *Catalog) EditDraft(ctx context.Context, caller access.Caller, kind, name string, change Change) (edited Edited, err error) {
	change.Key = value.Printable(value.Shorten(cmp.Or(change.Key, db.NewID().String()), 100))
	err = c.withDraft(ctx, caller, kind, name, func(s saver, d *Draft) (err error) {
		if change.Key == d.Stamp {
			return nil
		}
		if !change.isBehind(d) {
			change.Was = nil
		} else if change.Op == draft.Rewrite || change.Op == draft.Propose || strings.ContainsAny(change.Address, "0123456789") {
			return draft.ErrElsewhere // It counts on the whole text, or on positions that may have moved.
		}
		if err := s.begin(ctx, d, change.Version); err != nil {
			return err
		}
		if edited, err = s.edit(ctx, d, change); err != nil {
			return err
		}
		return s.queries.MoveDraft(ctx, db.MoveDraftParams{ID: d.row.ID, Current: d.row.Current, LastKey: change.Key})
	})
	return edited, err
}

// isBehind reports whether the change comes from a page that hasn't seen what another page of the same person did.
func (c Change) isBehind(d *Draft) bool {
	page, _, fromPage := strings.Cut(c.Key, ".")
	return fromPage && c.Seen != d.Stamp && d.Stamp != "" && !strings.HasPrefix(d.Stamp, page+".")
}

// begin stores a draft's first state: the version that the person was looking at, even if there is a newer one by now.
func (s saver) begin(ctx context.Context, d *Draft, version int) (err error) {
	if d.row.State != "" {
		return nil
	}
	if version > 0 && version < d.Saved.Latest.Version {
		if d.State, err = s.stateAt(ctx, d.Saved, version); err != nil {
			return err
		}
	}
	d.row.Current, d.row.TypedIn = 0, ""
	return s.putState(ctx, d, d.State, "")
}

func (s saver) edit(ctx context.Context, d *Draft, change Change) (edited Edited, err error) {
	var next draft.State
	switch change.Op {
	case Undo, Redo:
		if change.Op == Undo && d.CanUndo {
			d.row.Current--
		} else if change.Op == Redo && d.CanRedo {
			d.row.Current++
		}
		return edited, nil
	case Merge:
		next, edited.Clashes = d.Merge(d.base, d.theirs)
	default:
		next, edited.Result, err = d.Apply(change.Edit)
	}
	if err != nil || next.Document == d.Document && next.Source == d.Source && next.Base == d.Base && next.Unread == d.Unread && next.Proposal == d.Proposal && slices.Equal(next.Refused, d.Refused) {
		return edited, err
	}
	typedIn := value.Printable(value.Shorten(change.Typing, 100))
	if typedIn == "" || typedIn != d.row.TypedIn || d.CanRedo {
		d.row.Current++
	}
	return edited, s.putState(ctx, d, next, typedIn)
}

func (s saver) putState(ctx context.Context, d *Draft, state draft.State, typedIn string) error {
	encoded, err := json.Marshal(state)
	if err != nil {
		return err
	}
	return s.queries.PutDraftState(ctx, db.PutDraftStateParams{
		DraftID: d.row.ID, Number: d.row.Current, Oldest: d.row.Current - min(maxUndo, maxUndoBytes/len(encoded)+1), TypedIn: typedIn, State: string(encoded),
	})
}

func (c *Catalog) withDraft(ctx context.Context, caller access.Caller, kind, name string, do func(saver, *Draft) error) error {
	return c.inTransaction(ctx, caller, func(s saver) error {
		d, err := s.lockedDraft(ctx, kind, name)
		if err != nil {
			return err
		}
		return do(s, d)
	})
}

func (s saver) lockedDraft(ctx context.Context, kind, name string) (d *Draft, err error) {
	entry, tenant := Entry{ID: db.NewID()}, s.caller.Tenant
	if name != "" {
		entry, err = get(ctx, s.queries, tenant, kind, name)
	}
	if err = cmp.Or(err, s.caller.Require(ToChange(kind))); err != nil {
		return nil, err
	}
	lock, err := s.queries.LockDraft(ctx, db.LockDraftParams{
		OrganizationID: tenant.OrganizationID, TenantID: tenant.ID, Owner: s.caller.Name, Kind: kind, Name: entry.Name, ResourceID: entry.ID,
	})
	if err != nil {
		return nil, err
	}
	if d, err = s.draft(ctx, kind, entry.Name); err == nil {
		d.row.ID, d.ID = lock.ID, lock.ResourceID
	}
	return d, err
}
