package views

import (
	"cmp"
	"fmt"
	"slices"

	"millrace/app/core/resource"
)

// Kind adds the addresses of its pages to a kind of resource.
type Kind struct{ *resource.Kind }

// Kinds lists the kinds in the order of the navigation.
var Kinds = kindsInMenuOrder()

// These two kinds have pages of their own.
var (
	workflowKind   = KindOf(resource.KindWorkflow)
	evaluationKind = KindOf(resource.KindEvaluation)
)

func kindsInMenuOrder() []Kind {
	kinds := make([]Kind, len(resource.Kinds))
	for i, kind := range resource.Kinds {
		kinds[i] = Kind{Kind: kind}
	}
	slices.SortStableFunc(kinds, func(a, b Kind) int { return cmp.Compare(a.MenuOrder, b.MenuOrder) })
	return kinds
}

// KindOf returns the kind with the given name.
func KindOf(name string) Kind { return Kind{Kind: resource.KindOf(name)} }

// URL returns the address of one resource.
func (k Kind) URL(name string) string { return k.Path + "/" + name }

// VersionURL returns the address of one version of a resource.
func (k Kind) VersionURL(name string, number int) string {
	return fmt.Sprintf("%s/versions/%d", k.URL(name), number)
}

// NewURL returns the address of the editor for a new resource. It is not below Path, because a resource may be
// named "new".
func (k Kind) NewURL() string { return "/new" + k.Path }

// EditURL returns the address of a resource's editor. An empty name means a new resource.
func (k Kind) EditURL(name string) string {
	switch {
	case name == "":
		return k.NewURL()
	case k.HasOwnPage:
		return k.URL(name) + "/edit"
	default:
		return k.URL(name)
	}
}

func (k Kind) crumb() Link { return Link{Label: k.Plural, URL: k.Path} }
