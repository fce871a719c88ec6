package resource

import (
	"millrace/app/core/field"
	"millrace/app/core/value"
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

// Gist returns the Summary of a spec, or "" for a kind that has none.
func Gist(kind string, spec *value.Object) string {
	if summarize := KindOf(kind).Summary; summarize != nil {
		return summarize(spec)
	}
	return ""
}

// NeedsSecret reports whether a credential with this spec uses a secret.
func NeedsSecret(spec *value.Object) bool { return credentialKind.NeedsSecret(spec) }
