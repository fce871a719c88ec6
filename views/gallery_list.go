package views

import (
	"cmp"
	"slices"
	"strings"

	"millrace/app/core/resource"
	"millrace/app/core/workflow"
	"millrace/app/service/gallery"
)

// GalleryURL is the list of templates.
const GalleryURL = "/gallery"

// Gallery is that list.
type Gallery struct {
	Frame
	Templates []gallery.Template
}

func templateTitle(t gallery.Template) string { return cmp.Or(t.Title, t.Name) }

// stepIcons has each once, for the first few types of step.
func stepIcons(def *workflow.Definition) (names []string) {
	for _, s := range def.Steps {
		if !slices.Contains(names, s.Type.Icon) && len(names) < 6 {
			names = append(names, s.Type.Icon)
		}
	}
	return names
}

func needsLine(t gallery.Template) string {
	var names []string
	for _, n := range t.Needs() {
		names = append(names, cmp.Or(n.Name, map[string]string{resource.KindModel: "a model", gallery.Commands: "commands"}[n.Kind]))
	}
	return "Needs " + cmp.Or(strings.Join(names, ", "), "nothing")
}
