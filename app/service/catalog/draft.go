package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/draft"
	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/db"
)

// Draft is one person's unsaved work on a resource. Triggers never see it.
// Until its first edit nothing is stored, and it is simply the resource as it stands.
type Draft struct {
	draft.State
	Kind string
	// ID is the resource's, or the one that it will have. Saved is zero for a new one.
	ID    uuid.UUID
	Saved Entry
	// Stamp changes with each edit.
	Stamp                     string
	Changed, CanUndo, CanRedo bool
	// Overtaken is set if the resource was saved again after the draft began.
	Overtaken bool
	TestRun   uuid.UUID

	// Resource is as much as is valid, Problems is the rest, and Known is what they were checked against.
	Resource *resource.Resource
	Problems *problem.List
	Known    field.Known

	row db.GetDraftRow
	// theirs is the resource as it is saved now, and base as it was when the draft began.
	theirs, base draft.State
}

// Draft reads the caller's draft of a resource or, with no name, of a new one.
func (c *Catalog) Draft(ctx context.Context, caller access.Caller, kind, name string) (*Draft, error) {
	s := saver{Catalog: c, queries: c.queries, caller: caller}
	d, err := s.draft(ctx, kind, name)
	if err == nil {
		err = s.check(ctx, d, "")
	}
	return d, err
}

func (s saver) check(ctx context.Context, d *Draft, secret string) (err error) {
	d.Known, err = s.known(ctx, s.queries, s.caller.Tenant)
	d.Resource, d.Problems = d.Check(d.Known, secret)
	return err
}

func (s saver) draft(ctx context.Context, kind, name string) (d *Draft, err error) {
	d = &Draft{Kind: kind, theirs: draft.New(kind)}
	if name != "" {
		if d.Saved, err = get(ctx, s.queries, s.caller.Tenant, kind, name); err != nil {
			return nil, err
		}
		if d.theirs, err = s.stateAt(ctx, d.Saved, d.Saved.Latest.Version); err != nil {
			return nil, err
		}
	}
	d.State, d.base, d.ID = d.theirs, d.theirs, d.Saved.ID
	d.row, err = s.queries.GetDraft(ctx, db.GetDraftParams(s.draftKey(d)))
	if db.IsNoRows(err) {
		return d, nil
	} else if err != nil {
		return nil, err
	}
	return d, s.resume(ctx, d)
}

func (s saver) resume(ctx context.Context, d *Draft) (err error) {
	d.State, d.ID, d.Stamp, d.CanUndo, d.CanRedo = draft.State{}, d.row.ResourceID, d.row.LastKey, d.row.CanUndo, d.row.CanRedo
	if d.row.TestRun != nil {
		d.TestRun = *d.row.TestRun
	}
	if err := json.Unmarshal([]byte(d.row.State), &d.State); err != nil {
		return err
	}
	if d.Overtaken = d.Base != d.theirs.Base; d.Overtaken {
		if d.base, err = s.stateAt(ctx, d.Saved, d.Base.Version); err != nil {
			return err
		}
		d.base = d.base.WithMetadata(d.Base.Metadata)
	}
	d.Changed = d.Unread || len(d.Refused) > 0 || !value.Identical(d.Object(), d.base.Object())
	if d.Overtaken && !d.Changed { // There is nothing of the person's own to hold on to.
		d.State, d.base, d.Overtaken, d.CanUndo, d.CanRedo = d.theirs, d.theirs, false, false, false
		d.row.State = ""
	}
	return nil
}

func (s saver) stateAt(ctx context.Context, e Entry, number int) (draft.State, error) {
	r, err := s.latest(ctx, s.queries, s.caller.Tenant, e)
	if err != nil {
		return draft.State{}, err
	}
	if number != e.Latest.Version {
		past, err := s.past(ctx, s.queries, s.caller.Tenant, e, number)
		if err != nil {
			return draft.State{}, err
		}
		r.Spec = past.Version.Spec
	}
	return draft.Of(r, number), nil
}

