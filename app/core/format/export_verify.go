package format

import (
	"cmp"
	"fmt"
	"slices"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
)

const noRoutes = "this format has no routes; order the steps with needs"

// unsupportedFields says why a field can't be exported, where there is more to say than that it has no equivalent.
var unsupportedFields = map[string]string{
	"next":     noRoutes,
	"ifTrue":   noRoutes,
	"ifFalse":  noRoutes,
	"onCase":   noRoutes,
	"onError":  noRoutes,
	"type":     "this format has no such type of step",
	"retry":    "this format has only fixed intervals, and no onInterrupt; set backoffCoefficient to 1",
	"starts":   "this format can't say where a run begins except by what each step needs",
	"runWhen":  "this format runs a step when any of its needs has completed",
	"triggers": "this format has one trigger or none, and always allows a run by hand",
	"workspace": "this format has a workspace exactly where a step or an inline child clones or runs a command, " +
		"and no settings for it",
}

// verifyExport reads an exported file back, and refuses it unless it means the same as the workflow.
func verifyExport(r *resource.Resource, format Format, file Exported) error {
	message := fmt.Sprintf("The %s format can't say all of this workflow. Export it as native, or change these:", format)
	read, readProblems := Read([]File{{Name: file.Name, Data: file.Data}}, field.Known{})
	if len(read) != 1 || read[0].Workflow == nil {
		return readProblems.Err(message)
	}
	var problems problem.List
	paths := differences(r.Workflow.Meaning(), read[0].Workflow.Meaning(), nil)
	for _, at := range paths {
		if !followsFromOthers(at, paths) {
			problems.Errorf(at, "%s", cmp.Or(unsupportedFields[lastKey(at)], "has no equivalent in this format"))
		}
	}
	if problems.Failed() {
		return problems.Err(message)
	}
	return readProblems.Err(message)
}

// followsFromOthers reports whether a difference is in a value that is derived from another which differs too.
// The author didn't write such a value, so naming it would not help.
func followsFromOthers(at problem.Path, paths []problem.Path) bool {
	switch lastKey(at) {
	case "starts":
		return slices.ContainsFunc(paths, func(other problem.Path) bool { return lastKey(other) != "starts" })
	case "concurrency":
		foreach := at[:len(at)-1].Key("foreach")
		return slices.ContainsFunc(paths, func(other problem.Path) bool { return slices.Equal(other, foreach) })
	default:
		return false
	}
}

// differences lists where the meanings of two workflows differ: at a field of the workflow, of its settings, of a
// step or of a step's block.
func differences(want, got *value.Object, at problem.Path) []problem.Path {
	stepType := want.Text("type")
	if stepType != got.Text("type") {
		return []problem.Path{at.Key("type")}
	}
	membersAreSteps := len(at) > 0 && lastKey(at) == "steps" && stepType == ""
	onlyInGot := got.Without(want.Keys()...)
	var paths []problem.Path
	for _, key := range append(want.Keys(), onlyInGot.Keys()...) {
		if value.Encode(want.Get(key)) == value.Encode(got.Get(key)) {
			continue
		}
		hasFields := membersAreSteps || slices.Contains([]string{"steps", "settings", "inline", stepType}, key)
		if hasFields && want.Object(key) != nil && got.Object(key) != nil {
			paths = append(paths, differences(want.Object(key), got.Object(key), at.Key(key))...)
		} else {
			paths = append(paths, at.Key(key))
		}
	}
	return paths
}

func lastKey(path problem.Path) string { return path[len(path)-1] }
