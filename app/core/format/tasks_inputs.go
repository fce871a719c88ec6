package format

import (
	"slices"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// declarationFields declares an input of a tasks file. It has no name field, because its key is its name.
var declarationFields = slices.DeleteFunc(slices.Clone(workflow.InputFields), func(f field.Field) bool {
	return f.Name == "name"
})

// readInputs translates the declared inputs of a spec whose steps are set. It also declares, as optional,
// the inputs that the steps use or the parent passes without a declaration.
func readInputs(spec target, declared source, passed []string, check field.Checker) {
	var inputs []document
	for _, name := range declared.keys() {
		inputs = append(inputs, readInput(name, declared.get(name), check))
	}
	used := workflow.Compile(spec.value, field.Checker{List: &problem.List{}}).UsedInputs
	known := declared.keys()
	for _, name := range slices.Concat(passed, used) {
		if !workflow.InputName.MatchString(name) || slices.Contains(known, name) {
			continue
		}
		known = append(known, name)
		inputs = append(inputs, declared.with(value.NewObject("name", name, "type", "any")).document())
		if nearest, ok := problem.Suggest(name, declared.keys()).Nearest(); ok {
			const message = "%q is used but not declared, so it is an optional input of its own; did you mean %q?"
			check.Warnf(declared.at, message, name, nearest)
		}
	}
	if len(inputs) > 0 {
		spec.setList("inputs", declared, inputs)
	}
}

// readInput translates one input, which is written as a declaration or as its default value.
func readInput(name string, given source, check field.Checker) document {
	input := newTarget(given)
	input.set("name", given.with(name))
	defaultValue := given
	if isDeclaration(given) {
		given = given.checked(declarationFields, check)
		defaultValue = given.get("default")
		for _, key := range given.keys() {
			input.set(key, given.get(key))
		}
	}
	input.set("default", defaultValue.unless(nil))
	if !input.object().Has("type") {
		input.set("type", given.with(inputTypeOf(defaultValue.value)))
	}
	return input.document
}

// isDeclaration tells a declaration, such as {type: number}, from a default value that happens to be an object.
// A misspelt key leaves it a declaration, so that the key is reported and doesn't become data.
func isDeclaration(given source) bool {
	typeField, _ := field.Find(declarationFields, "type")
	// A default such as {type: file, path: a.txt} is common data, so that type alone doesn't make a declaration.
	if named := given.get("type").text(); named != workflow.FileInput && slices.Contains(typeField.Options, named) {
		return true
	}
	for _, key := range given.keys() {
		if _, ok := problem.Suggest(key, field.Names(declarationFields)).Nearest(); !ok {
			return false
		}
	}
	return slices.ContainsFunc([]string{"type", "description", "default", "required"}, func(key string) bool {
		return given.get(key).present
	})
}

// inputTypeOf returns the type of an input that has the given default.
func inputTypeOf(v any) string {
	switch v.(type) {
	case nil:
		return "any"
	case value.Number:
		return "number"
	case bool:
		return "boolean"
	case []any:
		return "array"
	case *value.Object:
		return "object"
	default:
		return "string"
	}
}

// writeInputs returns a workflow's inputs as declarations under their names.
func writeInputs(def *workflow.Definition) *value.Object {
	inputs := value.NewObject()
	for i, declared := range def.Spec.Objects("inputs") {
		input := value.NewObject("type", def.Inputs[i].Type)
		for key, v := range declared.Without("name").All() {
			input.Set(key, v)
		}
		inputs.Set(def.Inputs[i].Name, input)
	}
	return inputs
}
