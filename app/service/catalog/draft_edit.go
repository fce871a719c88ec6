package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"millrace/app/core/access"
	"millrace/app/core/draft"
	"millrace/app/core/value"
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

// Change is an edit, a save or a discard, and what its author had before them.
type Change struct {
	draft.Edit
	// Key is "page.number". A change that is sent again under the same key is made once.
	Key string
	// Seen is the draft's Stamp as the page showed it, and Base what the draft went on from.
	// The page need not name the base's metadata once the draft has changes.
	Seen string
	Base draft.Base
	// Typing is the same for all the edits of one stay in one field, so that one undo takes them all back.
	Typing string
	// Choices settles clashes before a merge.
	Choices []draft.Choice
}

func (c Change) key() string { return value.Printable(value.Shorten(c.Key, 100)) }

// wholeDraftOps act on whatever the draft holds, so they are refused from a page that is behind.
var wholeDraftOps = []draft.Op{Undo, Redo, draft.Propose, draft.Accept, draft.Decline}

// EditDraft changes the caller's draft.
func (c *Catalog) EditDraft(ctx context.Context, caller access.Caller, kind, name string, change Change) (draft.Result, error) {
	var result draft.Result
	err := c.inTransaction(ctx, caller, func(s saver) error {
		page, d, err := s.lockPageAndDraft(ctx, kind, name, change)
		if err != nil {
			return err
		}
		if page.isRepeat() {
			result = page.Result
			return nil
		}
		if !page.isBehind(change.Seen, d.Stamp) {
			change.Was = nil
		} else if slices.Contains(wholeDraftOps, change.Op) {
			return draft.ErrElsewhere
		}
		if page.SavedName != "" || change.Seen != "" && d.Stamp == "" {
			change.Base = draft.Base{} // The draft that the page showed has been saved or discarded since.
		}
		if err := s.begin(ctx, d, change.Base); err != nil {
			return err
		}
		if result, err = s.edit(ctx, d, change); err != nil {
			return err
		}
		stamp := cmp.Or(change.key(), db.NewID().String())
		if err := s.queries.MoveDraft(ctx, db.MoveDraftParams{ID: d.row.ID, Current: d.row.Current, LastKey: stamp}); err != nil {
			return err
		}
		return s.finishPage(ctx, page, result)
	})
	return result, err
}

func (s saver) lockPageAndDraft(ctx context.Context, kind, name string, change Change) (*editorPage, *Draft, error) {
	page, err := s.lockPage(ctx, change.key())
	if err != nil {
		return nil, nil, err
	}
	d, err := s.lockedDraft(ctx, kind, page.target(name))
	return page, d, err
}

// begin stores a draft's first state: what the person was looking at, even if that has been saved over by now.
func (s saver) begin(ctx context.Context, d *Draft, seen draft.Base) (err error) {
	if d.row.State != "" {
		return nil
	}
	if seen.Version > 0 && seen.Version < d.Saved.Latest.Version {
		if d.State, err = s.stateAt(ctx, d.Saved, seen.Version); err != nil {
			return err
		}
	}
	// Versions don't keep the metadata, so the page says what it showed. It can't name another resource that way.
	if shown, err := value.Parse([]byte(seen.Metadata)); err == nil && d.Base.Version > 0 {
		if metadata, _ := shown.(*value.Object); metadata.Text("name") == d.Saved.Name {
			d.State = d.WithMetadata(value.Encode(metadata))
		}
	}
	d.row.Current, d.row.TypedIn = 0, ""
	return s.putState(ctx, d, d.State, "")
}

func (s saver) edit(ctx context.Context, d *Draft, change Change) (result draft.Result, err error) {
	var next draft.State
	switch change.Op {
	case Undo, Redo:
		if change.Op == Undo && d.CanUndo {
			d.row.Current--
		} else if change.Op == Redo && d.CanRedo {
			d.row.Current++
		}
		return result, nil
	case Merge:
		next, err = d.merged(change.Choices)
	default:
		next, result, err = d.Apply(change.Edit)
	}
	if err != nil || next.Equal(d.State) {
		return result, err
	}
	typedIn := value.Printable(value.Shorten(change.Typing, 100))
	if typedIn == "" || typedIn != d.row.TypedIn || d.CanRedo {
		d.row.Current++
	}
	return result, s.putState(ctx, d, next, typedIn)
}

// merged is the draft with what was saved since it began or, while a clash is unsettled, only with the choices.
func (d *Draft) merged(choices []draft.Choice) (draft.State, error) {
	state := d.State
	if !d.Overtaken {
		return state, nil
	}
	if err := state.CheckMergeable(); err != nil {
		return state, err
	}
	for _, choice := range choices {
		var err error
		state, _, err = state.Apply(draft.Edit{Op: draft.Choose, Address: choice.Clash, Text: string(choice.Side)})
		if err != nil {
			return state, err
		}
	}
	state, _ = state.Merge(d.base, d.theirs)
	return state, nil
}

// Clashes lists what the person has to choose, or has chosen, before the draft can be merged.
func (d *Draft) Clashes() []draft.Clash {
	if !d.Overtaken {
		return nil
	}
	_, clashes := d.Merge(d.base, d.theirs)
	return clashes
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
