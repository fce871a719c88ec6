package step

import (
	"fmt"

	"millrace/app/field"
	"millrace/app/run"
	"millrace/app/template"
	"millrace/app/value"
	"millrace/app/workflow"
)

// Data is the part of a run that a step's templates can see.
type Data struct {
	RunID, Workflow, URL string
	Inputs               *value.Object
	// Steps holds the latest visit of each step that the templates name.
	Steps []Record
}

// Record is how a step's visit ended.
type Record struct {
	Step   string
	Status run.Status
	Output any
	Error  string
}

func (d Data) scope() *template.Scope {
	steps := value.NewObject()
	for _, r := range d.Steps {
		record := value.NewObject("status", string(r.Status))
		if r.Output != nil || r.Status == run.Completed {
			record.Set("output", r.Output)
		}
		if r.Error != "" {
			record.Set("error", r.Error)
		}
		steps.Set(r.Step, record)
	}
	return &template.Scope{
		Roots: value.NewObject("inputs", d.Inputs, "input", d.Inputs, "steps", steps, "tasks", steps,
			"run", value.NewObject("id", d.RunID, "workflowId", d.RunID, "workflow", d.Workflow, "url", d.URL)),
		MayLack: func(path []string) bool { return mayLack(steps, path) },
	}
}

// mayLack is true of an input that wasn't given, of anything in a step that
// hasn't completed, and of an error that didn't happen.
func mayLack(steps *value.Object, path []string) bool {
	if len(path) <= 2 || path[0] != "steps" && path[0] != "tasks" {
		return len(path) <= 2
	}
	completed := steps.Object(path[1]).Text("status") == string(run.Completed)
	return !completed || len(path) <= 4 && path[len(path)-1] == "error"
}

// renderer renders a step's fields, and remembers what they came to.
type renderer struct {
	step     *workflow.Step
	scope    *template.Scope
	rendered *value.Object
}

func newRenderer(s *workflow.Step, data Data) renderer {
	return renderer{step: s, scope: data.scope(), rendered: value.NewObject()}
}

// render fills in one field, by the given means. A field that the step doesn't have is null.
func (r renderer) render(name string, how func(*template.Tree) (any, error)) (any, error) {
	tree := r.step.Templates[name]
	if tree == nil {
		return nil, nil
	}
	declared, _ := field.Find(r.step.Type.Fields, name)
	r.scope.Strict = declared.Outward
	v, err := how(tree)
	if err == nil {
		v, err = declared.Convert(v)
	}
	if err != nil {
		return nil, fmt.Errorf("%s.%s: %w", r.step.Type.Name, name, err)
	}
	r.rendered.Set(name, v)
	return v, nil
}

// value renders a field and holds it to its declaration.
func (r renderer) value(name string) (any, error) {
	return r.render(name, func(t *template.Tree) (any, error) { return t.Value(r.scope) })
}

// text renders a field in which any value reads as text.
func (r renderer) text(name string) (string, error) {
	v, err := r.render(name, func(t *template.Tree) (any, error) { return t.Template().Text(r.scope) })
	return value.Text(v), err
}
