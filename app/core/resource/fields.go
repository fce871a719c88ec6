package resource

import (
	"millrace/app/core/field"
	"millrace/app/core/value"
)

// moreOptions is the folded section of a form for the fields that few people need.
const moreOptions = "More options"

// maxSummary is the length to which a summary is shortened.
const maxSummary = 100

var (
	oneLine  = field.NewPattern(`[^\x00-\x1f\x7f]*`, "a single line")
	anyValue = &field.Field{Kind: field.Any}
)

// inapplicableFields lists the fields that spec gives although its other fields make them meaningless.
func inapplicableFields(fields []field.Field, spec *value.Object) []string {
	var names []string
	for _, f := range fields {
		if f.Applies != nil && spec.Has(f.Name) && !f.Applies(spec) {
			names = append(names, f.Name)
		}
	}
	return names
}
