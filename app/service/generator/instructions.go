package generator

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// guide has what no declaration says: how steps connect, and how templates read.
//
//go:embed guide.md
var guide string

// maxNames is how many resources of a kind are named.
const maxNames = 200

var kindWords = map[field.Kind]string{
	field.Text: "text", field.Number: "number", field.Integer: "integer", field.Bool: "boolean", field.Any: "any", field.Object: "object", field.List: "list", field.Map: "map",
}

// instructions is made of the declarations, so a new step type or field is known to the model as soon as it exists.
func instructions(known field.Known) string {
	var b strings.Builder
	b.WriteString(guide + "\n# The fields of a spec\n")
	describe(&b, workflow.Fields, "")
	b.WriteString("\n# The fields of every step\n")
	describe(&b, slices.DeleteFunc(workflow.Transform.StepFields(), func(f field.Field) bool { return f.Name == workflow.Transform.Name || f.Name == "position" }), "")
	for _, t := range workflow.StepTypes {
		fmt.Fprintf(&b, "\n# Step type %s\n%s Its output: %s. The fields of its block:\n", t.Name, t.About, shape((&workflow.Step{Type: t}).Output()))
		describe(&b, t.Fields, "")
	}
	b.WriteString("\n# The actions of an integration step, with their inputs (* is required) and outputs\n")
	for _, provider := range slices.Sorted(maps.Keys(workflow.Actions)) {
		for _, action := range workflow.Actions[provider] {
			fmt.Fprintf(&b, "- %s %s: %s → %s\n", provider, action.Name, shape(field.Field{Fields: action.Inputs}), shape(field.Field{Fields: action.Outputs}))
		}
	}
	b.WriteString("\n# What this team has\n")
	for _, kind := range append(resource.KindNames(), workflow.ToolKind, workflow.SecretKind) {
		if resource.KindOf(kind).Tests != "" { // No workflow refers to a test.
			continue
		}
		names := known.Catalog[kind]
		fmt.Fprintf(&b, "- %s: %s\n", kind, cmp.Or(strings.Join(names[:min(len(names), maxNames)], ", "), "none"))
	}
	return b.String()
}

func describe(b *strings.Builder, fields []field.Field, indent string) {
	for _, f := range fields {
		traits := []string{cmp.Or(strings.Join(f.Options, "|"), f.Ref, kindWords[f.Kind])}
		if f.Required {
			traits = append(traits, "required")
		}
		if f.Default != nil {
			traits = append(traits, "default "+value.Text(f.Default))
		}
		if f.Template {
			traits = append(traits, "template")
		}
		fmt.Fprintf(b, "%s- %s (%s) %s\n", indent, f.Name, strings.Join(traits, ", "), f.Help)
		describe(b, slices.Concat(f.Fields, f.Member().Fields), indent+"  ")
	}
}

func shape(f field.Field) string {
	if f.Fields == nil {
		return kindWords[f.Kind]
	}
	names := field.Names(f.Fields)
	for i, member := range f.Fields {
		if member.Required {
			names[i] += "*"
		}
	}
	return "{" + strings.Join(names, ", ") + "}"
}
