// Package format reads files into checked resources, and writes workflows back.
// It is the only package that knows how a resource was written: in JSON or YAML,
// and for a workflow in which format. Every problem gets its file's own path and line.
package format

import (
	"cmp"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// Format is a way of writing a workflow.
type Format string

// The formats.
const (
	Native   Format = "native"
	Goagents Format = "goagents"
	Tasks    Format = "tasks"
)

// Formats lists them all.
var Formats = []Format{Native, Goagents, Tasks}

// File is the content of a file or a request.
type File struct {
	// Name appears in problems, and names a workflow that has no name of its own.
	Name string
	Data []byte
	// ResourceName, if set, names any workflow that is not in an envelope.
	ResourceName string
	// FallbackName names one that would otherwise be refused for having no name.
	FallbackName string
	// Tags are those of a workflow that is not in an envelope, since only that can say them.
	Tags []string
}

// pending is a resource whose metadata has been read, and whose spec, now in the native format, has not been checked.
type pending struct {
	*resource.Resource
	file   string
	format Format
	spec   document
}

// Read checks every resource in the files. References may lead to each other or to
// what is known. The resources may be used only if the list has not failed.
func Read(files []File, known field.Known) ([]*resource.Resource, *problem.List) {
	problems := &problem.List{}
	var all []pending
	for _, file := range files {
		for _, doc := range readDocuments(file, problems) {
			all = append(all, open(file, doc, problems))
		}
	}
	known.Catalog, known.Workflow = withNames(known.Catalog, all, problems), withWorkflows(known.Workflow, all)
	resources := make([]*resource.Resource, len(all))
	for i, p := range all {
		var found problem.List
		p.SetSpec(p.spec.value, field.Checker{List: &found, Known: known})
		p.spec.locate(p.file, p.format, &found, problems)
		resources[i] = p.Resource
	}
	return resources, problems
}

func open(file File, doc document, problems *problem.List) pending {
	var found problem.List
	top, _ := doc.value.(*value.Object)
	p := pending{file: file.Name, format: Native, spec: doc, Resource: &resource.Resource{Kind: resource.KindWorkflow, Tags: []string{}}}
	if isEnveloped(top) {
		p.Resource, p.spec.value = resource.Envelope(doc.value, &found)
		p.spec.lines = doc.lines.at(problem.Path{"spec"})
	} else {
		check := field.Checker{List: &found}
		switch p.format = recognize(top); p.format {
		case Goagents:
			p.spec = readGoagents(doc, p.Resource, check)
		case Tasks:
			p.spec = readTasks(doc, p.Resource, check)
		case Native:
		}
		p.Name = chooseName(file, p.Resource, &found)
		p.Tags = append(p.Tags, file.Tags...)
	}
	p.Origin = problem.Problem{File: file.Name, Line: doc.lines.line}
	doc.locate(file.Name, Native, &found, problems)
	return p
}

// recognize goes by what only one format has, so that a slip in a file doesn't get it read as another.
func recognize(top *value.Object) Format {
	if top.Has("tasks") || !top.Has("steps") && (top.Has("title") || top.Has("task")) || strings.HasPrefix(top.Text("version"), tasksFamily) {
		return Tasks
	}
	for _, step := range top.Objects("steps") {
		switch {
		case step.Object(step.Text("type")) != nil && workflow.FindStepType(step.Text("type")) != nil:
			return Native
		case step.Has("config") || step.Has("depends_on") || step.Has("branch_deps"):
			return Goagents
		}
	}
	if !top.Has("start") && (top.Has("input_schema") || top.Has("trigger") || top.Has("id") || top.Has("name")) {
		return Goagents
	}
	return Native
}

func chooseName(file File, r *resource.Resource, problems *problem.List) string {
	stem := stemOf(file.Name)
	name := cmp.Or(file.ResourceName, r.Name, resource.NameFrom(r.Title), resource.NameFrom(stem), file.FallbackName)
	if file.Name != "" {
		name = cmp.Or(name, "workflow")
	}
	if name == "" {
		problems.Errorf(nil, "the workflow has no name; add ?name= to the request, or put it under kind, metadata and spec")
	} else if !resource.NamePattern.MatchString(name) {
		problems.Errorf(nil, "%q is not allowed as a name; use %s", name, resource.NamePattern.Rule)
	}
	return name
}

// withNames adds the resources being read to the catalog, and refuses one that is there twice.
func withNames(catalog field.Catalog, all []pending, problems *problem.List) field.Catalog {
	known, first := field.Catalog{}, map[[2]string]problem.Problem{}
	for kind, names := range catalog {
		known[kind] = append(known[kind], names...)
	}
	for _, p := range all {
		if earlier, twice := first[[2]string{p.Kind, p.Name}]; twice && p.Name != "" {
			clash := p.Origin
			clash.Message = "the " + p.Kind + ` "` + p.Name + `" is already defined at ` + earlier.Place() + "; rename or remove one"
			problems.Add(clash)
		}
		first[[2]string{p.Kind, p.Name}], known[p.Kind] = p.Origin, append(known[p.Kind], p.Name)
		known[p.Kind+field.OtherNames] = append(known[p.Kind+field.OtherNames], p.Alias)
	}
	if catalog == nil {
		return nil
	}
	return known
}

func withWorkflows(stored func(string) []*value.Object, all []pending) func(string) []*value.Object {
	return func(name string) []*value.Object {
		for _, p := range all {
			if spec, _ := p.spec.value.(*value.Object); p.Kind == resource.KindWorkflow && (p.Name == name || p.Alias == name) {
				return []*value.Object{spec}
			}
		}
		if stored == nil {
			return nil
		}
		return stored(name)
	}
}

// Open reads a file's one resource into the native format, without checking it. It is nil if the file holds anything else.
func Open(file File) (document *value.Object, enveloped bool) {
	var ignored problem.List
	docs := readDocuments(file, &ignored)
	if len(docs) != 1 {
		return nil, false
	}
	if top, _ := docs[0].value.(*value.Object); isEnveloped(top) {
		top.Set("metadata", cmp.Or(top.Object("metadata"), value.NewObject()))
		return top, true
	}
	p := open(file, docs[0], &ignored)
	p.Spec, _ = p.spec.value.(*value.Object)
	return Document(p.Resource), false
}

func isEnveloped(top *value.Object) bool {
	return top.Has("kind") || top.Has("metadata") || top.Has("spec")
}
