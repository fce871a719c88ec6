package catalog

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"millrace/app/core/draft"
	"millrace/db"
)

// editorPage is what the server remembers of one open editor. A page numbers its changes and sends them in order,
// each until it is answered, so a number that was reached before is a repeat. A call of the API has no page,
// so its id is empty.
type editorPage struct {
	id string
	// number is the number of the change that is being handled.
	number int

	// Done is the number of the latest change that was made, and Result is its result.
	Done   int          `json:"done"`
	Result draft.Result `json:"result"`
	// Crossed is the number of the latest change that the page sent without having seen another page's change.
	Crossed int `json:"crossed,omitempty"`
	// SavedName and SavedVersion are set once the page has saved the resource.
	SavedName    string `json:"savedName,omitempty"`
	SavedVersion int    `json:"savedVersion,omitempty"`
}

// splitKey splits "page.number". For any other key it returns an empty page.
func splitKey(key string) (page string, number int) {
	page, digits, _ := strings.Cut(key, ".")
	number, err := strconv.Atoi(digits)
	if err != nil || number < 1 {
		return "", 0
	}
	return page, number
}

// lockPageAndDraft locks the page that a change came from, and then the draft that it is about.
func (w writer) lockPageAndDraft(ctx context.Context, kind, name string, change Change) (*editorPage, *Draft, error) {
	page, err := w.lockPage(ctx, change.key())
	if err != nil {
		return nil, nil, err
	}
	if name == "" {
		name = page.SavedName // A page that began a new resource goes on with the one that it created.
	}
	d, err := w.lockDraft(ctx, kind, name)
	if err != nil {
		return nil, nil, err
	}
	return page, d, nil
}

func (w writer) lockPage(ctx context.Context, key string) (*editorPage, error) {
	id, number := splitKey(key)
	p := &editorPage{id: id, number: number}
	if p.id == "" {
		return p, nil
	}
	progress, err := w.queries.LockDraftPage(ctx, db.LockDraftPageParams{
		OrganizationID: w.tenant.OrganizationID,
		TenantID:       w.tenant.ID,
		Owner:          w.caller.Name,
		Page:           p.id,
	})
	if err != nil {
		return nil, fmt.Errorf("lock the editor's page: %w", err)
	}
	if err := json.Unmarshal([]byte(progress), p); err != nil {
		return nil, fmt.Errorf("read the editor's page: %w", err)
	}
	return p, nil
}

// finishPage records that a change was made. A page's first change also deletes the pages that have long been unused.
func (w writer) finishPage(ctx context.Context, p *editorPage, result draft.Result) error {
	if p.id == "" {
		return nil
	}
	if p.Done == 0 {
		if err := w.queries.DeleteOldDraftPages(ctx, w.tenant.ID); err != nil {
			return fmt.Errorf("delete old editor pages: %w", err)
		}
	}
	p.Done = p.number
	p.Result = result
	progress, err := json.Marshal(p)
	if err != nil {
		return fmt.Errorf("encode the editor's page: %w", err)
	}
	params := db.SetDraftPageParams{TenantID: w.tenant.ID, Owner: w.caller.Name, Page: p.id, Progress: string(progress)}
	if err := w.queries.SetDraftPage(ctx, params); err != nil {
		return fmt.Errorf("store the editor's page: %w", err)
	}
	return nil
}

func (p *editorPage) isRepeat() bool { return p.id != "" && p.number <= p.Done }

// isBehind reports whether the change was sent without seeing what another page has done to the draft, and updates
// p.Crossed. seen is the draft's stamp as the page showed it, and stamp is the one that the draft has now.
func (p *editorPage) isBehind(seen, stamp string) bool {
	if p.id == "" || seen == stamp {
		p.Crossed = 0
		return false
	}
	if latest, _ := splitKey(stamp); latest != p.id {
		p.Crossed = p.number
		return true
	}
	// The latest change is the page's own. But the page may have sent this one before it had the answer to the change
	// that crossed, and only that answer shows it the other page's work.
	seenPage, seenNumber := splitKey(seen)
	return p.Crossed > 0 && (seenPage != p.id || seenNumber < p.Crossed)
}
