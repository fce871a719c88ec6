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

// Input is a value that a run starts with, or that an approver fills in.
type Input struct {
	Name, Label, Type, Description string
	Required                       bool
	Default                        any
	Options                        []string
	// From is the path of the value in a trigger's payload. By default it is the input's name.
	From []string
}

// Inputs lists the inputs of a workflow or an approval.
type Inputs []Input

// InputName is what an input may be called.
var InputName = field.NewPattern(
	`[A-Za-z_](?:[\w-]{0,62}\w)?`,
	"up to 64 letters, digits, _ and inner -, not starting with a digit",
)

// InputFields declares an input.
var InputFields = []field.Field{
	{
		Name:     "name",
		Required: true,
		Pattern:  InputName,
		Help:     "Give the name that templates read it by.",
	},
	{
		Name: "label",
		Help: "What the Run form calls it.",
		Form: field.Form{Group: moreGroup},
	},
	{
		Name:    "type",
		Kind:    field.Choice,
		Default: "string",
		Options: []string{"string", "text", "number", "boolean", "dropdown", FileInput, "object", "array", "any"},
	},
	{
		Name: "description",
		Help: "Help for the Run form.",
		Form: field.Form{Group: moreGroup},
	},
	{
		Name:    "required",
		Kind:    field.Bool,
		Default: false,
		Help:    "Whether a run needs it.",
	},
	{
		Name: "default",
		Kind: field.Any,
		Help: "Its value when none is given.",
		Form: field.Form{Applies: func(siblings *value.Object) bool { return siblings.Text("type") != FileInput }},
	},
	{
		Name: "options",
		Kind: field.List,
		Item: &field.Field{},
		Help: "The choices of a dropdown.",
		Form: field.Form{Applies: field.When("type", "dropdown")},
	},
	{
		Name:    "from",
		Pattern: pathPattern("issue.title"),
		Help:    "Where it is in a trigger's payload.",
		Form:    field.Form{Label: "Path in a payload", Group: moreGroup, Example: "issue.title"},
	},
}

// CompileInputs reads declarations that have been checked against InputFields.
func CompileInputs(declared []*value.Object, at problem.Path, problems *problem.List) Inputs {
	var inputs Inputs
	for i, spec := range declared {
		in := compileInput(spec, at.Index(i), problems)
		if slices.Contains(inputs.Names(), in.Name) {
			problems.Errorf(at.Index(i).Key("name"), "another input is already named %q", in.Name)
		} else if in.Name != "" {
			inputs = append(inputs, in)
		}
	}
	return inputs
}

func compileInput(spec *value.Object, at problem.Path, problems *problem.List) Input {
	spec = field.WithDefaults(InputFields, spec)
	name := spec.Text("name")
	in := Input{
		Name:        name,
		Label:       cmp.Or(spec.Text("label"), name),
		Type:        spec.Text("type"),
		Description: spec.Text("description"),
		Required:    spec.Bool("required"),
		Options:     spec.Texts("options"),
		From:        strings.Split(cmp.Or(spec.Text("from"), name), "."),
	}
	isDropdown := in.Type == "dropdown"
	switch {
	case isDropdown && len(in.Options) == 0:
		problems.Errorf(at.Key("options"), "is required. List the dropdown's choices.")
	case !isDropdown && len(in.Options) > 0:
		problems.Errorf(at.Key("options"), "is only for a dropdown; set type to dropdown, or remove it")
	case spec.Get("default") != nil:
		converted, err := in.Convert(spec.Get("default"))
		if err != nil {
			problems.Errorf(at.Key("default"), "%v", err)
		}
		in.Default = converted
	}
	return in
}

// InputLike returns an input that has v as its default, and the type of v.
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

// Convert gives v the input's type, where only one meaning is possible. The error's text is for users.
func (in Input) Convert(v any) (any, error) {
	switch in.Type {
	case "number":
		return field.Field{Kind: field.Number}.Convert(v)
	case "boolean":
		return field.Field{Kind: field.Bool}.Convert(v)
	case "dropdown":
		return field.Field{Kind: field.Choice, Options: in.Options}.Convert(v)
	case FileInput:
		return convertFile(v)
	case "object":
		return convertJSON[*value.Object](v, `an object, such as {"key": "value"}`)
	case "array":
		return convertJSON[[]any](v, `a list, such as ["a", "b"]`)
	case "any":
		return v, nil
	default:
		return field.Field{Kind: field.Text}.Convert(v)
	}
}

// convertJSON accepts a T, or JSON text that spells one. The error describes a T by wanted.
func convertJSON[T any](v any, wanted string) (any, error) {
	parsed := v
	if text, isText := v.(string); isText {
		var err error
		parsed, err = value.Parse([]byte(strings.TrimSpace(text)))
		if err != nil {
			return nil, fmt.Errorf("must be %s, but this is not JSON: %w", wanted, err)
		}
	}
	if _, ok := parsed.(T); !ok {
		return nil, fmt.Errorf("must be %s, not %s", wanted, value.Describe(v))
	}
	return parsed, nil
}

// FromTyped returns the value that a text typed into the input's form field stands for.
// Text that doesn't suit the input is returned as it is, for Convert to refuse.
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

// Names lists the inputs' names.
func (inputs Inputs) Names() []string {
	names := make([]string, len(inputs))
	for i, in := range inputs {
		names[i] = in.Name
	}
	return names
}

// InputNames lists the names of the workflow's inputs.
func (d *Definition) InputNames() []string { return d.Inputs.Names() }

// ChatInput returns the name of the input that takes a chat's message: the text input named "message", or else the
// first text input. It returns "" if there is none.
func (d *Definition) ChatInput() string {
	name := ""
	for _, in := range d.Inputs {
		isText := in.Type == "string" || in.Type == "text"
		if isText && (name == "" || in.Name == "message") {
			name = in.Name
		}
	}
	return name
}
