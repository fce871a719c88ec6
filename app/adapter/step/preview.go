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

// Preview is what one text of a field comes to with some data.
type Preview struct {
	Value any
	// Lacks says what the data would need for there to be a value. Doubt says why the value is wrong, or may be.
	Lacks, Doubt string
}

// Preview never sees a secret. It is nil for plain text, and for a template that can't be read.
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
		if lacks := d.lacks(path); lacks != "" {
			return &Preview{Lacks: lacks}
		}
		if path[0] == template.SecretRoot && len(path) > 1 {
			d.Secrets.Set(path[1], secret.Mask)
		}
	}
	var p Preview
	scope := d.scope()
	switch scope.Strict, scope.OnSecret = f.Outward, func(string) {}; {
	case f.Condition:
		p.Value, err = t.Holds(scope)
	case f.Address:
		p.Value, err = t.URL(scope)
	default:
		p.Value, err = t.Value(scope)
	}
	if p.Doubt = strings.Join(scope.Notes, "; "); err != nil {
		return &Preview{Doubt: err.Error()}
	}
	return &p
}

func (d Data) lacks(path []string) string {
	switch root := path[0]; {
	case (root == "steps" || root == "tasks") && len(path) > 1:
		if !slices.ContainsFunc(d.Steps, func(r Record) bool { return r.Step == path[1] }) {
			return fmt.Sprintf("a run in which %q has run", path[1])
		}
	case root == "item" && d.Part.Item == 0:
		return "a list with an item in it"
	case root == "output" && d.Output == nil:
		return "a run in which this step has run"
	case d.RunID == "" && (root == "run" || root == "trigger" || root == "state" || (root == "inputs" || root == "input") && len(path) > 1 && !hasKey(d.Inputs, path[1])):
		return "a run to take values from"
	}
	return ""
}

func hasKey(v any, key string) bool {
	_, ok := value.Child(v, key)
	return ok
}

// For adds what only one step can see: the first item of its list, and its first round.
func (d Data) For(s *workflow.Step) Data {
	list, _ := s.Foreach.Value(d.scope()) // The list's own field shows its error.
	if item, ok := value.Child(list, "0"); ok {
		d.Item, d.Part.Item = item, 1
	}
	if s.Loop != nil {
		d.Round = 1
	}
	if i := slices.IndexFunc(d.Steps, func(r Record) bool { return r.Step == s.ID }); i >= 0 && s.Foreach == nil {
		d.Output = d.Steps[i].Output
	}
	return d
}
