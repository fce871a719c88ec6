package views

import (
	"net/url"

	"millrace/app/core/workflow"
)

func (w Workflow) drawing() drawing {
	return draw(w.URL.Path, w.Definition, w.URL.Query().Get("step"), func(id string) string {
		if id == workflow.StartID {
			return ""
		}
		return w.URL.Path + "?step=" + id
	})
}

func (w Workflow) stepPanel() *stepPanel {
	s := w.Definition.Step(w.URL.Query().Get("step"))
	if s == nil || s == w.Definition.Result {
		return nil
	}
	return new(newStepPanel(&form{readOnly: true, shown: map[int]bool{}}, w.Definition, s, s.Spec, nil))
}

// calledWorkflow is "" also where a template chooses it, since there is then no page to link to.
func calledWorkflow(s *workflow.Step) string {
	if name := s.Templates["workflow"].Template(); name == nil || !name.IsLiteral() {
		return ""
	}
	return url.PathEscape(s.CalledWorkflow())
}
