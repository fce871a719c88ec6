package web

import (
	"cmp"

	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/views"
)

// inputs reads the fields of a workflow's inputs, and also returns them as they were typed. A field starts with its
// default in it, so one that comes back empty was emptied on purpose, and stays empty.
func (q *request) inputs(declared []workflow.Input) (inputs *value.Object, typed map[string]string) {
	inputs = value.NewObject()
	typed = map[string]string{}
	for _, in := range declared {
		name := views.InputPrefix + in.Name
		text := q.form(name)
		if in.IsFile() { // A file that is chosen comes before the one that the form already had.
			text = cmp.Or(q.r.PostForm[name]...)
		}
		typed[in.Name] = text
		overridesDefault := in.Default != nil && q.r.PostForm.Has(name)
		if text != "" || overridesDefault {
			inputs.Set(in.Name, in.FromTyped(text))
		}
	}
	return inputs, typed
}

// inputTexts returns the text that each input's field starts with: its value in given, or else its default.
func inputTexts(declared []workflow.Input, given *value.Object) map[string]string {
	texts := map[string]string{}
	for _, in := range declared {
		texts[in.Name] = views.InputText(in, given.Get(in.Name))
	}
	return texts
}

// idempotencyKey makes a double click start one run. It includes the inputs, so going back and changing one of them
// starts another.
func (q *request) idempotencyKey(inputs *value.Object) string {
	if q.form("key") == "" {
		return ""
	}
	return q.form("key") + uploadOf(q.ctx).WithoutIDs(string(value.Encode(inputs)))
}
