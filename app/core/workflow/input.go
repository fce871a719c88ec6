package workflow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// Input is a value that a run starts with.
type Input struct {
	Name, Label, Type, Description string
	Required                       bool
	Default                        any
	Options                        []string
	// From is where the value is in a trigger's payload; by default, under its name.
	From []string
}

// InputName is what an input may be called.
var InputName = field.NewPattern(`[A-Za-z_](?:[\w-]{0,62}\w)?`, "up to 64 letters, digits, _ and inner -, not starting with a digit")

// InputFields declares an input.
var InputFields = []field.Field{
	{Name: "name", Required: true, Pattern: InputName, Help: "Give the name that templates read it by."},
	{Name: "label", Form: field.Form{Group: more}, Help: "What the Run form calls it."},
	{Name: "type", Kind: field.Choice, Default: "string",
		Options: []string{"string", "text", "number", "boolean", "dropdown", "object", "array", "any"}},
	{Name: "description", Form: field.Form{Group: more}, Help: "Help for the Run form."},
	{Name: "required", Kind: field.Bool, Default: false, Help: "Whether a run needs it."},
	{Name: "default", Kind: field.Any, Help: "Its value when none is given."},
	{Name: "options", Kind: field.List, Item: &field.Field{}, Form: field.Form{Applies: field.When("type", "dropdown")}, Help: "The choices of a dropdown."},
	{Name: "from", Pattern: field.NewPattern(`[^.{}\s][^.{}]*(?:\.[^.{}]+)*`, "a path such as issue.title, with no braces"), Form: field.Form{Label: "Path in a payload", Group: more, Example: "issue.title"}, Help: "Where it is in a trigger's payload."},
}

// Inputs declares values that are asked for: a run's, or an approval's.
type Inputs []Input

// CompileInputs reads declarations that have been checked against InputFields.
func CompileInputs(declared []*value.Object, at problem.Path, problems *problem.List) (all Inputs) {
	for i, o := range declared {
		if in := compileInput(o, at.Index(i), problems); slices.Contains(all.Names(), in.Name) {
			problems.Errorf(at.Index(i).Key("name"), "another input is already named %q", in.Name)
		} else if in.Name != "" {
			all = append(all, in)
		}
	}
	return all
}

func compileInput(o *value.Object, at problem.Path, problems *problem.List) Input {
	o = field.WithDefaults(InputFields, o)
	in := Input{
		Name: o.Text("name"), Label: cmp.Or(o.Text("label"), o.Text("name")), Type: o.Text("type"),
		Description: o.Text("description"), Required: o.Bool("required"), Options: o.Texts("options"),
		From: strings.Split(cmp.Or(o.Text("from"), o.Text("name")), "."),
	}
	switch dropdown := in.Type == "dropdown"; {
	case dropdown && len(in.Options) == 0:
		problems.Errorf(at.Key("options"), "is required. List the dropdown's choices.")
	case !dropdown && len(in.Options) > 0:
		problems.Errorf(at.Key("options"), "is only for a dropdown; set type to dropdown, or remove it")
	case o.Get("default") != nil:
		var err error
		if in.Default, err = in.Convert(o.Get("default")); err != nil {
			problems.Errorf(at.Key("default"), "%v", err)
		}
	}
	return in
}

// Convert gives v the input's type, where that is unambiguous.
func (in Input) Convert(v any) (any, error) {
	switch in.Type {
	case "number":
		return field.Field{Kind: field.Number}.Convert(v)
	case "boolean":
		return field.Field{Kind: field.Bool}.Convert(v)
	case "dropdown":
		return field.Field{Kind: field.Choice, Options: in.Options}.Convert(v)
	case "object":
		return structured[*value.Object](v, `an object, such as {"key": "value"}`)
	case "array":
		return structured[[]any](v, `a list, such as ["a", "b"]`)
	case "any":
		return v, nil
	default:
		return field.Field{Kind: field.Text}.Convert(v)
	}
}

// FromTyped is what the text in an input's form field stands for. Text that doesn't suit the input is passed on,
// for Convert to refuse.
func (in Input) FromTyped(text string) any {
	switch in.Type {
	case "number":
		if n, ok := value.ParseTyped(text); ok {
			return n
		}
	case "any":
		if parsed, err := value.Parse([]byte(text)); err == nil {
			return parsed
		}
	}
	return text
}

// structured accepts a T, or JSON text that spells one.
func structured[T any](v any, wanted string) (any, error) {
	parsed := v
	if text, ok := v.(string); ok {
		var err error
		if parsed, err = value.Parse([]byte(strings.TrimSpace(text))); err != nil {
			return nil, fmt.Errorf("must be %s, but this is not JSON: %w", wanted, err)
		}
	}
	if _, ok := parsed.(T); !ok {
		return nil, fmt.Errorf("must be %s, not %s", wanted, value.Describe(v))
	}
	return parsed, nil
}

// Pick takes the inputs out of a trigger's payload, for Bind.
func (d *Definition) Pick(payload *value.Object) *value.Object {
	given := payload.Without()
	for _, in := range d.Inputs {
		v := any(payload)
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
	inputs := d.Inputs.Bind(given, "inputs", &problems)
	return inputs, problems.Err("No run was started, because its inputs are not valid.")
}

// Bind reports its problems under the name of what was given.
func (all Inputs) Bind(given *value.Object, name string, problems *problem.List) *value.Object {
	inputs := value.NewObject()
	for _, in := range all {
		at := problem.Path{name, in.Name}
		switch v := given.Get(in.Name); {
		case v != nil:
			converted, err := in.Convert(v)
			if err != nil && v == "" && in.Default != nil {
				problems.Errorf(at, "is empty; give it a value. Its default is %s", value.Shorten(value.Text(in.Default), 80))
			} else if err != nil {
				problems.Errorf(at, "%v", err)
			}
			inputs.Set(in.Name, converted)
		case in.Default != nil:
			inputs.Set(in.Name, in.Default)
		case in.Required:
			problems.Errorf(at, "is required; give it a value%s", all.misspelt(in.Name, given))
		}
	}
	return inputs
}

func (all Inputs) misspelt(name string, given *value.Object) string {
	if nearest, ok := problem.Suggest(name, given.Without(all.Names()...).Keys()).Nearest(); ok {
		return fmt.Sprintf(" (%q was given, which is not an input)", value.Shorten(nearest, 80))
	}
	return ""
}

// InputNames lists the declared inputs.
func (d *Definition) InputNames() []string { return d.Inputs.Names() }

// Names lists theirs.
func (all Inputs) Names() []string {
	names := make([]string, len(all))
	for i, in := range all {
		names[i] = in.Name
	}
	return names
}

// Message names the input that takes a chat's message; "" if none is text.
func (d *Definition) Message() (name string) {
	for _, in := range d.Inputs {
		if (in.Type == "string" || in.Type == "text") && (name == "" || in.Name == "message") {
			name = in.Name
		}
	}
	return name
}

// InputLike asks for a value of the same type as another, which is its default.
func InputLike(name string, v any) Input {
	in := Input{Name: name, Label: field.Field{Name: name}.Title(), Type: "string", Default: v}
	switch v.(type) {
	case value.Number:
		in.Type = "number"
	case bool:
		in.Type = "boolean"
	case []any:
		in.Type = "array"
	case *value.Object:
		in.Type = "object"
	}
	return in
}
