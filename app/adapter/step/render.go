package step

import (
	"cmp"
	"fmt"
	"time"

	"millrace/app/core/field"
	"millrace/app/core/run"
	"millrace/app/core/template"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// Data is the part of a run that a step's templates can see.
type Data struct {
	RunID, Workflow, URL    string
	Now                     time.Time
	Inputs, Trigger, State  any
	Variables, Secrets, Env *value.Object
	// Callbacks has the address of each wait step.
	Callbacks *value.Object
	// Part is the item and round that is being worked. Last is the output of the round before, and Output, for until, that of this one.
	run.Part
	Item, Last, Output any
	// Steps holds the latest visit of each step that the templates name.
	Steps []Record
}

// Record is how a step's visit ended.
type Record struct {
	Step   string
	Status run.Status
	Output any
	// Stored is set in place of Output if that is too large to load.
	Stored *template.StoredList
	Error  string
	// FailedItems is nil for a step that has no foreach.
	FailedItems *int
	// Sealed lists the sensitive values among the Stored items.
	Sealed []any
	// Hidden is where the output has sensitive values.
	Hidden [][]string
}

func (d Data) scope() *template.Scope {
	steps := value.NewObject()
	for _, r := range d.Steps {
		record := value.NewObject("status", string(r.Status))
		if r.Stored != nil {
			record.Set("output", r.Stored)
		} else if r.Output != nil || r.Status == run.Completed {
			record.Set("output", r.Output)
		}
		if r.FailedItems != nil {
			record.Set("failedItems", value.Int(*r.FailedItems))
		}
		if r.Error != "" {
			record.Set("error", r.Error)
		}
		steps.Set(r.Step, record)
	}
	roots := value.NewObject("inputs", d.Inputs, "input", d.Inputs, "steps", steps, "tasks", steps, "vars", d.Variables,
		template.SecretRoot, d.Secrets, "env", d.Env, "trigger", cmp.Or[any](d.Trigger, value.NewObject()), "now", d.Now.UTC().Format(time.RFC3339),
		"run", value.NewObject("id", d.RunID, "workflowId", d.RunID, "workflow", d.Workflow, "url", d.URL, "callbacks", d.Callbacks.Without()), "state", cmp.Or[any](d.State, value.NewObject()))
	if d.Part.Item > 0 {
		roots.Set("item", d.Item)
		roots.Set("index", value.Int(d.Part.Item-1))
	}
	if d.Round > 0 {
		roots.Set("round", value.Int(d.Round))
		roots.Set("output", d.Output)
	}
	if d.Round > 1 {
		roots.Set("last", d.Last)
	}
	return &template.Scope{Roots: roots, MayLack: func(path []string) bool { return mayLack(steps, path) }}
}

// mayLack is true of an input that wasn't given, a variable that isn't in the
// environment, state that was never saved, last in the first round, and anything in a step that hasn't completed.
func mayLack(steps *value.Object, path []string) bool {
	switch path[0] {
	case "inputs", "input", "env", "state":
		return len(path) == 2
	case "steps", "tasks":
		return steps.Object(path[1]).Text("status") != string(run.Completed)
	default:
		return len(path) == 1
	}
}

// renderer renders a step's fields, and remembers what they came to.
type renderer struct {
	step     *workflow.Step
	scope    *template.Scope
	rendered *value.Object
	// inward is what the scope starts from, and outward what it does in a field that is sent out; nil if that is the same.
	inward, outward *value.Object
	// seed makes a field come out the same after an approval as it was shown in it.
	seed string
	// refusesMasks is set for a real change outside, in a run whose secrets may have been masked in its data.
	refusesMasks bool
}

func newRenderer(s *workflow.Step, data Data) renderer {
	r := renderer{step: s, scope: data.scope(), rendered: value.NewObject(), seed: fmt.Sprint(data.RunID, s.ID, data.Part, data.Now.UnixMicro())}
	r.inward = r.scope.Roots
	r.scope.Seed(r.seed)
	return r
}

// render fills in one field, by the given means. A field that the step doesn't have is null.
func (r renderer) render(name string, how func(*template.Tree) (any, error)) (any, error) {
	tree := r.step.Templates[name]
	if tree == nil {
		return nil, nil
	}
	declared, _ := field.Find(r.step.Type.Fields, name)
	r.scope.Strict = declared.Outward || declared.Strict
	if r.scope.Roots = r.inward; declared.Outward {
		r.scope.Roots = cmp.Or(r.outward, r.inward)
	}
	r.scope.Seed(r.seed + name)
	v, err := how(tree)
	if err == nil {
		v, err = declared.Convert(v)
	}
	if err == nil && r.refusesMasks && declared.Outward {
		err = refuseLostValue(v, r.step.Block.Get(name))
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

func (r renderer) showAsWritten() {
	for _, f := range r.step.Type.Fields {
		if v, given := r.step.Block.Lookup(f.Name); given && f.Group != field.Drawn {
			r.rendered.Set(f.Name, v)
		}
	}
}

// fillIn renders all the fields, for work that is not done.
func (r renderer) fillIn() (err error) {
	r.showAsWritten()
	for _, f := range r.step.Type.Fields {
		switch {
		case err != nil:
		case f.Address:
			_, err = r.render(f.Name, func(t *template.Tree) (any, error) { return t.Template().URL(r.scope) })
		case f.Kind == field.Text:
			_, err = r.text(f.Name)
		default:
			_, err = r.value(f.Name)
		}
	}
	return err
}
