package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// The edits of a form.
const (
	// Set stores Text. A declared field that is emptied, or switched to its default, is left out.
	Set Op = "set"
	// Retype makes a value the Type in Text, and keeps what it can of it.
	Retype Op = "retype"
	// Append adds to a list or a map, Remove takes a member away, and Rekey gives one the key in Text.
	Append Op = "append"
	Remove Op = "remove"
	Rekey  Op = "rekey"
)

// Type is that of a value in a field that takes any.
type Type string

// The types. Blank is a text that is empty on purpose.
const (
	Text    Type = "text"
	Blank   Type = "blank"
	Number  Type = "number"
	Boolean Type = "boolean"
	Object  Type = "object"
	List    Type = "list"
	Null    Type = "null"
)

// TypeOf is the type of a value.
func TypeOf(v any) Type {
	switch v.(type) {
	case nil:
		return Null
	case value.Number:
		return Number
	case bool:
		return Boolean
	case *value.Object:
		return Object
	case []any:
		return List
	default:
		return Text
	}
}

// absent is the value of a field that is left out.
type absent struct{}

// change is given a value and its declaration, and returns what is to stand in its place.
type change func(f field.Field, v any) (any, error)

// newKey stands in place of a map's member that is to have another key.
type newKey string

func (e *editor) set() error {
	return e.update(func(f field.Field, v any) (any, error) {
		wanted := e.stored(f, e.Text)
		if e.Was == nil || *e.Was == textOf(v) {
			return wanted, nil
		}
		if !value.Identical(v, e.stored(f, *e.Was)) && !value.Identical(v, wanted) {
			return nil, ErrElsewhere
		}
		return wanted, nil
	})
}

// stored is the value that a field holds for some text.
func (e *editor) stored(f field.Field, text string) any {
	switch n, isNumber := value.ParseTyped(text); {
	case f.Toggle && text == "true":
		return value.NewObject()
	case f.Toggle, f.Name != "" && (text == "" || f.Kind == field.Bool && text == value.Text(f.Default)):
		return absent{}
	case f.Kind == field.Bool || f.Kind == field.Any && e.As == Boolean:
		return text == "true"
	case isNumber && (f.Kind == field.Number || f.Kind == field.Integer || f.Kind == field.Any && e.As == Number):
		return n
	default:
		return text // What doesn't suit the field is kept as typed, for the check to point out.
	}
}

func textOf(v any) string {
	if v == (absent{}) || v == nil {
		return ""
	}
	return value.Text(v)
}

// unwrap undoes what a change of type to a list or an object did.
func unwrap(v any) (inner any, wrapped bool) {
	if items, _ := v.([]any); len(items) == 1 {
		return items[0], true
	}
	members, _ := v.(*value.Object)
	return members.Get("value"), members.Len() == 1 && members.Has("value")
}

const placeholderStays = "The placeholder stays. A value that is one placeholder has the type of what it reads. " +
	"To turn text into a number, end it with | float."

func (e *editor) retype() error {
	return e.update(func(f field.Field, v any) (any, error) {
		wanted, text := Type(e.Text), textOf(v)
		if (wanted == Number || wanted == Boolean) && holdsPlaceholder(text) && f.Kind == field.Any {
			e.Note = placeholderStays
			return v, nil
		}
		if rows := e.rowsOf(v, nil); len(rows.IDs) > 0 && wanted != TypeOf(v) {
			rows.IDs = nil // No edit that was meant for one of these may reach a row of the new value.
			e.storeRows(rows)
		}
		if n, isNumber := value.ParseTyped(text); isNumber && wanted == Number && f.Kind == field.Any {
			return n, nil
		}
		if inner, wrapped := unwrap(v); wrapped && TypeOf(inner) == wanted && f.Kind == field.Any {
			return inner, nil
		}
		if parsed, err := value.Parse([]byte(text)); err == nil && TypeOf(parsed) == wanted && wanted != Text {
			return parsed, nil
		}
		empty, known := map[Type]any{Text: "", Blank: "", Number: value.Int(0), Boolean: false, Object: value.NewObject(), List: []any{}, Null: nil}[wanted]
		switch blank := text == "" || text == "{}" || text == "[]"; {
		case f.Kind != field.Any || !known:
			return nil, errGone
		case wanted == Text && blank && f.Name != "":
			return absent{}, nil
		case wanted == Text && !blank && TypeOf(v) != Text:
			return value.Encode(v).Indented(), nil
		case wanted == Text && !blank:
			return text, nil
		case wanted == List && !blank:
			return []any{v}, nil
		case wanted == Object && !blank:
			return value.NewObject("value", v), nil
		}
		return empty, nil
	})
}

func holdsPlaceholder(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "{%")
}

func (e *editor) append() error {
	return e.update(func(f field.Field, v any) (any, error) {
		var member any = ""
		if f.Member().Kind == field.Object {
			member = value.NewObject()
		}
		rows := e.rowsOf(v, nil)
		e.Focus = fmt.Sprintf("%s.%d", rows.Address, rows.add())
		e.storeRows(rows)
		members, isObject := v.(*value.Object)
		if isObject || f.Kind == field.Map {
			members = members.Without()
			members.Set(unused("name", members.Has), member)
			return members, nil
		}
		items, _ := v.([]any)
		return append(items, member), nil
	})
}

