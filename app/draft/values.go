package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"millrace/app/field"
	"millrace/app/resource"
	"millrace/app/value"
	"millrace/app/workflow"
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

func (e *editor) set() error {
	return e.update(e.Address, func(f field.Field, v any) (any, error) {
		switch n, isNumber := value.ToNumber(e.Text); {
		case e.Was != nil && *e.Was != textOf(v):
			return nil, ErrElsewhere
		case f.Toggle && e.Text == "true":
			return value.NewObject(), nil
		case f.Toggle, f.Name != "" && (e.Text == "" || f.Kind == field.Bool && e.Text == value.Text(f.Default)):
			return absent{}, nil
		case f.Kind == field.Bool || f.Kind == field.Any && e.As == Boolean:
			return e.Text == "true", nil
		case isNumber && (f.Kind == field.Number || f.Kind == field.Integer || f.Kind == field.Any && e.As == Number):
			return n, nil
		default:
			return e.Text, nil // What doesn't suit the field is kept as typed, for the check to point out.
		}
	})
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

func (e *editor) retype() error {
	return e.update(e.Address, func(f field.Field, v any) (any, error) {
		wanted, text := Type(e.Text), textOf(v)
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

func (e *editor) append() error {
	return e.update(e.Address, func(f field.Field, v any) (any, error) {
		var member any = ""
		if f.Member().Kind == field.Object {
			member = value.NewObject()
		}
		members, isObject := v.(*value.Object)
		if isObject || f.Kind == field.Map {
			members = members.Without()
			members.Set(unused("name", members.Has), member)
			e.Focus = fmt.Sprintf("%s.%d", e.Address, members.Len()-1)
			return members, nil
		}
		items, _ := v.([]any)
		e.Focus = fmt.Sprintf("%s.%d", e.Address, len(items))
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
	e.Focus, _ = splitLast(e.Address)
	return e.update(e.Address, func(field.Field, any) (any, error) { return absent{}, nil })
}

func splitLast(address string) (container, last string) {
	i := strings.LastIndex(address, ".")
	return address[:max(i, 0)], address[i+1:]
}

func (e *editor) rekey() error {
	container, last := splitLast(e.Address)
	return e.update(container, func(_ field.Field, v any) (any, error) {
		members, _ := v.(*value.Object)
		i, ok := index(last, members.Len())
		if !ok {
			return nil, errGone
		}
		if e.Text == "" {
			return nil, refuse("Give the entry a name, or remove it.")
		}
		if members.Has(e.Text) && members.Keys()[i] != e.Text {
			return nil, refuse("Another entry is already named %q. Choose another name.", value.Shorten(e.Text, 80))
		}
		return members.Renamed(members.Keys()[i], e.Text), nil
	})
}

func index(key string, length int) (int, bool) {
	i, err := strconv.Atoi(key)
	return i, err == nil && i >= 0 && i < length
}

// DocumentFields declares a whole document of one kind.
func DocumentFields(kind string) []field.Field {
	return []field.Field{
		{Name: "metadata", Kind: field.Object, Fields: resource.MetadataFields, Required: true},
		{Name: "spec", Kind: field.Object, Fields: resource.SpecFields[kind], Required: true},
	}
}

// update changes the value at an address, and then whatever has to follow it.
func (e *editor) update(address string, how change) error {
	keys := strings.Split(address, ".")
	switch {
	case len(e.Steps) > 0:
		return e.updateStep(keys, how)
	case keys[0] == "spec" && e.document.Text("kind") == resource.KindWorkflow:
		return e.followNames(func() error { return updateIn(workflow.Fields, e.spec, keys[1:], how) })
	}
	metadata := e.document.Object("metadata")
	follows := e.Base.Version == 0 && address == "metadata.title" && metadata.Text("name") == resource.NameFrom(value.Text(metadata.Get("title")))
	err := updateIn(DocumentFields(e.document.Text("kind")), e.document, keys, how)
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
func updateIn(fields []field.Field, o *value.Object, keys []string, how change) error {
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
	v, err := updated(f.Among(o), v, keys[1:], how)
	switch {
	case err != nil:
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

func updated(f field.Field, v any, keys []string, how change) (any, error) {
	if len(keys) == 0 {
		return how(f, v)
	}
	members, _ := v.(*value.Object)
	if f.Kind == field.Object {
		members = cmp.Or(members, value.NewObject())
		return members, updateIn(f.Fields, members, keys, how)
	}
	items, _ := v.([]any)
	i, ok := index(keys[0], len(items)+members.Len())
	if !ok {
		return nil, errGone
	}
	if members != nil {
		key := members.Keys()[i]
		member, err := updated(f.Member(), members.Get(key), keys[1:], how)
		if members.Set(key, member); member == (absent{}) {
			members.Delete(key)
		}
		return members, err
	}
	item, err := updated(f.Member(), items[i], keys[1:], how)
	if items[i] = item; item == (absent{}) {
		items = slices.Delete(items, i, i+1)
	}
	return items, err
}
