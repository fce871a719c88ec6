// Package xmlvalue reads XML as a value. It expands no entity that a document declares, and fetches nothing.
package xmlvalue

import (
	"fmt"

	"millrace/app/core/value"
)

// Parse returns an object whose one key is the root element. An element with neither attributes nor children is
// its text. Any other is an object, with "@name" for an attribute and "#text" for its text. An element that is
// repeated is a list, and so is each one that lists names, with or without its prefix.
func Parse(text string, lists []string) (any, error) {
	root, err := read(text, true)
	if err != nil {
		return nil, err
	}
	isList := listNames{}
	for _, name := range lists {
		isList[name] = true
	}
	document := value.NewObject()
	isList.addTo(document, root)
	if _, err := value.Measure(document); err != nil {
		return nil, fmt.Errorf("%w, and a list counts as one", errTooDeep)
	}
	return document, nil
}

// listNames is the set of the elements that are always lists.
type listNames map[string]bool

func (l listNames) addTo(parent *value.Object, e *Element) {
	name := fullName(e.Name)
	v := l.valueOf(e)
	switch earlier := parent.Get(name).(type) {
	case nil:
		if l[name] || l[e.Name.Local] {
			v = []any{v}
		}
	case []any:
		earlier = append(earlier, v)
		v = earlier
	default:
		v = []any{earlier, v}
	}
	parent.Set(name, v)
}

func (l listNames) valueOf(e *Element) any {
	object := value.NewObject()
	for _, attribute := range e.Attr {
		object.Set("@"+fullName(attribute.Name), attribute.Value)
	}
	for child := range e.Children() {
		l.addTo(object, child)
	}
	text := e.Text()
	if object.Len() == 0 {
		return text
	}
	if text != "" {
		object.Set("#text", text)
	}
	return object
}
