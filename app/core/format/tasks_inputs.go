package format

import (
	"slices"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

var declarationFields = slices.DeleteFunc(slices.Clone(workflow.InputFields), func(f field.Field) bool { return f.Name == "name" })

// readInputs also declares, as optional, the inputs that are only used or passed.
func readInputs(spec target, declared source, passed []string, check field.Checker) {
	var inputs []document
	for _, name := range declared.keys() {
		given := declared.get(name)
		input := newTarget(given)
		input.set("name", given.as(name))
		fallback := withoutNull(given)
		if isDeclaration(given) {
			given = given.checked(declarationFields, check)
			fallback = withoutNull(given.get("default"))
			for _, key := range given.keys() {
				input.set(key, given.get(key))
			}
		}
		input.set("default", fallback)
		if !input.object().Has("type") {
			input.set("type", given.as(typeOf(fallback.value)))
		}
		inputs = append(inputs, input.document)
	}
	used := workflow.Compile(spec.value, field.Checker{List: &problem.List{}}).UsedInputs
	known := declared.keys()
	for _, name := range slices.Concat(passed, used) {
		if workflow.InputName.MatchString(name) && !slices.Contains(known, name) {
			known, inputs = append(known, name), append(inputs, declared.as(value.NewObject("name", name, "type", "any")).document())
			if near, ok := problem.Suggest(name, declared.keys()).Nearest(); ok {
				check.Warnf(declared.at, "%q is used but not declared, so it is an optional input of its own; did you mean %q?", name, near)
			}
		}
	}
	if inputs != nil {
		spec.setList("inputs", declared, inputs)
	}
}

func withoutNull(s source) source {
	s.present = s.present && s.value != nil
	return s
}

// isDeclaration tells {type: number} from a default that happens to be an object.
// A misspelt key doesn't make it one: it is then reported, instead of becoming data.
func isDeclaration(given source) bool {
	types, _ := field.Find(declarationFields, "type")
	declares := slices.ContainsFunc([]string{"type", "description", "default", "required"}, func(key string) bool { return given.get(key).present })
	foreign := slices.ContainsFunc(given.keys(), func(key string) bool {
		_, near := problem.Suggest(key, field.Names(declarationFields)).Nearest()
		return !near
	})
	return declares && !foreign || slices.Contains(types.Options, given.get("type").text())
}

func typeOf(v any) string {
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
