package views

import (
	"strings"

	"millrace/app/core/problem"
	"millrace/app/core/workflow"
	"millrace/app/service/testrun"
)

// workflowDrawing draws the workflow on the canvas, with its problems and the statuses of the run that is shown.
func (e Editor) workflowDrawing() drawing {
	canvasURL := e.link("step", "", "source", "", "part", WorkflowPart)
	key := e.URL.Path + "/" + strings.Join(e.Within(), "/")
	d := drawWorkflow(key, e.Definition(), e.stepID(), func(id string) string { return canvasURL + "&step=" + id })
	d.editable = true
	d.markProblems(e.problemsByStep(), e.problemLine)

	switch {
	case len(e.Within()) > 0: // An inline workflow has no runs of its own.
	case e.Test.Run != nil:
		tested := e.Test.Run.Run
		d.markRunOfDraft(tested, testrun.SampleOf(tested, e.Draft).IDOf)
	case e.HasParam("run") && e.Sample.Run != nil:
		d.markRunOfDraft(e.Sample.Run, e.Sample.IDOf)
	}
	return d
}

// problemsByStep groups the problems of the workflow on the canvas by step id. Those of its inputs belong to the start.
func (e Editor) problemsByStep() map[string][]problem.Problem {
	def := e.Definition()
	spec := e.specLocation().path
	byStep := map[string][]problem.Problem{}
	for _, p := range e.problems() {
		if !p.Path.HasPrefix(spec...) {
			continue
		}
		path := p.Path[len(spec):]
		if s := stepAt(def, path); s != nil {
			byStep[s.ID] = append(byStep[s.ID], p)
		} else if path.HasPrefix("inputs") || path.HasPrefix("start") {
			byStep[workflow.StartID] = append(byStep[workflow.StartID], p)
		}
	}
	return byStep
}

// inlineCrumbs leads from the draft's own steps down to the inline workflow on the canvas.
func (e Editor) inlineCrumbs() []Link {
	var crumbs []Link
	def := e.Draft.Resource.Workflow
	label := e.title()
	within := e.Within()
	for i, id := range within {
		crumbs = append(crumbs, Link{Label: label, URL: e.link("in", strings.Join(within[:i], "/"), "step", id)})
		s := def.Step(id)
		label = s.Name
		def = s.Inline
	}
	return append(crumbs, Link{Label: label, Current: true})
}

// toggleURL returns the address that opens the panel with the given parameter, or closes it if it is open.
func (e Editor) toggleURL(param string) string {
	if e.HasParam(param) {
		return e.link(param, "")
	}
	return e.link(param, "1")
}

// paletteEntry is a type of step or node that can be added to a canvas.
type paletteEntry struct {
	name, label, icon, about string
}

func stepPalette() []paletteEntry {
	var entries []paletteEntry
	for _, t := range workflow.StepTypes {
		entries = append(entries, paletteEntry{name: t.Name, label: t.Label, icon: t.Icon, about: t.About})
	}
	return entries
}

var shortcuts = []struct{ keys, action string }{
	{keys: "A", action: "Add a step after the selected one"},
	{keys: "Arrows", action: "Go from step to step"},
	{keys: "Enter", action: "Open the step's form"},
	{keys: "Escape", action: "Back to the canvas, then close the form"},
	{keys: "Shift + arrows", action: "Move the selection"},
	{keys: "Space, Shift + click or drag", action: "Select several"},
	{keys: "Ctrl + A", action: "Select all"},
	{keys: "Ctrl + D, or Ctrl + C then V", action: "Duplicate"},
	{keys: "Delete", action: "Delete"},
	{keys: "Ctrl + Z, Ctrl + Shift + Z", action: "Undo, redo"},
	{keys: "+, -, F", action: "Zoom in, zoom out, fit"},
	{keys: "L", action: "Lay out automatically"},
	{keys: "Ctrl + Space", action: "Insert data into a field"},
	{keys: "Ctrl + Enter", action: "Open the test"},
	{keys: "Ctrl + S", action: "Save"},
}
