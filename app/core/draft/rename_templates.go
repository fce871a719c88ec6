package draft

import (
	"maps"
	"slices"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/template"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// The names under which a template reads steps, inputs and variables.
var (
	stepRoots     = []string{"steps", "tasks"}
	inputRoots    = []string{"inputs", "input"}
	variableRoots = []string{"vars"}
)

// followNames makes an update of a spec. If that renames an input or a variable, it also changes what reads it.
func (e *editor) followNames(update func() error) error {
	oldInputs := inputNames(e.spec)
	oldVariables := e.spec.Object("variables").Keys()
	if err := update(); err != nil {
		return err
	}
	if from, to, ok := findRenamed(oldVariables, e.spec.Object("variables").Keys()); ok {
		renameVariableReads(e.spec, from, to)
	}
	from, to, ok := findRenamed(oldInputs, inputNames(e.spec))
	if !ok {
		return nil
	}
	if !workflow.InputName.MatchString(to) || slices.Contains(oldInputs, to) {
		return invalidf("Use a name that no other input has, of %s.", workflow.InputName.Rule)
	}
	renameReads(e.spec, inputRoots, from, to)
	renameKey(e.spec.Object("triggers").Object("schedule"), "inputs", from, to)
	if parent, stepID := e.parent(); parent != nil {
		renameKey(findStep(parent, stepID).Object(workflow.Subworkflow.Name), "inputs", from, to)
	}
	return nil
}

func inputNames(spec *value.Object) []string {
	var names []string
	for _, input := range spec.Objects("inputs") {
		names = append(names, input.Text("name"))
	}
	return names
}

// findRenamed returns the first name that differs between two lists of the same length, unless it was empty.
func findRenamed(before, after []string) (from, to string, ok bool) {
	if len(before) != len(after) {
		return "", "", false
	}
	for i, name := range before {
		if name != "" && name != after[i] {
			return name, after[i], true
		}
	}
	return "", "", false
}

// renameKey renames a key of the map that an object has as a member, if the map has that key.
func renameKey(o *value.Object, member, from, to string) {
	if o.Object(member).Has(from) {
		o.Set(member, o.Object(member).Renamed(from, to))
	}
}

// renameVariableReads also goes into inline workflows, which see a parent's variable unless they have their own.
func renameVariableReads(spec *value.Object, from, to string) {
	renameReads(spec, variableRoots, from, to)
	for _, step := range spec.Objects("steps") {
		if inline := inlineOf(step); inline != nil && !inline.Object("variables").Has(from) {
			renameVariableReads(inline, from, to)
		}
	}
}

// renameReads changes root.from to root.to in every template of a spec.
func renameReads(spec *value.Object, roots []string, from, to string) {
	rewriteSpec(spec, func(text string, isCondition bool) string {
		return renameInTemplate(text, isCondition, roots, nil, from, to)
	})
}

// renameStepReads changes root.prefix.id in every template of a spec, for several steps at once.
func renameStepReads(spec *value.Object, roots, prefix []string, newIDs map[string]string) {
	oldIDs := slices.Sorted(maps.Keys(newIDs))
	rewriteSpec(spec, func(text string, isCondition bool) string {
		mentioned := filter(oldIDs, func(id string) bool { return strings.Contains(text, id) })
		// Each id first gets a leading space, which no step can have, so that none is renamed twice.
		for _, id := range mentioned {
			text = renameInTemplate(text, isCondition, roots, prefix, id, " "+id)
		}
		for _, id := range mentioned {
			text = renameInTemplate(text, isCondition, roots, prefix, " "+id, newIDs[id])
		}
		return text
	})
}

// renameInTemplate changes root.prefix.from to root.prefix.to in one template.
func renameInTemplate(text string, isCondition bool, roots, prefix []string, from, to string) string {
	for _, root := range roots {
		text = template.Rename(text, isCondition, slices.Concat([]string{root}, prefix, []string{from}), to)
	}
	return text
}

// rewriteFunc returns the new text of a template or a condition.
type rewriteFunc func(text string, isCondition bool) string

// rewriteSpec rewrites every template that the declarations find in a spec, but not in its inline workflows.
func rewriteSpec(spec *value.Object, rewrite rewriteFunc) {
	rewriteFields(workflow.Fields, spec, rewrite)
	for _, step := range spec.Objects("steps") {
		if stepType := stepTypeOf(step); stepType != nil {
			rewriteFields(stepType.StepFields(), step, rewrite)
		}
	}
}

func rewriteFields(fields []field.Field, o *value.Object, rewrite rewriteFunc) {
	for _, f := range fields {
		v := o.Get(f.Name)
		if v == nil {
			continue
		}
		if f.Template || f.Condition {
			o.Set(f.Name, value.MapText(v, func(text string) string { return rewrite(text, f.Condition) }))
		} else if f.Kind == field.Object {
			rewriteFields(f.Fields, asObject(v), rewrite)
		}
	}
}
