package views

import (
	"strconv"
	"strings"

	"millrace/app/core/draft"
	decl "millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// stepPanel is the form of one step.
type stepPanel struct {
	*workflow.Step
	identity control
	// typeFields are those of the step's type, and commonFields those that every step has.
	typeFields   control
	commonFields control
	connections  connections
	// otherProblems are those that no field shows.
	otherProblems []problem.Problem
}

// newStepPanel builds the panel of a step. spec is the step as it is written, and path is where that stands.
func newStepPanel(f *form, def *workflow.Definition, s *workflow.Step, spec *value.Object, path problem.Path) stepPanel {
	at := location{path: path}
	name := decl.Field{Name: "name", Form: decl.Form{Example: s.Type.Label}}

	p := stepPanel{Step: s, connections: connectionsOf(def, s.ID)}
	p.identity = f.identitySection(name, s.ID, spec, at)
	p.typeFields = f.section(s.Type.Fields, spec.Object(s.Type.Name), at.field(s.Type.Name))
	p.commonFields = f.section(withoutField(s.Type.StepFields(), s.Type.Name), spec, at)
	p.otherProblems = f.takeProblems(path, true)
	return p
}

func (e Editor) stepPanel() stepPanel {
	s := e.Step()
	spec := e.spec().Objects("steps")[s.Index]
	path := e.specLocation().path.Key("steps", strconv.Itoa(s.Index))
	return newStepPanel(e.panelForm(s.ID), e.Definition(), s, spec, path)
}

// startPanel returns the fields of the start node. An inline workflow has no settings page, so its result is here too.
func (e Editor) startPanel() control {
	if len(e.Within()) > 0 {
		return e.specForm("inputs", "result")
	}
	return e.specForm("inputs")
}

// inlineSwitch returns the switch between a subworkflow that is named and one whose steps are drawn inside it.
func (p stepPanel) inlineSwitch() control {
	return control{widget: switchWidget, op: draft.Inline, label: "Draw its steps here", on: p.Inline != nil}
}

// inlineURL returns the address of the canvas of a step's inline workflow.
func (e Editor) inlineURL(stepID string) string {
	return e.link("in", strings.Join(append(e.Within(), stepID), "/"), "step", "")
}
