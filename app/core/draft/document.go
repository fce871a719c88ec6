package draft

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// DocumentFields declares a whole document of one kind.
func DocumentFields(kind string) []field.Field {
	return []field.Field{
		{Name: "metadata", Kind: field.Object, Fields: resource.MetadataFields, Required: true},
		{Name: "spec", Kind: field.Object, Fields: resource.KindOf(kind).Fields, Required: true},
	}
}

// SpecAt follows the subworkflow steps with the given ids down to the spec inside the last. It is nil if there is none.
func SpecAt(document *value.Object, within []string) *value.Object {
	spec := document.Object("spec")
	for _, id := range within {
		spec = inlineOf(findStep(spec, id))
	}
	return spec
}

// joinWithin writes the ids that lead to an inline workflow as one text, which is how a State stores them.
func joinWithin(within []string) string { return strings.Join(within, "/") }

func isWorkflow(document *value.Object) bool { return document.Text("kind") == resource.KindWorkflow }

func isPlaybook(document *value.Object) bool { return document.Text("kind") == resource.KindPlaybook }

// stepsOf returns a workflow's steps or a playbook's nodes, and the path to them.
func stepsOf(spec *value.Object) ([]*value.Object, problem.Path) {
	if spec.Has("steps") {
		return spec.Objects("steps"), problem.Path{"steps"}
	}
	return spec.Object("flow").Objects("nodes"), problem.Path{"flow", "nodes"}
}

// findStep returns the step or the playbook's node that has an id, or nil.
func findStep(spec *value.Object, id string) *value.Object {
	steps, _ := stepsOf(spec)
	for _, step := range steps {
		if idOf(step) == id {
			return step
		}
	}
	return nil
}

func idOf(step *value.Object) string { return value.Text(step.Get("id")) }

// stepTypeOf returns a step's type, or nil if it has no valid one.
func stepTypeOf(step *value.Object) *workflow.StepType {
	return workflow.FindStepType(strings.ToLower(strings.TrimSpace(step.Text("type"))))
}

// inlineOf returns the spec of the workflow that is written inside a step, or nil.
func inlineOf(step *value.Object) *value.Object {
	return step.Object(workflow.Subworkflow.Name).Object("inline")
}

// compile compiles a spec as far as it can, and ignores its problems.
func compile(spec *value.Object) *workflow.Definition {
	return workflow.Compile(spec, field.Checker{List: &problem.List{}})
}

// uniqueName returns the stem, with a number after it if the stem is taken.
func uniqueName(stem string, taken func(string) bool) string {
	name := stem
	for n := 2; taken(name); n++ {
		name = fmt.Sprintf("%s_%d", stem, n)
	}
	return name
}

var trailingNumber = regexp.MustCompile(`_\d+$`)

// stemOf returns an id without the number that uniqueName gave it, and short enough to take another.
func stemOf(id string) string {
	const maxLength = 58
	return cmp.Or(trailingNumber.ReplaceAllString(id[:min(len(id), maxLength)], ""), "step")
}

// digest returns a short hash of some texts, in hexadecimal.
func digest(texts ...string) string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.Join(texts, "\x00"))))
}

// decodeObject decodes an object that value.Encode wrote, which can't fail.
func decodeObject(encoded value.JSON) *value.Object {
	object, _ := encoded.Object()
	return object
}

// asObject returns v if it is an object, and otherwise nil.
func asObject(v any) *value.Object {
	object, _ := v.(*value.Object)
	return object
}

// absent stands for the value of a field that is left out, since nil means null.
type absent struct{}

func isAbsent(v any) bool { return v == absent{} }

// setText sets a member, or deletes it if the text is empty.
func setText(o *value.Object, key, text string) {
	if text == "" {
		o.Delete(key)
		return
	}
	o.Set(key, text)
}

// sortMembers puts an object's members in the order of their declarations, which is how the source reads best.
func sortMembers(fields []field.Field, o *value.Object) {
	sorted := value.NewObject()
	for _, key := range append(field.Names(fields), o.Keys()...) {
		if v, present := o.Lookup(key); present {
			sorted.Set(key, v)
		}
	}
	*o = *sorted
}