func (s saver) draftKey(d *Draft) db.DeleteDraftParams {
	return db.DeleteDraftParams{TenantID: s.caller.Tenant.ID, Owner: s.caller.Name, Kind: d.Kind, Name: d.Saved.Name}
}

// Drafts lists the names of the resources of one kind that the caller has unsaved changes to. That of a new one is "".
func (c *Catalog) Drafts(ctx context.Context, caller access.Caller, kind string) ([]string, error) {
	edited, err := c.queries.EditedDrafts(ctx, db.EditedDraftsParams{TenantID: caller.Tenant.ID, Owner: caller.Name, Kind: kind})
	edited = slices.DeleteFunc(edited, func(name string) bool {
		d, draftErr := saver{Catalog: c, queries: c.queries, caller: caller}.draft(ctx, kind, name)
		err = errors.Join(err, draftErr)
		return draftErr != nil || !d.Changed
	})
	return edited, err
}

// DiscardDraft forgets the caller's draft.
func (c *Catalog) DiscardDraft(ctx context.Context, caller access.Caller, kind, name string, change Change) error {
	return c.inTransaction(ctx, caller, func(s saver) error {
		page, d, err := s.lockPageAndDraft(ctx, kind, name, change)
		if err != nil || page.isRepeat() {
			return err
		}
		if err := s.queries.DeleteDraft(ctx, s.draftKey(d)); err != nil {
			return err
		}
		return s.finishPage(ctx, page, draft.Result{})
	})
}

var (
	errOvertaken = problem.New(problem.Conflict, "Nothing was saved, because there is a newer version. "+
		"It and your draft are both safe. Merge, choosing a side wherever the two clash, then save.")
	errSecretMoved = problem.New(problem.Conflict, "Nothing was saved, because this was changed after you opened it. "+
		"Check where the secret will now be sent, then save again.")
	errDraftGone = problem.New(problem.Conflict, "Nothing was saved, because this draft was saved or discarded "+
		"in another tab. The page now shows what is saved.")
)

// SaveDraft makes the caller's draft the resource, unless that has changed since the draft began.
// secret is a credential's. A repeat of a save gives the version that it made.
func (c *Catalog) SaveDraft(ctx context.Context, caller access.Caller, kind, name, secret string, change Change) (saved Saved, err error) {
	err = c.inTurn(ctx, caller, func(s saver) error {
		page, d, err := s.lockPageAndDraft(ctx, kind, name, change)
		switch {
		case err != nil:
			return err
		case page.isRepeat() && page.SavedName != "":
			d.Saved.Latest.Version = page.SavedVersion
			saved = Saved{Entries: []Entry{d.Saved}}
			return nil
		case page.isRepeat():
			return draft.ErrElsewhere
		case d.Overtaken:
			return errOvertaken
		case secret != "" && change.Base.Version != d.Base.Version:
			return errSecretMoved
		case change.Seen != "" && d.Stamp == "" && change.Base.Version == d.Base.Version:
			return errDraftGone
		}
		if saved, err = s.saveDraft(ctx, d, secret); err != nil {
			return err
		}
		page.SavedName, page.SavedVersion = saved.Entries[0].Name, saved.Entries[0].Latest.Version
		return s.finishPage(ctx, page, draft.Result{})
	})
	return saved, err
}

func (s saver) saveDraft(ctx context.Context, d *Draft, secret string) (Saved, error) {
	if err := s.check(ctx, d, secret); err != nil {
		return Saved{}, err
	}
	if err := d.Problems.Err(refused); err != nil {
		return Saved{}, err
	}
	entry := d.Saved
	if entry.Version == 0 {
		entry = Entry{ID: d.ID, Enabled: true}
	}
	d.Resource.Origin.Path = problem.Path{"spec"}
	entry, err := s.save(ctx, d.Resource, entry)
	if err == nil {
		err = s.queries.DeleteDraft(ctx, s.draftKey(d))
	}
	return Saved{[]Entry{entry}, d.Problems.All()}, err
}
