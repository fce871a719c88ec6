package format

import (
	"cmp"
	"fmt"

	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
)

// Exported is a workflow as a file.
type Exported struct {
	Name, ContentType string
	Data              []byte
}

// Disposition returns the header that makes a browser save the file. A resource's name needs no escaping.
func (e Exported) Disposition() string { return `attachment; filename="` + e.Name + `"` }

// Export writes a workflow in a format. Given none, it uses goagents if that can express the workflow, and otherwise
// native. id is the workflow's, by which an upload of the file finds it. A goagents file has the alias instead, if
// there is one.
//
// A goagents or tasks file is read back and compared with the workflow. If it would behave differently, the error
// lists the fields that the format can't express.
func Export(r *resource.Resource, id string, version int, format Format) (Exported, error) {
	switch format {
	case "":
		if file, err := Export(r, id, version, Goagents); err == nil {
			return file, nil
		}
		return Export(r, id, version, Native)
	case Native:
		return jsonFile(r.Name+".json", Document(r)), nil
	case Goagents:
		file := jsonFile(r.Name+goagentsSuffix+".json", writeGoagents(r, cmp.Or(r.Alias, id), version))
		return file, verifyExport(r, format, file)
	case Tasks:
		text, err := YAML(writeTasks(r))
		if err != nil {
			return Exported{}, fmt.Errorf("write the tasks file: %w", err)
		}
		text = exportComment + id + "\n" + text
		file := Exported{Name: r.Name + ".yaml", ContentType: "application/yaml", Data: []byte(text)}
		return file, verifyExport(r, format, file)
	default:
		name := value.Shorten(string(format), 40)
		return Exported{}, problem.New(problem.Invalid, "There is no format %q; choose native, goagents or tasks.", name)
	}
}

func jsonFile(name string, v any) Exported {
	compact := value.Encode(v)
	text := compact.Indented() + "\n"
	if len(text) > MaxBytes { // With indentation, it would be too large to read back.
		text = string(compact)
	}
	return Exported{Name: name, ContentType: "application/json", Data: []byte(text)}
}

// Document returns a resource in the native format, with its envelope.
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

// setText sets a member unless the text is empty.
func setText(o *value.Object, key, text string) {
	if text != "" {
		o.Set(key, text)
	}
}

// copyMember copies a member if it is present.
func copyMember(to *value.Object, toKey string, from *value.Object, fromKey string) {
	if v, ok := from.Lookup(fromKey); ok {
		to.Set(toKey, v)
	}
}

// appendTo adds an item to the list under key, which need not exist yet.
func appendTo(o *value.Object, key string, item any) {
	o.Set(key, append(o.List(key), item))
}
