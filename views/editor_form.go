package views

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"millrace/app/adapter/step"
	"millrace/app/core/access"
	"millrace/app/core/draft"
	decl "millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
)

// A value that would take a form past maxControls is left to the source view, unless it has only fewControls.
const maxControls, fewControls = 600, 20

// form turns declarations and a document into controls. No step type or kind of resource has a form of its own.
type form struct {
	problems []problem.Problem
	known    decl.Catalog
	// data is what placeholders are previewed with; nil if they aren't.
	data    *step.Data
	refused []draft.Refusal
	// quiet leaves out the problems of empty fields, for someone who hasn't got to them yet.
	quiet, readOnly, hasSecret bool
	// state numbers the rows of the form, which is that of the step, if any, of the workflow that within leads to.
	state  draft.State
	within []string
	step   string
	caller access.Caller
	// fixed is the address of a field that can't be changed.
	fixed string
	// asides has, by address, what stands under a field.
	asides map[string]templ.Component

	shown map[int]bool
	count int
}

// place is where a value is: its address and the marks of its rows for edits, and its path for problems.
type place struct {
	address, marks string
	path           problem.Path
}

func (p place) down(address, key string) place {
	return place{address: strings.TrimPrefix(p.address+"."+address, "."), marks: p.marks, path: p.path.Key(key)}
}

// section has a control for each field of an object.
func (f *form) section(fields []decl.Field, o *value.Object, at place) control {
	section := control{place: at, widget: sectionWidget}
	for _, declared := range fields {
		v, present := o.Lookup(declared.Name)
		if declared.Group == decl.OnCanvas || !present && (f.readOnly || declared.Applies != nil && !declared.Applies(o)) {
			continue
		}
		child := f.control(declared.WithSiblings(o), v, present, at.down(declared.Name, declared.Name))
		section.add(child, present && !child.StaysFolded || len(child.problems) > 0 || present && f.hasProblemBelow(child.path))
	}
	return section
}

func (f *form) hasProblemBelow(at problem.Path) bool {
	return slices.ContainsFunc(f.problems, func(p problem.Problem) bool { return p.Path.HasPrefix(at...) })
}

// add puts a child in its fold, if it has one. A child that matters opens that.
func (c *control) add(child control, matters bool) {
	if child.Group == "" {
		c.children = append(c.children, child)
		return
	}
	i := slices.IndexFunc(c.folds, func(f fold) bool { return f.title == child.Group })
	if i < 0 {
		i, c.folds = len(c.folds), append(c.folds, fold{id: "fold-" + c.path.String() + "-" + strconv.Itoa(len(c.folds)), title: child.Group})
	}
	c.folds[i].controls = append(c.folds[i].controls, child)
	c.folds[i].open = c.folds[i].open || matters
}

func (f *form) control(declared decl.Field, v any, present bool, at place) (c control) {
	f.count++
	if declared.Kind == decl.Object {
		c = f.object(declared, v, at)
	} else {
		c = control{place: at, text: value.Text(v)}
	}
	c.Field, c.label, c.disabled = declared, declared.Title(), f.readOnly || at.address == f.fixed
	if declared.Kind == decl.Any && !declared.Condition && !declared.Secret {
		c.valueType = typeShown(declared, v, present)
	}
	switch {
	case declared.Kind == decl.Object:
	case declared.Kind == decl.List || declared.Kind == decl.Map || c.valueType == draft.Object || c.valueType == draft.List:
		f.collection(&c, declared.AsList(v))
	default:
		f.scalar(&c, present)
	}
	if c.problems = f.take(at.path, c.widget != sectionWidget && c.widget != collectionWidget); f.quiet && !present {
		c.problems = nil
	}
	c.aside = f.asides[at.address]
	c.mayCreate = c.Ref != "" && f.caller.Can(KindOf(c.Ref).WritePermission())
	f.keepRefused(&c)
	return c
}

func typeShown(declared decl.Field, v any, present bool) draft.Type {
	switch {
	case !present:
		return draft.Text
	case v == "" && declared.Name != "":
		return draft.Blank
	default:
		return draft.TypeOf(v)
	}
}

// object puts a switch over the fields where the object is optional, or has one of its own called enabled.
func (f *form) object(declared decl.Field, v any, at place) control {
	o, _ := v.(*value.Object)
	toggle := control{Field: decl.Field{Help: declared.Help}, place: at, on: o != nil}
	if enabled, ok := decl.Find(declared.Fields, "enabled"); ok {
		toggle = f.control(enabled, o.Get(enabled.Name), o.Has(enabled.Name), at.down(enabled.Name, enabled.Name))
		declared.Fields = slices.DeleteFunc(slices.Clone(declared.Fields), func(other decl.Field) bool { return other.Name == enabled.Name })
	} else if !declared.Toggle {
		return f.section(declared.Fields, o, at)
	}
	toggle.widget, toggle.label, toggle.disabled = switchWidget, declared.Title(), f.readOnly
	section := control{place: at, widget: sectionWidget}
	if toggle.on || f.hasProblemBelow(at.path) && o != nil {
		section = f.section(declared.Fields, o, at)
	}
	section.toggle = &toggle
	return section
}

