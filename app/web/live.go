package web

import (
	"net/http"

	"github.com/a-h/templ"
)

// livePage is a page with a part that the browser fetches again when something changes.
type livePage interface {
	Page() templ.Component
	Live() templ.Component
}

func (q *request) wantsLivePart() bool { return q.r.URL.Query().Has("live") }

// renderLive answers with the whole page or, if the address has "live", with only its live part.
func (q *request) renderLive(page livePage) error {
	if q.wantsLivePart() {
		return q.render(http.StatusOK, page.Live())
	}
	return q.render(http.StatusOK, page.Page())
}
