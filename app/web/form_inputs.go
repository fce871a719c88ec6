package web

import (
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/views"
)

// inputs reads the fields of a workflow's inputs, and also returns them as they were typed.
// A field begins with its default in it, so one that comes back empty was emptied on purpose, and stays empty.
func (q *request) inputs(declared []workflow.Input) (*value.Object, map[string]string) {
	inputs, typed := value.NewObject(), map[string]string{}
	for _, in := range declared {
		name := views.InputPrefix + in.Name
		text := q.form(name)
		typed[in.Name] = text
		emptied := in.Default != nil && q.r.PostForm.Has(name)
		if text != "" || emptied {
			inputs.Set(in.Name, in.FromTyped(text))
		}
	}
	return inputs, typed
}

// onceKey makes a double click one run. Going back and changing an input is another.
func (q *request) onceKey(inputs *value.Object) string {
	if q.form("key") == "" {
		return ""
	}
	return q.form("key") + string(value.Encode(inputs))
}
