package views

import (
	"context"

	"github.com/a-h/templ"

	"millrace/app/core/access"
)

// htmxConfig makes a morph leave alone the attributes that the reader or a script has set, and keeps htmx from adding
// styles, which the page's content policy forbids.
const htmxConfig = `{"morphIgnore": ["data-htmx-powered", "open", "style", "data-selected", "data-drop", "data-sent", ` +
	`"data-cramped"], "includeIndicatorCSS": false, "history": false}`

// styleSheets lists the files in static/css, in the order in which they apply.
var styleSheets = []string{
	"tokens", "layout", "components", "overlays", "tables", "lists", "approval", "forms", "fields",
	"run", "transcript", "workspace", "triggers", "releases", "chat", "graph", "wizard", "panels", "files", "form-page",
}

// Viewer describes the person whom a page is rendered for.
type Viewer struct {
	Caller access.Caller
	// SentForm is set if the page is the answer to a form.
	SentForm bool
	// StoredFiles returns those of some ids that name a file of the caller's tenant.
	StoredFiles func(ctx context.Context, ids []string) ([]string, error)
	// NamesFilesOnly is set for the sender of a workflow's form, who is shown a file's name but can't download it.
	NamesFilesOnly bool
}

type viewerKey struct{}

// WithViewer returns the context to render a page in.
func WithViewer(ctx context.Context, v Viewer) context.Context {
	return context.WithValue(ctx, viewerKey{}, v)
}

// viewerAttributes returns the attributes that tell the page's scripts about its viewer.
func viewerAttributes(ctx context.Context) templ.Attributes {
	v, _ := ctx.Value(viewerKey{}).(Viewer)
	return templ.Attributes{
		"data-person":          v.Caller.User.String(),
		"data-several-tenants": len(v.Caller.Tenants) > 1,
		"data-answers-form":    v.SentForm,
	}
}

// tenantLabel returns a tenant's path, without the organization if that is the default one.
func tenantLabel(t access.Tenant) string {
	if t.Organization == "default" {
		return t.Name
	}
	return t.Path()
}
