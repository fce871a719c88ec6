package views

import (
	"strings"

	"millrace/app/core/problem"
	"millrace/app/core/workflow"
	"millrace/app/service/testrun"
)

func (e Editor) drawing() drawing {
	def, stem := e.Definition(), e.link("step", "", "source", "", "part", WorkflowPart)
	d := draw(e.URL.Path+"/"+strings.Join(e.Within(), "/"), def, e.stepID(), func(id string) string { return stem + "&step=" + id })
	d.editable = true
	at, byStep := specPlace(e.withinPath()).path, map[string][]problem.Problem{}
	for _, p := range e.problems() {
		if s := stepAt(def, p.Path[min(len(at), len(p.Path)):]); s != nil && p.Path.HasPrefix(at...) {
			byStep[s.ID] = append(byStep[s.ID], p)
		} else if p.Path.HasPrefix(at.Key("inputs")...) || p.Path.HasPrefix(at.Key("start")...) {
			byStep[workflow.StartID] = append(byStep[workflow.StartID], p)
		}
	}
	d.markProblems(e.problemLine, func(id string) []problem.Problem { return byStep[id] })
	if e.Test.Run != nil && len(e.Within()) == 0 {
		d.markRunBy(e.Test.Run.Run, false, testrun.SampleOf(e.Test.Run.Run, e.Draft).IDOf)
	} else if e.Has("run") && e.Sample.Run != nil && len(e.Within()) == 0 {
		d.markRunBy(e.Sample.Run, false, e.Sample.IDOf)
	}
	return d
}

// levels leads from the draft's own steps down to the inline workflow on the canvas.
func (e Editor) levels() (links []Link) {
	def, within := e.Draft.Resource.Workflow, e.Within()
	label := e.title()
	for i, id := range within {
		links = append(links, Link{Label: label, URL: e.link("in", strings.Join(within[:i], "/"), "step", id)})
		label, def = def.Step(id).Name, def.Step(id).Inline
	}
	return append(links, Link{Label: label, Current: true})
}

var shortcuts = [][2]string{
	{"A", "Add a step after the selected one"},
	{"Arrows", "Go from step to step"},
	{"Enter", "Open the step's form"},
	{"Escape", "Back to the canvas, then close the form"},
	{"Shift + arrows", "Move the selection"},
	{"Space, Shift + click or drag", "Select several"},
	{"Ctrl + A", "Select all"},
	{"Ctrl + D, or Ctrl + C then V", "Duplicate"},
	{"Delete", "Delete"},
	{"Ctrl + Z, Ctrl + Shift + Z", "Undo, redo"},
	{"+, -, F", "Zoom in, zoom out, fit"},
	{"L", "Lay out automatically"},
	{"Ctrl + Space", "Insert data into a field"},
	{"Ctrl + Enter", "Open the test"},
	{"Ctrl + S", "Save"},
}

// paletteEntry is something that can be added to a canvas.
type paletteEntry struct {
	name, label, icon, about string
}

func stepPalette() (entries []paletteEntry) {
	for _, t := range workflow.StepTypes {
		entries = append(entries, paletteEntry{t.Name, t.Label, t.Icon, t.About})
	}
	return entries
}
