// Package views renders the pages. A .templ file holds components, which take typed values. Whatever has to be worked
// out for them is in the .go file of the same name. The ui_* files hold what several pages share.
//
// A page is a struct with a Page component. If it follows changes, it also has a Live component: the part that the
// browser fetches again, and morphs into place.
package views

import (
	"cmp"
	"net/url"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/service/catalog"
)

// Frame holds what the layout of every signed-in page needs.
type Frame struct {
	Caller access.Caller
	// URL is the page's own address, which its links are made from.
	URL *url.URL
	// Notice is shown at the top of the page, unless it is nil.
	Notice *Notice
}

// URLWith returns the page's address with one parameter changed, or removed if text is empty. Changing any parameter
// but "live" also drops the cursor, so that a new filter starts at the first page.
func (f Frame) URLWith(name, text string) string {
	query := f.URL.Query()
	query.Del("live")
	if name != "live" {
		query.Del("cursor")
	}
	setOrDelete(query, name, text)
	return f.urlWithQuery(query)
}

// PageURL returns the address of the whole page, also while only its live part is being rendered.
func (f Frame) PageURL() string { return f.URLWith("live", "") }

func (f Frame) urlWithQuery(query url.Values) string {
	u := url.URL{Path: f.URL.Path, RawQuery: query.Encode()}
	return u.String()
}

// param returns a parameter of the page's address.
func (f Frame) param(name string) string { return f.URL.Query().Get(name) }

// isPaged reports whether the page shows a later page of its list.
func (f Frame) isPaged() bool { return f.URL.Query().Has("cursor") }

func setOrDelete(query url.Values, name, text string) {
	if text == "" {
		query.Del(name)
	} else {
		query.Set(name, text)
	}
}

// Link is a tab, a breadcrumb or another labelled address.
type Link struct {
	Label string
	URL   string
	// Current is set if the link leads to the page that is shown.
	Current bool
}

func ariaCurrent(current bool) string {
	if current {
		return "page"
	}
	return "false"
}

// WorkflowURL returns the address of a workflow's page.
func WorkflowURL(name string) string { return "/workflows/" + name }

// RunURL returns the address of a run's page.
func RunURL(id uuid.UUID) string { return "/runs/" + id.String() }

// shortID returns the end of an id, since ids that were made close together start alike.
func shortID(id uuid.UUID) string { return id.String()[28:] }

// entryTitle returns a resource's title, or its name if it has none.
func entryTitle(e catalog.Entry) string { return cmp.Or(e.Title, e.Name) }
