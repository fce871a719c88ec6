package views

import (
	"slices"
	"strconv"

	"millrace/app/core/draft"
	decl "millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// stepPanel is the form of one step.
type stepPanel struct {
	*workflow.Step
	identity, block, common control
	// others are the problems that no field shows.
	others []problem.Problem
	flow   flow
}

func newStepPanel(f *form, def *workflow.Definition, s *workflow.Step, raw *value.Object, at problem.Path) stepPanel {
	root, name := place{path: at}, decl.Field{Name: "name", Form: decl.Form{Example: s.Type.Label}}
	p := stepPanel{Step: s, identity: f.section([]decl.Field{name}, raw, root), flow: newFlow(def, s.ID)}
	id := control{op: draft.RenameStep, label: "Id", text: s.ID, disabled: f.readOnly}
	f.keepRefused(&id)
	p.identity.children = append(p.identity.children, id)
	p.block = f.section(s.Type.Fields, raw.Object(s.Type.Name), root.down(s.Type.Name, s.Type.Name))
	p.common = f.section(slices.DeleteFunc(s.Type.StepFields(), func(f decl.Field) bool { return f.Name == s.Type.Name }), raw, root)
	p.others = f.take(at, true)
	return p
}

func (e Editor) stepPanel() stepPanel {
	f, s := e.form(), e.Step()
	f.quiet, f.step = false, s.ID
	at := specPlace(e.withinPath()).path.Key("steps", strconv.Itoa(s.Index))
	return newStepPanel(f, e.Definition(), s, e.spec().Objects("steps")[s.Index], at)
}

func (e Editor) startPanel() control {
	if len(e.Within()) > 0 {
		return e.specForm("inputs", "result")
	}
	return e.specForm("inputs")
}
