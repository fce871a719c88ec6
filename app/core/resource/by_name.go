package resource

import (
	"millrace/app/core/field"
)

// Kinds lists the names of all kinds.
var Kinds = KindNames()

// SpecFields maps the name of each kind to its Fields.
var SpecFields = func() map[string][]field.Field {
	fields := map[string][]field.Field{}
	for _, kind := range Declared {
		fields[kind.Name] = kind.Fields
	}
	return fields
}()
