package views

import (
	"cmp"
	"slices"
	"strings"

	"millrace/app/core/resource"
	"millrace/app/core/workflow"
	"millrace/app/service/gallery"
)

// GalleryURL is the address of the gallery.
const GalleryURL = "/gallery"

// Gallery is the page that lists the templates.
type Gallery struct {
	Frame
	Templates []gallery.Template
}

func templateTitle(t gallery.Template) string { return cmp.Or(t.Title, t.Name) }

// stepIcons returns the icons of the first few types of step that a workflow uses.
func stepIcons(def *workflow.Definition) []string {
	const maxIcons = 6
	var names []string
	for _, s := range def.Steps {
		if !slices.Contains(names, s.Type.Icon) && len(names) < maxIcons {
			names = append(names, s.Type.Icon)
		}
	}
	return names
}

// unnamedNeeds has the words for the needs that name no resource, by kind.
var unnamedNeeds = map[string]string{resource.KindModel: "a model", gallery.KindCommands: "commands"}

// needsSummary says in one line what a template needs.
func needsSummary(t gallery.Template) string {
	var names []string
	for _, need := range t.Needs() {
		names = append(names, cmp.Or(need.Name, unnamedNeeds[need.Kind]))
	}
	return "Needs " + cmp.Or(strings.Join(names, ", "), "nothing")
}
