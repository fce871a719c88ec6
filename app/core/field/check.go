package field

import (
	"slices"
	"strings"

	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// Catalog holds the names of the resources that exist, by kind.
type Catalog map[string][]string

// OtherNames follows a kind in the key under which a Catalog lists ids and aliases. They are valid, but never suggested.
const OtherNames = " ids"

// Known is what a document may refer to. Whichever part is nil is not checked.
type Known struct {
	Catalog Catalog
	// Env names the variables that templates may read.
	Env []string
	// Workflow finds the specs of one by name: its latest, and then the one that runs.
	Workflow func(name string) []*value.Object
}

// Checker holds documents to their declarations and collects what is wrong.
type Checker struct {
	*problem.List
	Known
	// Uses, if set, hears of each catalog resource that the document names.
	Uses func(kind, name string)
}

// Object checks v against fields. It returns what was valid, converted and in
// the declared order, so that two spellings of one document come out the same.
func (c Checker) Object(fields []Field, v any, at problem.Path) *value.Object {
	given, ok := v.(*value.Object)
	if !ok && v != nil {
		c.Errorf(at, "must be an object with fields such as %q, not %s", fields[0].Name, value.Describe(v))
		return nil
	}
	misspelt := c.unknownFields(fields, given, at)
	checked := value.NewObject()
	for _, f := range fields {
		member, present := given.Lookup(f.Name)
		switch {
		case f.isGiven(member, present):
			if member, ok := c.value(f, member, at.Key(f.Name)); ok {
				checked.Set(f.Name, member)
			}
		case f.Required && !slices.Contains(misspelt, f.Name):
			c.Errorf(at.Key(f.Name), "is required. %s", f.Help)
		}
	}
	return checked
}

// isGiven takes a key with nothing after it as left out, except where null is a value like any other.
func (f Field) isGiven(v any, present bool) bool {
	if f.Kind == Any {
		return present
	}
	return v != nil && v != ""
}

// unknownFields reports them, and returns the fields that they were probably meant to be.
func (c Checker) unknownFields(fields []Field, given *value.Object, at problem.Path) (meant []string) {
	names := Names(fields)
	for key := range given.All() {
		if slices.Contains(names, key) {
			continue
		}
		hint := problem.Suggest(key, names)
		c.Errorf(at.Key(key), "unknown field %q%s", value.Shorten(key, 80), hint)
		if nearest, ok := hint.Nearest(); ok && !slices.Contains(meant, nearest) {
			meant = append(meant, nearest)
		}
	}
	return meant
}

func (c Checker) value(f Field, v any, at problem.Path) (any, bool) {
	switch f.Kind {
	case Object:
		return c.object(f, v, at)
	case List:
		return c.list(f, v, at)
	case Map:
		return c.members(f, v, at)
	}
	switch text, _ := v.(string); {
	case !strings.Contains(text, "{{") && !strings.Contains(text, "{%"):
	case f.Template:
		return text, true // Converted once it has been rendered.
	case f.Ref != "" && !f.Loose:
		c.Errorf(at, "can't be a template; write the %s's name", f.Ref)
		return nil, false
	}
	converted, err := f.Convert(v)
	if err != nil {
		c.Errorf(at, "%v", err)
		return nil, false
	}
	c.reference(f, converted, at)
	return converted, true
}

func (c Checker) object(f Field, v any, at problem.Path) (any, bool) {
	if _, long := v.(*value.Object); !long && f.Shorthand != "" {
		member, _ := Find(f.Fields, f.Shorthand)
		return c.value(member, v, at)
	}
	checked := c.Object(f.Fields, v, at)
	if checked.Len() == 1 && checked.Has(f.Shorthand) {
		return checked.Get(f.Shorthand), true
	}
	return checked, checked != nil
}

func (c Checker) reference(f Field, v any, at problem.Path) {
	if f.Loose {
		c.Catalog = nil
	}
	if f.Ref != "" {
		c.Refer(f.Ref, value.Text(v), at)
	}
}

// Refer notes that a document names a resource, and warns if there is none.
func (c Checker) Refer(kind, name string, at problem.Path) {
	if c.Uses != nil {
		c.Uses(kind, name)
	}
	if c.Catalog != nil && !slices.Contains(c.Catalog[kind], name) && !slices.Contains(c.Catalog[kind+OtherNames], name) {
		c.Warnf(at, "there is no %s named %q yet, and runs will fail here until there is%s", kind, name, problem.Suggest(name, c.Catalog[kind]))
	}
}

// list leaves null in place of a bad item, so that later items keep their paths.
func (c Checker) list(f Field, v any, at problem.Path) (any, bool) {
	items, ok := v.([]any)
	if !ok && f.Single {
		return c.value(*f.Item, v, at)
	}
	if !ok {
		c.Errorf(at, "must be a list, such as [a, b], not %s", value.Describe(v))
		return nil, false
	}
	checked := make([]any, len(items))
	for i, item := range items {
		checked[i], _ = c.value(*f.Item, item, at.Index(i))
	}
	if f.Single && len(checked) == 1 {
		return checked[0], checked[0] != nil
	}
	return checked, true
}

func (c Checker) members(f Field, v any, at problem.Path) (any, bool) {
	given, ok := v.(*value.Object)
	if !ok {
		c.Errorf(at, "must be an object of names and values, not %s", value.Describe(v))
		return nil, false
	}
	checked := value.NewObject()
	for key, member := range given.All() {
		if member, ok := c.value(*f.Item, member, at.Key(key)); ok {
			checked.Set(key, member)
		}
	}
	return checked, true
}