// unused numbers a stem until it isn't taken.
func unused(stem string, taken func(string) bool) string {
	name := stem
	for n := 2; taken(name); n++ {
		name = fmt.Sprintf("%s_%d", stem, n)
	}
	return name
}

func (e *editor) remove() error {
	err := e.update(func(field.Field, any) (any, error) { return absent{}, nil })
	e.Focus = strings.Join(e.keys[:len(e.keys)-1], ".")
	return err
}

func (e *editor) rekey() error {
	return e.update(func(field.Field, any) (any, error) { return newKey(e.Text), nil })
}

func (e *editor) withKey(members *value.Object, from, to string) (any, error) {
	switch {
	case e.Was != nil && *e.Was != from && to != from && !e.holdsRefusal():
		return nil, ErrElsewhere
	case to == "":
		return nil, refuse("Give the entry a name, or remove it.")
	case to != from && members.Has(to):
		return nil, refuse("Another entry is already named %q. Choose another name.", value.Shorten(to, 80))
	default:
		return members.Renamed(from, to), nil
	}
}

// DocumentFields declares a whole document of one kind.
func DocumentFields(kind string) []field.Field {
	return []field.Field{
		{Name: "metadata", Kind: field.Object, Fields: resource.MetadataFields, Required: true},
		{Name: "spec", Kind: field.Object, Fields: resource.KindOf(kind).Fields, Required: true},
	}
}

// update changes the value at the edit's address, and then whatever has to follow it.
func (e *editor) update(how change) error {
	keys := e.keys
	switch {
	case len(e.Steps) > 0:
		return e.updateStep(keys, how)
	case keys[0] == "spec" && e.document.Text("kind") == resource.KindWorkflow:
		return e.followNames(func() error { return e.updateIn(workflow.Fields, e.spec, keys[1:], how) })
	}
	metadata := e.document.Object("metadata")
	follows := e.Base.Version == 0 && e.Address == "metadata.title" && metadata.Text("name") == resource.NameFrom(value.Text(metadata.Get("title")))
	err := e.updateIn(DocumentFields(e.document.Text("kind")), e.document, keys, how)
	if metadata = e.document.Object("metadata"); follows {
		put(metadata, "name", resource.NameFrom(metadata.Text("title")))
	}
	return err
}

// put leaves out an empty text.
func put(o *value.Object, key string, v any) {
	if v == (absent{}) || v == "" {
		o.Delete(key)
	} else {
		o.Set(key, v)
	}
}

// updateIn changes an object where it stands.
func (e *editor) updateIn(fields []field.Field, o *value.Object, keys []string, how change) error {
	if len(keys) == 0 {
		return errGone
	}
	f, declared := field.Find(fields, keys[0])
	if !declared || f.Secret || f.Group == field.Drawn && f.Name != "description" && f.Name != "name" {
		return errGone
	}
	v, present := o.Lookup(f.Name)
	if v = f.Unfolded(v); !present {
		v = absent{}
	}
	v, err := e.updated(f.Among(o), v, keys[1:], how)
	switch _, rekeyed := v.(newKey); {
	case err != nil:
	case rekeyed: // A declared field keeps its name.
		return errGone
	case v == (absent{}) || isEmpty(v) && f.Kind != field.Any && !f.Toggle && !f.Required:
		o.Delete(f.Name)
	case present:
		o.Set(f.Name, v)
	default:
		o.Set(f.Name, v)
		sortLike(fields, o)
	}
	return err
}

// sortLike puts members in the order of their declarations, which is how the source reads best.
func sortLike(fields []field.Field, o *value.Object) {
	sorted := value.NewObject()
	for _, key := range append(field.Names(fields), o.Keys()...) {
		if v, present := o.Lookup(key); present {
			sorted.Set(key, v)
		}
	}
	*o = *sorted
}

func isEmpty(v any) bool { return (TypeOf(v) == Object || TypeOf(v) == List) && !value.Truthy(v) }

func (e *editor) updated(f field.Field, v any, keys []string, how change) (any, error) {
	if len(keys) == 0 {
		return how(f, v)
	}
	if f.Kind == field.Object {
		members := cmp.Or(asObject(v), value.NewObject())
		return members, e.updateIn(f.Fields, members, keys, how)
	}
	rows := e.rowsOf(v, keys)
	i, err := e.findRow(v, rows, keys)
	if err != nil {
		return nil, err
	}
	members, key := asObject(v), strconv.Itoa(i)
	if members != nil {
		key = members.Keys()[i]
	}
	old, _ := value.Child(v, key)
	member, err := e.updated(f.Member(), old, keys[1:], how)
	if err != nil {
		return nil, err
	}
	items, _ := v.([]any)
	switch to, rekeyed := member.(newKey); {
	case rekeyed && members == nil:
		return nil, errGone
	case rekeyed:
		return e.withKey(members, key, string(to))
	case member == (absent{}):
		rows.IDs = slices.Delete(rows.IDs, i, i+1)
		e.storeRows(rows)
		if members != nil {
			return members.Without(key), nil
		}
		return slices.Delete(items, i, i+1), nil
	case members != nil:
		members.Set(key, member)
	default:
		items[i] = member
	}
	return v, nil
}
