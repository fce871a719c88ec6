package views

import (
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"millrace/app/core/draft"
	decl "millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

func (e Editor) form() *form {
	f := &form{
		shown: map[int]bool{}, problems: e.problems(), known: e.Draft.Known.Catalog, data: e.Data, quiet: !e.Has("check"),
		readOnly: !e.writes() || e.Draft.Unread, hasSecret: e.Draft.Saved.HasSecret(),
		state: e.Draft.State, within: e.Within(), caller: e.Caller,
	}
	for _, r := range e.Draft.Refused {
		if r.Within == strings.Join(e.Within(), "/") && (r.Step == "" || r.Step == e.stepID()) {
			f.refused = append(f.refused, r)
		}
	}
	if !e.isNew() {
		f.fixed = "metadata.name"
	}
	if def := e.Draft.Resource.Workflow; def != nil && e.Part() == SettingsPart && !f.readOnly {
		const schedule = "spec.triggers.schedule."
		if f.asides = map[string]templ.Component{schedule + "cron": presets(schedule + "cron")}; def.Triggers.Schedule != nil {
			f.asides[schedule+"timezone"] = scheduleReading(def.Triggers.Schedule)
		}
	}
	return f
}

// metadataForm edits the description where the document has it.
func (e Editor) metadataForm() control {
	f, document := e.form(), e.Document
	fields := slices.Clone(resource.MetadataFields)
	for i, declared := range fields {
		if e.parts() == nil && (declared.Name == "description" || declared.Name == "tags") {
			fields[i].Group = "Description and tags" // They would push what matters out of sight.
		}
	}
	section := f.section(fields, document.Object("metadata"), place{address: "metadata", path: problem.Path{"metadata"}})
	i := slices.IndexFunc(section.children, func(c control) bool { return c.Name == "description" })
	if spec := document.Object("spec"); i >= 0 && spec.Has("description") && !document.Object("metadata").Has("description") {
		section.children[i] = f.control(section.children[i].Field, spec.Get("description"), true, specPlace(nil).down("description", "description"))
	}
	return section
}

func specPlace(path problem.Path) place {
	return place{address: "spec", path: problem.Path{"spec"}.Key(path...)}
}

// specForm has the named fields of the spec on the page, or all of them.
func (e Editor) specForm(names ...string) control {
	fields := e.kind().Fields
	if names != nil {
		fields = nil
		for _, name := range names {
			f, _ := decl.Find(e.kind().Fields, name)
			fields = append(fields, f)
		}
	}
	return e.form().section(fields, e.spec(), specPlace(e.withinPath()))
}

// settingsCards puts what most workflows need first. A field that is declared later comes last by itself.
func (e Editor) settingsCards() []control {
	names := []string{"inputs", "triggers", "workspace"}
	for _, f := range workflow.Fields {
		if !slices.Contains(names, f.Name) {
			names = append(names, f.Name)
		}
	}
	return e.specForm(names...).children
}

func (e Editor) spec() *value.Object { return draft.SpecAt(e.Document, e.Within()) }

// withinPath leads from the draft's spec to that of the workflow on the canvas.
func (e Editor) withinPath() (path problem.Path) {
	def := e.Draft.Resource.Workflow
	for _, id := range e.Within() {
		path, def = path.Key("steps", strconv.Itoa(def.Step(id).Index), workflow.Subworkflow.Name, "inline"), def.Step(id).Inline
	}
	return path
}
