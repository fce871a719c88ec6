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
// each until it is answered, so a number that was reached before is a repeat. A call of the API has no page.
type editorPage struct {
	id string
	// sent is the number of the change at hand.
	sent int

	// Done is the number of the latest change that was made, and Result what came of it.
	Done   int          `json:"done"`
	Result draft.Result `json:"result"`
	// Crossed is the number of the latest change that came after another page's, of which this page hadn't heard.
	Crossed int `json:"crossed,omitempty"`
	// SavedName and SavedVersion are those of the resource, once the page has saved it.
	SavedName    string `json:"savedName,omitempty"`
	SavedVersion int    `json:"savedVersion,omitempty"`
}

// splitKey reads "page.number". Any other key has no page.
func splitKey(key string) (page string, number int) {
	page, digits, _ := strings.Cut(key, ".")
	number, err := strconv.Atoi(digits)
	if err != nil || number < 1 {
		return "", 0
	}
	return page, number
}

func (s saver) lockPage(ctx context.Context, key string) (*editorPage, error) {
	p, tenant := &editorPage{}, s.caller.Tenant
	p.id, p.sent = splitKey(key)
	if p.id == "" {
		return p, nil
	}
	progress, err := s.queries.LockDraftPage(ctx, db.LockDraftPageParams{
		OrganizationID: tenant.OrganizationID, TenantID: tenant.ID, Owner: s.caller.Name, Page: p.id,
	})
	if err != nil {
		return nil, fmt.Errorf("lock the editor's page: %w", err)
	}
	if err := json.Unmarshal([]byte(progress), p); err != nil {
		return nil, fmt.Errorf("read the editor's page: %w", err)
	}
	return p, nil
}

// finishPage records that the change at hand was made. A page's first change also clears away the long unused ones.
func (s saver) finishPage(ctx context.Context, p *editorPage, result draft.Result) error {
	if p.id == "" {
		return nil
	}
	if p.Done == 0 {
		if err := s.queries.DeleteOldDraftPages(ctx, s.caller.Tenant.ID); err != nil {
			return fmt.Errorf("delete old editor pages: %w", err)
		}
	}
	p.Done, p.Result = p.sent, result
	progress, err := json.Marshal(p)
	if err != nil {
		return fmt.Errorf("encode the editor's page: %w", err)
	}
	return s.queries.SetDraftPage(ctx, db.SetDraftPageParams{
		TenantID: s.caller.Tenant.ID, Owner: s.caller.Name, Page: p.id, Progress: string(progress),
	})
}

func (p *editorPage) isRepeat() bool { return p.id != "" && p.sent <= p.Done }

// target is the name of the resource that the page is about. A page that began a new one goes on with what it created.
func (p *editorPage) target(name string) string {
	if name == "" {
		return p.SavedName
	}
	return name
}

// isBehind reports whether the change at hand was made without seeing what another page has done to the draft.
// seen is the draft's stamp as the page showed it, and stamp the one that it has now.
func (p *editorPage) isBehind(seen, stamp string) bool {
	if p.id == "" || seen == stamp {
		p.Crossed = 0
		return false
	}
	if latest, _ := splitKey(stamp); latest != p.id {
		p.Crossed = p.sent
		return true
	}
	// The latest change is the page's own. But it may have made this one before it had the answer to one that crossed.
	seenPage, seenNumber := splitKey(seen)
	return p.Crossed > 0 && (seenPage != p.id || seenNumber < p.Crossed)
}
