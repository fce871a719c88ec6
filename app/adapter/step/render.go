package step

import (
	"fmt"
	"time"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/template"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// renderer renders a step's fields. It handles only the fields that are declared as templates.
// An executor reads the others from the step's Block.
type renderer struct {
	step  *workflow.Step
	scope *template.Scope
	// rendered holds what each field has come to. It is stored as the attempt's input.
	rendered *value.Object
	// maskedRoots is the data that most fields see, with a mask in place of each sensitive value.
	maskedRoots *value.Object
	// outwardRoots is the data that Outward fields see, with the real values. It is nil if there is no difference.
	outwardRoots *value.Object
	// seed fixes a template's random values, so that a field is sent after an approval exactly as it was shown in it.
	seed string
	// refusesMasks makes it an error to send a mask in place of a value. It is set for a step with side effects
	// in a run whose data may have had secrets masked.
	refusesMasks bool
}

func newRenderer(s *workflow.Step, data Data) renderer {
	scope := data.scope()
	seed := fmt.Sprint(data.RunID, s.ID, data.Part, data.Now.UnixMicro())
	scope.Seed(seed)
	return renderer{step: s, scope: scope, rendered: value.NewObject(), maskedRoots: scope.Roots, seed: seed}
}

// value renders a field, and converts it to its declared kind. A field that the step doesn't have is nil.
func (r renderer) value(name string) (any, error) {
	return r.render(name, func(tree *template.Tree) (any, error) { return tree.Value(r.scope) })
}

// text renders a field as text, whatever its placeholders give. A field that the step doesn't have is "".
func (r renderer) text(name string) (string, error) {
	v, err := r.render(name, func(tree *template.Tree) (any, error) { return tree.Template().Text(r.scope) })
	return value.Text(v), err
}

// address renders a field as a URL, with the values of its placeholders escaped.
func (r renderer) address(name string) (string, error) {
	v, err := r.render(name, func(tree *template.Tree) (any, error) { return tree.Template().URL(r.scope) })
	return value.Text(v), err
}

// object renders a field of the kind Map. A field that the step doesn't have is nil, which reads as an empty object.
func (r renderer) object(name string) (*value.Object, error) {
	v, err := r.value(name)
	object, _ := v.(*value.Object)
	return object, err
}

// duration renders a field that holds a number of seconds.
func (r renderer) duration(name string) (time.Duration, error) {
	if _, err := r.value(name); err != nil {
		return 0, err
	}
	return workflow.Seconds(r.rendered.Float(name)), nil
}

// render renders one field with the given function, and records the result. An error starts with the field's name.
func (r renderer) render(name string, evaluate func(*template.Tree) (any, error)) (any, error) {
	tree := r.step.Templates[name]
	if tree == nil {
		return nil, nil
	}
	declared, _ := field.Find(r.step.Type.Fields, name)
	r.scope.Strict = declared.Outward || declared.Strict
	r.scope.Roots = r.maskedRoots
	if declared.Outward && r.outwardRoots != nil {
		r.scope.Roots = r.outwardRoots
	}
	r.scope.Seed(r.seed + name)

	v, err := evaluate(tree)
	if err != nil {
		return nil, r.fieldError(name, err)
	}
	v, err = declared.Convert(v)
	if err != nil {
		return nil, r.fieldError(name, err)
	}
	if r.refusesMasks && declared.Outward && hasLostValue(v, r.step.Block.Get(name)) {
		return nil, r.fieldError(name, errLostValue)
	}
	r.rendered.Set(name, v)
	return v, nil
}

func (r renderer) fieldError(name string, err error) error {
	return fmt.Errorf("%s.%s: %w", r.step.Type.Name, name, err)
}

// renderWithinLimits renders a tree without recording it, and refuses a value that is too large or too deep.
// A cycle in the graph could otherwise nest a value more deeply on each visit.
func (r renderer) renderWithinLimits(tree *template.Tree) (any, error) {
	v, err := tree.Value(r.scope)
	if err != nil {
		return nil, err
	}
	if _, err := value.Measure(v); err != nil {
		return nil, err
	}
	return v, nil
}

// renderAll renders every field by its declaration, to show what work that is not done would have been given.
func (r renderer) renderAll() error {
	r.recordAsWritten()
	for _, f := range r.step.Type.Fields {
		var err error
		switch {
		case f.Address:
			_, err = r.address(f.Name)
		case f.Kind == field.Text:
			_, err = r.text(f.Name)
		default:
			_, err = r.value(f.Name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// recordAsWritten records every field as the author wrote it, so that those which are no templates are shown too.
func (r renderer) recordAsWritten() {
	for _, f := range r.step.Type.Fields {
		if v, given := r.step.Block.Lookup(f.Name); given && f.Group != field.OnCanvas {
			r.rendered.Set(f.Name, v)
		}
	}
}

// firstRenderedProblem returns the first problem that was found in rendered fields as an error, or nil.
func firstRenderedProblem(problems *problem.List) error {
	all := problems.All()
	if len(all) == 0 {
		return nil
	}
	return fmt.Errorf("%s, once its placeholders were filled in: %s", all[0].Path, all[0].Message)
}
