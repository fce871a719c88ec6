package views

import (
	"context"

	"github.com/a-h/templ"

	"millrace/app/core/access"
)

// Viewer is whom a page is drawn for.
type Viewer struct {
	Caller access.Caller
	// SentForm is set if the page is the answer to a form.
	SentForm bool
}

type viewerKey struct{}

// WithViewer returns the context to render a page in.
func WithViewer(ctx context.Context, v Viewer) context.Context {
	return context.WithValue(ctx, viewerKey{}, v)
}

// viewerAttributes tell the page's scripts about its viewer.
func viewerAttributes(ctx context.Context) templ.Attributes {
	v, _ := ctx.Value(viewerKey{}).(Viewer)
	return templ.Attributes{
		"data-person":          v.Caller.User.String(),
		"data-several-tenants": len(v.Caller.Tenants) > 1,
		"data-answers-form":    v.SentForm,
	}
}
