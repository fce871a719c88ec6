package views

import (
	"cmp"
	"maps"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// Field is one labelled control of a form.
type Field struct {
	Name, Label, Help, Value, Error string
	// Type is an <input>'s, or "textarea", "code" or "select".
	Type               string
	Options            []Option
	Required, Optional bool
	Attributes         templ.Attributes
	// Scope keeps apart the fields of several forms on one page.
	Scope string
}

// Option is a choice of a select.
type Option struct{ Value, Label string }

func (f Field) id() string { return "field-" + f.Scope + f.Name }

// of puts a field in a form that it doesn't stand inside.
func (f Field) of(form string) Field {
	all := templ.Attributes{"form": form}
	maps.Copy(all, f.Attributes)
	f.Attributes = all
	return f
}

func (f Field) attributes() templ.Attributes {
	all := templ.Attributes{
		"id": f.id(), "name": f.Name, "required": f.Required,
		"aria-describedby": f.id() + "-help", "aria-invalid": strconv.FormatBool(f.Error != ""),
	}
	maps.Copy(all, f.Attributes)
	return all
}

// errorAt is the message of the problem whose path ends in name.
func errorAt(refusal *problem.Error, name string) string {
	if refusal != nil {
		for _, p := range refusal.Problems {
			if len(p.Path) > 0 && p.Path[len(p.Path)-1] == name {
				return "This " + p.Message
			}
		}
	}
	return ""
}

// InputPrefix keeps the names of a workflow's inputs apart from the Run form's own.
const InputPrefix = "input."

func inputField(in workflow.Input, text string, refusal *problem.Error) Field {
	f := Field{
		Name: InputPrefix + in.Name, Label: in.Label, Help: in.Description, Value: text, Error: errorAt(refusal, in.Name),
		Type: "text", Required: in.Required && in.Default == nil, Optional: !in.Required && in.Default == nil,
	}
	switch in.Type {
	case "number":
		f.Attributes = templ.Attributes{"inputmode": "decimal"} // type=number would round, and reads commas by locale.
	case "boolean":
		f.Type, f.Options = "select", []Option{{"true", "Yes"}, {"false", "No"}}
	case "dropdown":
		f.Type = "select"
		for _, option := range in.Options {
			f.Options = append(f.Options, Option{option, option})
		}
	case "object", "array", "any":
		f.Type, f.Help = "code", cmp.Or(f.Help, map[string]string{"object": "A JSON object.", "array": "A JSON list.", "any": "JSON, or plain text."}[in.Type])
	case "text", "string":
		if in.Type == "text" || strings.Contains(text, "\n") {
			f.Type = "textarea"
		}
	}
	if f.Type == "select" && in.Default == nil {
		f.Options = append([]Option{{"", "Choose…"}}, f.Options...)
	}
	return f
}

// InputText is how a value of an input, or for nil its default, is typed into its field.
func InputText(in workflow.Input, v any) string {
	if v == nil {
		v = in.Default
	}
	if v != nil && (in.Type == "object" || in.Type == "array" || in.Type == "any") {
		return value.Encode(v).Indented()
	}
	return value.Text(v)
}
