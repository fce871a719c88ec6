package step

import (
	"fmt"
	"slices"
	"strings"

	"millrace/app/adapter/secret"
	"millrace/app/core/field"
	"millrace/app/core/template"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// Preview is what the editor shows under a field: the value of its text, with sample data.
type Preview struct {
	Value any
	// Missing says what the sample data would need for there to be a value.
	Missing string
	// Warning says why the value is wrong, or may be.
	Warning string
}

// Preview renders one text of a field, with a mask for each secret. It returns nil for plain text, and for a
// template that doesn't parse.
func (d Data) Preview(f field.Field, text string) *Preview {
	parse := template.Parse
	if f.Condition {
		parse = template.ParseCondition
	}
	t, err := parse(text)
	if err != nil || t.IsLiteral() {
		return nil
	}
	d.Secrets = value.NewObject()
	for _, path := range t.Paths() {
		if missing := d.missingFor(path); missing != "" {
			return &Preview{Missing: missing}
		}
		if path[0] == template.SecretRoot && len(path) > 1 {
			d.Secrets.Set(path[1], secret.Mask)
		}
	}

	scope := d.scope()
	scope.Strict = f.Outward
	scope.OnSecret = func(string) {}
	var v any
	switch {
	case f.Condition:
		v, err = t.Holds(scope)
	case f.Address:
		v, err = t.URL(scope)
	default:
		v, err = t.Value(scope)
	}
	if err != nil {
		return &Preview{Warning: err.Error()}
	}
	return &Preview{Value: v, Warning: strings.Join(scope.Notes, "; ")}
}

// missingFor says what the data would need for a path to be read, or "" if it has that.
func (d Data) missingFor(path []string) string {
	const aRun = "a run to take values from"
	switch path[0] {
	case "steps", "tasks":
		if len(path) > 1 && d.stepIndex(path[1]) < 0 {
			return fmt.Sprintf("a run in which %q has run", path[1])
		}
	case "item":
		if d.Part.Item == 0 {
			return "a list with an item in it"
		}
	case "output":
		if d.Output == nil {
			return "a run in which this step has run"
		}
	case "run", "trigger", "request", "state":
		if d.RunID == "" {
			return aRun
		}
	case "inputs", "input":
		if d.RunID == "" && len(path) > 1 && !hasKey(d.Inputs, path[1]) {
			return aRun
		}
	}
	return ""
}

func hasKey(v any, key string) bool {
	_, ok := value.Child(v, key)
	return ok
}

// stepIndex returns the index of a step's record in Steps, or -1.
func (d Data) stepIndex(id string) int {
	return slices.IndexFunc(d.Steps, func(r Record) bool { return r.Step == id })
}

// ForStep adds to sample data what only one step can see: the first item of its list, its first round and its output.
func (d Data) ForStep(s *workflow.Step) Data {
	list, _ := s.Foreach.Value(d.scope()) // The preview of the foreach field shows the error.
	if item, ok := value.Child(list, "0"); ok {
		d.Item = item
		d.Part.Item = 1
	}
	if s.Loop != nil {
		d.Round = 1
	}
	if i := d.stepIndex(s.ID); i >= 0 && s.Foreach == nil {
		d.Output = d.Steps[i].Output
	}
	return d
}