func (f *form) collection(c *control, v any) {
	c.widget, c.text = collectionWidget, ""
	items, _ := v.([]any)
	size := parts(v)
	if c.Member().Kind == decl.Object { // Each of its members is a form, whose own values may be left out.
		size = len(items)
	}
	if size > max(maxControls-f.count, fewControls) {
		c.widget = overflowWidget
		return
	}
	marks := draft.RowMarks(v)
	ids := f.state.RowIDs(f.within, f.step, c.address, len(marks))
	member := func(i int, key string, v any) *control {
		at := c.down(strconv.Itoa(ids[i]), key)
		at.marks = strings.TrimSpace(at.marks + " " + marks[i])
		child := f.control(c.Member(), v, true, at)
		child.label, child.removable = strings.TrimSpace(c.label+" "+strconv.Itoa(i+1)), !f.readOnly
		c.children = append(c.children, child)
		return &c.children[i]
	}
	for i, item := range items {
		member(i, strconv.Itoa(i), item)
	}
	members, _ := v.(*value.Object)
	for i, key := range members.Keys() {
		child := member(i, key, members.Get(key))
		child.key = &control{place: child.place, op: draft.Rekey, label: "Name of " + child.label, text: key, disabled: f.readOnly}
		f.keepRefused(child.key)
	}
}

func parts(v any) (count int) {
	items, _ := v.([]any)
	for _, item := range items {
		count += parts(item)
	}
	members, _ := v.(*value.Object)
	for _, member := range members.All() {
		count += parts(member)
	}
	return count + 1
}

func (f *form) scalar(c *control, present bool) {
	c.prompt = cmp.Or(c.Example, value.Text(c.Default))
	switch {
	case c.Secret:
		c.widget, c.text = secretWidget, ""
		if f.hasSecret {
			c.prompt = "Leave empty to keep the stored one"
		}
	case c.Kind == decl.Bool:
		c.widget, c.on = switchWidget, strings.EqualFold(c.text, "true") || !present && c.Default == true
	case c.valueType == draft.Boolean:
		c.widget, c.options = selectWidget, []Option{{"true", "Yes"}, {"false", "No"}}
	case c.valueType == draft.Null || c.valueType == draft.Blank:
		c.widget = noWidget
	case c.Kind == decl.Choice:
		c.choose(c.Options)
	case c.Ref != "" && !c.LooseRef:
		c.choose(f.known[c.Ref])
	case c.Ref != "":
		c.options = asOptions(f.known[c.Ref])
	default:
		for _, text := range c.Suggestions { // A browser also searches the label.
			c.options = append(c.options, Option{text, strings.ReplaceAll(text, "_", " ")})
		}
	}
	if f.data != nil && (c.Template || c.Condition) && c.text != "" {
		c.preview = f.data.Preview(c.Field, c.text)
	}
}

func asOptions(texts []string) (options []Option) {
	for _, text := range texts {
		options = append(options, Option{text, text})
	}
	return options
}

// choose offers the value that is there even if it is none of the choices. The default is chosen by leaving the field out.
func (c *control) choose(choices []string) {
	c.widget, c.options = selectWidget, asOptions(choices)
	for i, choice := range choices {
		c.options[i].Label = cmp.Or(c.OptionLabels[choice], choice)
	}
	if i := slices.Index(choices, value.Text(c.Default)); i >= 0 && c.text != choices[i] {
		c.options[i].Value = ""
	} else if i < 0 {
		c.options = slices.Insert(c.options, 0, Option{"", c.unchosen()})
	}
	if c.text != "" && !slices.Contains(choices, c.text) {
		c.options = append(c.options, Option{c.text, c.text})
	}
}

func (c control) unchosen() string {
	switch {
	case c.Required:
		return "Choose…"
	case c.Ref != "" && c.Ref != resource.KindModel:
		return "None"
	default:
		return "Default"
	}
}

// take returns the problems at a path, or with deep also those below it, that no other control shows.
func (f *form) take(at problem.Path, deep bool) (taken []problem.Problem) {
	for i, p := range f.problems {
		if !f.shown[i] && p.Path.HasPrefix(at...) && (deep || len(p.Path) == len(at)) {
			f.shown[i], taken = true, append(taken, p)
		}
	}
	return taken
}

// keepRefused shows a refusal at its field, and nowhere else in the form.
func (f *form) keepRefused(c *control) {
	for _, r := range f.refused {
		if controlID(r.Op, r.Address) == c.id() {
			c.text, c.problems = r.Text, []problem.Problem{{Message: r.Message}}
			f.shown[slices.IndexFunc(f.problems, func(p problem.Problem) bool { return p.Message == r.Message })] = true
		}
	}
}
