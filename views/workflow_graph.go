package views

import (
	"net/url"

	"millrace/app/core/workflow"
)

// drawing draws the workflow for the Workflow tab, where each step links to its panel.
func (w Workflow) drawing() drawing {
	return drawWorkflow(w.URL.Path, w.Definition, w.param("step"), func(id string) string {
		if id == workflow.StartID {
			return ""
		}
		return w.URL.Path + "?step=" + id
	})
}

// stepPanel returns the read-only panel of the step that the address names, or nil if it names none.
func (w Workflow) stepPanel() *stepPanel {
	s := w.Definition.Step(w.param("step"))
	if s == nil || s == w.Definition.Result {
		return nil
	}
	f := &form{readOnly: true, shownProblems: map[int]bool{}}
	panel := newStepPanel(f, w.Definition, s, s.Spec, nil)
	return &panel
}

// calledWorkflow returns the name of the workflow that a step calls, escaped for an address. It returns "" if the step
// calls none, or if a template chooses it, since there is then no page to link to.
func calledWorkflow(s *workflow.Step) string {
	name := s.Templates["workflow"].Template()
	if name == nil || !name.IsLiteral() {
		return ""
	}
	return url.PathEscape(s.CalledWorkflow())
}
