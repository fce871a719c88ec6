package views

import (
	"fmt"
	"net/url"

	"millrace/app/core/format"
	"millrace/app/core/paging"
	"millrace/app/service/catalog"
)

// RollBackKeeps says what a rollback leaves alone.
const RollBackKeeps = "The title, description and tags stay as they are, since they have no versions."

func (h History) mayRollBack() bool {
	return h.Caller.Can(h.kind().WritePermission()) && h.Shown.Review != catalog.Pending && h.Shown.Hash != h.Latest.Hash
}

func (h History) rollBackQuestion() string {
	return fmt.Sprintf("Roll back to version %d? It is saved again, as version %d. %s", h.Shown.Number, h.Latest.Version+1, RollBackKeeps)
}

func (h History) diffTitle() string {
	switch h.From {
	case 0:
		return fmt.Sprintf("Version %d", h.Shown.Number)
	case h.Shown.Number - 1:
		return fmt.Sprintf("What version %d changed", h.Shown.Number)
	default:
		return fmt.Sprintf("From version %d to version %d", h.From, h.Shown.Number)
	}
}

// cursorQuery keeps the list on the page that it is on.
func (h History) cursorQuery() string {
	if cursor := h.URL.Query().Get("cursor"); cursor != "" {
		return "?cursor=" + url.QueryEscape(cursor)
	}
	return ""
}

// History is a version beside the list of all, with what it changed.
type History struct {
	Frame
	catalog.Entry
	Versions paging.Page[catalog.Revision]
	Shown    catalog.Revision
	// From is the version that it is compared with; 0 for none.
	From int
	Diff format.Diff
	// ReplacedDefault names the default Model whose place the version would take.
	ReplacedDefault string
}

func versionURL(name string, number int) string { return workflowKind.VersionURL(name, number) }

func (h History) kind() Kind { return KindOf(h.Kind) }

var reviewTones = map[catalog.Review]Tone{catalog.Pending: Warning, catalog.Approved: Good, catalog.Rejected: Bad, catalog.Replaced: Plain}
