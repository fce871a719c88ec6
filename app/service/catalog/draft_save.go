package catalog

import (
	"context"
	"fmt"

	"millrace/app/core/access"
	"millrace/app/core/draft"
	"millrace/app/core/problem"
	"millrace/db"
)

var (
	errDraftOutdated = problem.New(problem.Conflict, "Nothing was saved, because there is a newer version. "+
		"It and your draft are both safe. Merge, choosing a side wherever the two clash, then save.")
	errSecretMoved = problem.New(problem.Conflict, "Nothing was saved, because this was changed after you opened it. "+
		"Check where the secret will now be sent, then save again.")
	errDraftGone = problem.New(problem.Conflict, "Nothing was saved, because this draft was saved or discarded "+
		"in another tab. The page now shows what is saved.")
)

// SaveDraft saves the caller's draft as the resource, unless that has changed since the draft began.
// secret is for a kind that has one. A repeat of a save returns the version that the first one made.
func (c *Catalog) SaveDraft(
	ctx context.Context, caller access.Caller, kind, name, secret string, change Change,
) (Saved, error) {
	var saved Saved
	err := c.withTenantLock(ctx, caller, func(w writer) error {
		page, d, err := w.lockPageAndDraft(ctx, kind, name, change)
		if err != nil {
			return err
		}
		if page.isRepeat() {
			saved, err = repeatedSave(page, d)
			return err
		}
		if err := checkSaveIsCurrent(d, secret, change); err != nil {
			return err
		}
		saved, err = w.saveDraft(ctx, d, secret)
		if err != nil {
			return err
		}
		page.SavedName = saved.Entries[0].Name
		page.SavedVersion = saved.Entries[0].Latest.Version
		return w.finishPage(ctx, page, draft.Result{})
	})
	return saved, err
}

func repeatedSave(page *editorPage, d *Draft) (Saved, error) {
	if page.SavedName == "" {
		return Saved{}, draft.ErrChangedElsewhere
	}
	entry := d.Saved
	entry.Latest.Version = page.SavedVersion
	return Saved{Entries: []Entry{entry}}, nil
}

// checkSaveIsCurrent returns an error if a save would store something else than its author was looking at.
func checkSaveIsCurrent(d *Draft, secret string, change Change) error {
	sameBase := change.Base.Version == d.Base.Version
	switch {
	case d.Outdated:
		return errDraftOutdated
	case secret != "" && !sameBase:
		return errSecretMoved
	case change.sawDeletedDraft(d) && sameBase:
		return errDraftGone
	default:
		return nil
	}
}

func (w writer) saveDraft(ctx context.Context, d *Draft, secret string) (Saved, error) {
	if err := w.checkDraft(ctx, d, secret); err != nil {
		return Saved{}, err
	}
	if err := d.Problems.Err(nothingSaved); err != nil {
		return Saved{}, err
	}
	old := d.Saved
	if old.isNew() {
		old = Entry{ID: d.ID, Enabled: true}
	}
	d.Resource.Origin.Path = problem.Path{"spec"}
	entry, err := w.save(ctx, d.Resource, old)
	if err != nil {
		return Saved{}, err
	}
	if err := w.deleteDraft(ctx, d); err != nil {
		return Saved{}, err
	}
	return Saved{Entries: []Entry{entry}, Warnings: d.Problems.All()}, nil
}

// DiscardDraft deletes the caller's draft.
func (c *Catalog) DiscardDraft(ctx context.Context, caller access.Caller, kind, name string, change Change) error {
	return c.withTx(ctx, caller, func(w writer) error {
		page, d, err := w.lockPageAndDraft(ctx, kind, name, change)
		if err != nil {
			return err
		}
		if page.isRepeat() {
			return nil
		}
		if err := w.deleteDraft(ctx, d); err != nil {
			return err
		}
		return w.finishPage(ctx, page, draft.Result{})
	})
}

func (w writer) deleteDraft(ctx context.Context, d *Draft) error {
	params := db.DeleteDraftParams{TenantID: w.tenant.ID, Owner: w.caller.Name, Kind: d.Kind, Name: d.Saved.Name}
	if err := w.queries.DeleteDraft(ctx, params); err != nil {
		return fmt.Errorf("delete a draft: %w", err)
	}
	return nil
}
