package workflow

import (
	"fmt"

	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// InputsFromPayload finds each input's value in a trigger's payload, by its From. The result is meant for Bind.
func (d *Definition) InputsFromPayload(payload any) *value.Object {
	object, _ := payload.(*value.Object)
	given := object.Without()
	for _, in := range d.Inputs {
		v := payload
		for _, key := range in.From {
			v, _ = value.Child(v, key)
		}
		given.Set(in.Name, v)
	}
	return given
}

// Bind turns what a trigger was given into a run's inputs: converted, with
// defaults, and without anything that the workflow doesn't declare.
func (d *Definition) Bind(given *value.Object) (*value.Object, error) {
	var problems problem.List
	bound := d.Inputs.Bind(given, "inputs", &problems)
	return bound, problems.Err("No run was started, because its inputs are not valid.")
}

// Bind converts the given values and fills in the defaults. The path of each problem starts with root.
func (inputs Inputs) Bind(given *value.Object, root string, problems *problem.List) *value.Object {
	bound := value.NewObject()
	for _, in := range inputs {
		at := problem.Path{root, in.Name}
		v := given.Get(in.Name)
		switch {
		case v != nil:
			bound.Set(in.Name, in.convertGiven(v, at, problems))
		case in.Default != nil:
			bound.Set(in.Name, in.Default)
		case in.Required:
			problems.Errorf(at, "is required; give it a value%s", inputs.misspellingHint(in.Name, given))
		}
	}
	return bound
}

// convertGiven is Convert, but reports a problem and returns nil in place of an error.
func (in Input) convertGiven(v any, at problem.Path, problems *problem.List) any {
	converted, err := in.Convert(v)
	switch {
	case err == nil:
		return converted
	case v == "" && in.Default != nil:
		problems.Errorf(at, "is empty; give it a value. Its default is %s", value.Shorten(value.Text(in.Default), 80))
	default:
		problems.Errorf(at, "%v", err)
	}
	return nil
}

// misspellingHint points out a given key that is no input, but looks like the name of the missing one.
func (inputs Inputs) misspellingHint(missing string, given *value.Object) string {
	undeclared := given.Without(inputs.Names()...).Keys()
	if nearest, ok := problem.Suggest(missing, undeclared).Nearest(); ok {
		return fmt.Sprintf(" (%q was given, which is not an input)", value.Shorten(nearest, 80))
	}
	return ""
}
