// Package field declares the fields of steps and catalog resources, and checks
// documents against those declarations. A field is described once, here, for
// validation, defaults and forms alike.
package field

import (
	"regexp"

	"millrace/app/core/value"
)

// Kind is the type of a field's value.
type Kind int

// The kinds.
const (
	Text Kind = iota
	Number
	Integer
	Bool
	Choice // one of Options
	Any
	Object // the members in Fields
	List   // of Item
	Map    // of Item, under any keys
)

// Field declares one member of an object.
type Field struct {
	Name     string
	Help     string
	Kind     Kind
	Required bool
	Default  any

	// Min and Max bound a number, when Max is set.
	Min, Max float64
	Options  []string
	Pattern  *Pattern
	Fields   []Field
	Item     *Field
	// Single lets a list of one be written as its item, and Shorthand lets an
	// object be written as the value of that member. Those are also their canonical forms.
	Single    bool
	Shorthand string

	// Template allows placeholders. Strict makes a path that they can't find an error, and Outward does that and allows secrets.
	Template, Strict, Outward bool
	// Condition marks a template that is an expression, with or without braces.
	Condition bool
	// Ref is the kind of catalog resource that the value names. If Loose, it may name something else instead.
	Ref   string
	Loose bool

	Form
}

// Pattern restricts a text, and can say how.
type Pattern struct {
	*regexp.Regexp
	Rule string
}

// NewPattern matches whole texts against expr.
func NewPattern(expr, rule string) *Pattern {
	return &Pattern{regexp.MustCompile(`^(?:` + expr + `)$`), rule}
}

// Find returns the field with the given name.
func Find(fields []Field, name string) (Field, bool) {
	for _, f := range fields {
		if f.Name == name {
			return f, true
		}
	}
	return Field{}, false
}

// Names lists the fields' names.
func Names(fields []Field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}

// WithDefaults returns a copy of a checked object with its absent fields filled in.
func WithDefaults(fields []Field, o *value.Object) *value.Object {
	filled := o.Without()
	for _, f := range fields {
		if f.Default != nil && !o.Has(f.Name) {
			filled.Set(f.Name, f.Default)
		}
	}
	return filled
}

// Unfolded is v as a list, if it is a Single one that was written as its item.
func (f Field) Unfolded(v any) any {
	if _, isList := v.([]any); f.Single && !isList && v != nil {
		return []any{v}
	}
	return v
}

// Texts reads a checked list of texts, which may be Single. It is nil only if v is.
func Texts(v any) []string {
	if v == nil {
		return nil
	}
	items, isList := v.([]any)
	if !isList {
		items = []any{v}
	}
	texts := []string{}
	for _, item := range items {
		if item != nil {
			texts = append(texts, value.Text(item))
		}
	}
	return texts
}
