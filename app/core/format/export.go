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

// Exported is a workflow as a file.
type Exported struct {
	Name, ContentType string
	Data              []byte
}

// Disposition is the header that makes a browser save the file. A resource's name needs no escaping.
func (e Exported) Disposition() string { return `attachment; filename="` + e.Name + `"` }

// Export writes a workflow in a format: by default goagents if that can say it, and otherwise native.
// id is the workflow's, by which an upload of the file finds it. A goagents file has the alias instead, if there is one.
//
// The writers say what they can. What they wrote is then read back and compared
// with the workflow, so a file that would behave differently is never handed out.
func Export(r *resource.Resource, id string, version int, format Format) (Exported, error) {
	switch format {
	case "":
		if file, err := Export(r, id, version, Goagents); err == nil {
			return file, nil
		}
		return Export(r, id, version, Native)
	case Native:
		return asJSON(r.Name+".json", Document(r)), nil
	case Goagents:
		return verified(r, format, asJSON(r.Name+".goagents.json", writeGoagents(r, cmp.Or(r.Alias, id), version)))
	case Tasks:
		text, err := YAML(writeTasks(r))
		if err != nil {
			return Exported{}, err
		}
		return verified(r, format, Exported{r.Name + ".yaml", "application/yaml", []byte(exportComment + id + "\n" + text)})
	default:
		return Exported{}, problem.New(problem.Invalid, "There is no format %q; choose native, goagents or tasks.", value.Shorten(string(format), 40))
	}
}

func asJSON(name string, v any) Exported {
	text := value.Encode(v).Indented() + "\n"
	if len(text) > MaxBytes { // Laid out, it could no longer be read back.
		text = string(value.Encode(v))
	}
	return Exported{name, "application/json", []byte(text)}
}

// Document is a resource in the native format.
func Document(r *resource.Resource) *value.Object {
	metadata := value.NewObject("name", r.Name)
	setText(metadata, "alias", r.Alias)
	setText(metadata, "title", r.Title)
	if r.Workflow == nil || r.Description != r.Workflow.Description {
		setText(metadata, "description", r.Description)
	}
	if len(r.Tags) > 0 {
		metadata.Set("tags", value.List(r.Tags))
	}
	return value.NewObject("kind", r.Kind, "metadata", metadata, "spec", r.Spec)
}

func verified(r *resource.Resource, format Format, file Exported) (Exported, error) {
	read, unreadable := Read([]File{{Name: file.Name, Data: file.Data}}, field.Known{})
	var problems problem.List
	if len(read) == 1 && read[0].Workflow != nil {
		paths := differences(r.Workflow.Meaning(), read[0].Workflow.Meaning(), nil)
		for _, at := range paths {
			if !followsFromOthers(at, paths) {
				problems.Errorf(at, "%s", cmp.Or(unsayable[at[len(at)-1]], "has no equivalent in this format"))
			}
		}
	}
	if !problems.Failed() && unreadable.Failed() {
		problems = *unreadable
	}
	return file, problems.Err(fmt.Sprintf("The %s format can't say all of this workflow. Export it as native, or change these:", format))
}

// followsFromOthers is true of a difference in something that the author didn't write, when its cause is named too.
func followsFromOthers(at problem.Path, paths []problem.Path) bool {
	key := at[len(at)-1]
	return slices.ContainsFunc(paths, func(other problem.Path) bool {
		return key == "starts" && other[len(other)-1] != key || key == "concurrency" && slices.Equal(other, at[:len(at)-1].Key("foreach"))
	})
}

const noRoutes = "this format has no routes; order the steps with needs"

var unsayable = map[string]string{
	"next": noRoutes, "ifTrue": noRoutes, "ifFalse": noRoutes, "onCase": noRoutes, "onError": noRoutes,

	"type":      "this format has no such type of step",
	"retry":     "this format has only fixed intervals, and no onInterrupt; set backoffCoefficient to 1",
	"starts":    "this format can't say where a run begins except by what each step needs",
	"runWhen":   "this format runs a step when any of its needs has completed",
	"workspace": "this format has a workspace exactly where a step or an inline child clones or runs a command, and no settings for it",
	"triggers":  "this format has one trigger or none, and always allows a run by hand",
}

// differences lists where two meanings differ: at a field of the workflow, of its settings, or of a step.
func differences(want, got *value.Object, at problem.Path) (paths []problem.Path) {
	differ := func(key string) bool { return value.Encode(want.Get(key)) != value.Encode(got.Get(key)) }
	if want.Text("type") != got.Text("type") {
		return []problem.Path{at.Key("type")}
	}
	inSteps := len(at) > 0 && at[len(at)-1] == "steps" && want.Text("type") == ""
	for _, key := range append(want.Keys(), got.Without(want.Keys()...).Keys()...) {
		opens := inSteps || slices.Contains([]string{"steps", "settings", "inline", want.Text("type")}, key)
		switch {
		case !differ(key):
		case opens && want.Object(key) != nil && got.Object(key) != nil:
			paths = append(paths, differences(want.Object(key), got.Object(key), at.Key(key))...)
		default:
			paths = append(paths, at.Key(key))
		}
	}
	return paths
}

func setText(o *value.Object, key, text string) {
	if text != "" {
		o.Set(key, text)
	}
}

// copyAs copies a member that is there.
func copyAs(to *value.Object, key string, from *value.Object, name string) {
	if v, ok := from.Lookup(name); ok {
		to.Set(key, v)
	}
}
