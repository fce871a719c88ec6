package views

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"millrace/app/adapter/step"
	"millrace/app/core/draft"
	decl "millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// controlID is the id of the element that sends an edit. It doesn't change when a step or a key is renamed, so focus stays.
func controlID(op draft.Op, address string) string {
	return string(cmp.Or(op, draft.Set)) + "-" + address
}

func (c control) id() string { return controlID(c.op, c.address) }

func (c control) attributes() templ.Attributes {
	all := templ.Attributes{
		"id": c.id(), "data-op": string(cmp.Or(c.op, draft.Set)), "data-address": c.address, "disabled": c.disabled, "aria-label": c.label,
		"aria-describedby": c.id() + "-help", "aria-invalid": strconv.FormatBool(hasError(c.problems)),
	}
	if c.valueType != "" {
		all["data-as"] = string(c.valueType)
	}
	if c.widget == textWidget {
		all["placeholder"], all["autocomplete"], all["spellcheck"] = c.prompt, "off", strconv.FormatBool(c.Multiline && !c.Outward)
	}
	if c.widget == textWidget && c.options != nil {
		all["list"] = c.id() + "-options"
	}
	if !c.Template && (c.Kind == decl.Number || c.Kind == decl.Integer) {
		all["inputmode"] = "decimal"
	}
	return all
}

// grows is true of a text that may be too long for one line. Only a long one takes Enter as a line break.
func (c control) grows() bool {
	return c.options == nil && (c.Multiline || c.Template || c.Condition || c.Kind == decl.Any || strings.ContainsAny(c.text, "\r\n"))
}

func (c control) isLong() bool { return c.Multiline || strings.Contains(c.text, "\n") }

func (c control) takesData() bool {
	return (c.Template || c.Condition) && !c.disabled && (c.widget == textWidget || c.widget == selectWidget && c.valueType == "")
}

// isCompact is true of a list of short texts, which fit several to a line.
func (c control) isCompact() bool { return c.Kind == decl.List && c.Member().Kind != decl.Object }

func (c control) addLabel() string {
	switch {
	case c.Kind == decl.Any && c.valueType == draft.List:
		return "Add item"
	case c.Kind == decl.Any || !strings.HasSuffix(c.label, "s") || strings.HasSuffix(c.label, "us"):
		return "Add " + either(c.Kind == decl.List, "value", "field")
	default:
		words := strings.Fields(strings.ToLower(c.label))
		return "Add " + strings.TrimSuffix(words[len(words)-1], "s")
	}
}

func (c control) typeOptions() []Option {
	options := []Option{{string(draft.Text), "Text"}, {string(draft.Number), "Number"}, {string(draft.Boolean), "Yes or no"},
		{string(draft.Object), "Fields"}, {string(draft.List), "List"}, {string(draft.Null), "Null"}}
	if c.Name != "" {
		options = append(options, Option{string(draft.Blank), "Empty text"})
	}
	return options
}

func hasError(problems []problem.Problem) bool {
	return slices.ContainsFunc(problems, func(p problem.Problem) bool { return !p.Warning })
}

func problemTone(problems ...problem.Problem) Tone {
	if hasError(problems) {
		return Bad
	}
	return Warning
}

func previewText(p *step.Preview) string {
	if p.Value == nil || p.Value == "" {
		return "(empty)"
	}
	return value.Printable(value.Shorten(value.Text(p.Value), 600))
}

type widget int

const (
	textWidget widget = iota
	selectWidget
	switchWidget
	secretWidget
	// A section has declared fields, which a switch may turn on. A collection has members.
	sectionWidget
	collectionWidget
	noWidget
	overflowWidget
)

// control is one value of a form.
type control struct {
	decl.Field
	place
	widget widget
	// op is what a change of it is sent as, if not a plain set.
	op                      draft.Op
	label, text, prompt     string
	on, disabled, removable bool
	options                 []Option
	// mayCreate is set if the person may create the kind of resource that the field names.
	mayCreate bool
	// valueType is set where the field takes any.
	valueType draft.Type
	problems  []problem.Problem
	preview   *step.Preview
	// key is a map member's own control, and toggle a section's.
	key, toggle *control
	children    []control
	folds       []fold
	aside       templ.Component
}

// fold is a group of controls that is closed until something in it matters.
type fold struct {
	id, title string
	open      bool
	controls  []control
}
