package views

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// Field is one labelled control of an ordinary form. The editor's forms use control instead.
type Field struct {
	Name  string
	Label string
	// Type is the type of an <input>, or "textarea", "code" or "select".
	Type    string
	Value   string
	Options []Option
	// Help is shown under the control, unless there is an Error to show.
	Help  string
	Error string
	// Required makes the browser insist on a value. Optional adds "(optional)" to the label.
	Required   bool
	Optional   bool
	Attributes templ.Attributes
	// Scope becomes part of the id, to keep apart the fields of several forms on one page.
	Scope string
}

// Option is one choice of a select.
type Option struct{ Value, Label string }

var yesNoOptions = []Option{{Value: "true", Label: "Yes"}, {Value: "false", Label: "No"}}

// asOptions returns options that are labelled with their values.
func asOptions(values []string) []Option {
	var options []Option
	for _, v := range values {
		options = append(options, Option{Value: v, Label: v})
	}
	return options
}

// indexOfOption returns the position of the option with the given value, or -1.
func indexOfOption(options []Option, v string) int {
	return slices.IndexFunc(options, func(o Option) bool { return o.Value == v })
}

func (f Field) id() string { return "field-" + f.Scope + f.Name }

// inForm ties a field to a form that it doesn't stand inside.
func (f Field) inForm(formID string) Field {
	all := templ.Attributes{"form": formID}
	maps.Copy(all, f.Attributes)
	f.Attributes = all
	return f
}

func (f Field) attributes() templ.Attributes {
	all := templ.Attributes{
		"id":               f.id(),
		"name":             f.Name,
		"required":         f.Required,
		"aria-describedby": f.id() + "-help",
		"aria-invalid":     strconv.FormatBool(f.Error != ""),
	}
	maps.Copy(all, f.Attributes)
	return all
}

// fieldError returns the message of the problem whose path ends in name, or "". The refusal may be nil.
func fieldError(refusal *problem.Error, name string) string {
	if refusal == nil {
		return ""
	}
	for _, p := range refusal.Problems {
		if len(p.Path) > 0 && p.Path[len(p.Path)-1] == name {
			return "This " + p.Message
		}
	}
	return ""
}

// InputPrefix starts the field name of a workflow's input, to keep it apart from the form's own fields.
const InputPrefix = "input."

// jsonInputHelp has the types of input that are typed as JSON, with the help to show if the input has none of its own.
var jsonInputHelp = map[string]string{
	"object": "A JSON object.",
	"array":  "A JSON list.",
	"any":    "JSON, or plain text.",
}

// inputField returns the field for one of a workflow's inputs, with text in it.
func inputField(in workflow.Input, text string, refusal *problem.Error) Field {
	f := Field{
		Name:     InputPrefix + in.Name,
		Label:    in.Label,
		Type:     "text",
		Value:    text,
		Help:     in.Description,
		Error:    fieldError(refusal, in.Name),
		Required: in.Required && in.Default == nil,
		Optional: !in.Required && in.Default == nil,
	}
	switch in.Type {
	case "number":
		f.Attributes = templ.Attributes{"inputmode": "decimal"} // type=number would round, and reads commas by locale.
	case "boolean":
		f.Type = "select"
		f.Options = yesNoOptions
	case "dropdown":
		f.Type = "select"
		f.Options = asOptions(in.Options)
	case "object", "array", "any":
		f.Type = "code"
		f.Help = cmp.Or(f.Help, jsonInputHelp[in.Type])
	case workflow.FileInput:
		f.Type = "file"
	case "text":
		f.Type = "textarea"
	case "string":
		if strings.Contains(text, "\n") {
			f.Type = "textarea"
		}
	}
	if f.Type == "select" && in.Default == nil {
		f.Options = append([]Option{{Label: "Choose…"}}, f.Options...)
	}
	return f
}

// InputText returns the text of an input's field for a value, or for the input's default if v is nil.
func InputText(in workflow.Input, v any) string {
	if v == nil {
		v = in.Default
	}
	_, isJSON := jsonInputHelp[in.Type]
	if v != nil && isJSON {
		return value.Encode(v).Indented()
	}
	return value.Text(v)
}

// typedOr returns what was typed for an input. If the form has not been sent, it returns the InputText of initial.
func typedOr(typed map[string]string, in workflow.Input, initial any) string {
	if text, ok := typed[in.Name]; ok {
		return text
	}
	return InputText(in, initial)
}
