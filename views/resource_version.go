package views

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/a-h/templ"

	"millrace/app/core/format"
	"millrace/app/core/paging"
	"millrace/app/service/catalog"
)

// VersionHistory is the page that shows what one version changed, beside the list of all versions.
type VersionHistory struct {
	Frame
	catalog.Entry
	Versions paging.Page[catalog.Revision]
	Shown    catalog.Revision
	// From is the number of the version that Shown is compared with, or 0 for none.
	From int
	Diff format.Diff
	// ReplacedDefault names the default model that approving the version would replace, if any.
	ReplacedDefault string
}

// RollBackNote says what a rollback leaves alone.
const RollBackNote = "The title, description and tags stay as they are, since they have no versions."

var reviewTones = map[catalog.Review]Tone{
	catalog.Pending:  Warning,
	catalog.Approved: Good,
	catalog.Rejected: Bad,
	catalog.Replaced: Plain,
}

var reviewNoteField = Field{
	Name:       "note",
	Label:      "Note for the author",
	Type:       "textarea",
	Optional:   true,
	Attributes: templ.Attributes{"maxlength": catalog.MaxReviewNote / 4}, // A character may take four bytes.
}

// versionURL returns the address of one version of a workflow.
func versionURL(name string, number int) string { return workflowKind.VersionURL(name, number) }

func (h VersionHistory) kind() Kind { return KindOf(h.Kind) }

// resourceCrumbs leads from the list of a kind to one of its resources.
func resourceCrumbs(kind Kind, e catalog.Entry) []Link {
	return []Link{kind.crumb(), {Label: entryTitle(e), URL: kind.URL(e.Name)}}
}

// urlOf returns the address of another version, and keeps the list on the page that it is on.
func (h VersionHistory) urlOf(number int) string {
	address := h.kind().VersionURL(h.Name, number)
	if cursor := h.param("cursor"); cursor != "" {
		return address + "?cursor=" + url.QueryEscape(cursor)
	}
	return address
}

func (h VersionHistory) mayRollBack() bool {
	return h.Caller.Can(h.kind().WritePermission()) && h.Shown.Review != catalog.Pending && h.Shown.Hash != h.Latest.Hash
}

func (h VersionHistory) rollBackQuestion() string {
	return fmt.Sprintf("Roll back to version %d? It is saved again, as version %d. %s",
		h.Shown.Number, h.Latest.Version+1, RollBackNote)
}

func (h VersionHistory) diffTitle() string {
	switch h.From {
	case 0:
		return fmt.Sprintf("Version %d", h.Shown.Number)
	case h.Shown.Number - 1:
		return fmt.Sprintf("What version %d changed", h.Shown.Number)
	default:
		return fmt.Sprintf("From version %d to version %d", h.From, h.Shown.Number)
	}
}

// reviewText says who approved or rejected the version, and adds their note.
func (h VersionHistory) reviewText() string {
	return strings.TrimSpace(capitalize(h.Shown.Review) + " by " + h.Shown.ReviewedBy + ".\n" + h.Shown.ReviewNote)
}
