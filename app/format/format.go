// Package format reads files, in JSON or YAML, into checked resources. It is
// the only package that knows how a resource was written, and it gives every
// problem its file and line.
package format

import (
	"cmp"
	"path"
	"strings"

	"millrace/app/field"
	"millrace/app/problem"
	"millrace/app/resource"
	"millrace/app/value"
)

// File is the content of a file or a request.
type File struct {
	// Name appears in problems, and names a workflow that has no name of its own.
	Name string
	Data []byte
	// ResourceName, if set, is that workflow's name instead.
	ResourceName string
}

// pending is a resource whose envelope has been read, and whose spec has not.
type pending struct {
	*resource.Resource
	file string
	spec document
}

// Read checks every resource in the files. References may lead to each other or
// into catalog; with a nil catalog they are not checked. The resources may be
// used only if the list has not failed.
func Read(files []File, catalog field.Catalog) ([]*resource.Resource, *problem.List) {
	problems := &problem.List{}
	var all []pending
	for _, file := range files {
		for _, doc := range readDocuments(file, problems) {
			all = append(all, open(file, doc, problems))
		}
	}
	catalog = withNames(catalog, all, problems)
	resources := make([]*resource.Resource, len(all))
	for i, p := range all {
		var found problem.List
		p.SetSpec(p.spec.value, field.Checker{List: &found, Catalog: catalog})
		p.spec.locate(p.file, &found, problems)
		resources[i] = p.Resource
	}
	return resources, problems
}

func open(file File, doc document, problems *problem.List) pending {
	var found problem.List
	p := pending{file: file.Name, spec: doc}
	if top, _ := doc.value.(*value.Object); top.Has("kind") || top.Has("metadata") || top.Has("spec") {
		p.Resource, p.spec.value = resource.Envelope(doc.value, &found)
		p.spec.lines = doc.lines.at(problem.Path{"spec"})
	} else {
		p.Resource = bareWorkflow(file, &found)
	}
	p.Origin = problem.Problem{File: file.Name, Line: doc.lines.line}
	doc.locate(file.Name, &found, problems)
	return p
}

func bareWorkflow(file File, problems *problem.List) *resource.Resource {
	base := path.Base(strings.ReplaceAll(file.Name, `\`, "/"))
	name := cmp.Or(file.ResourceName, resource.NameFrom(strings.TrimSuffix(base, path.Ext(base))))
	if file.Name != "" {
		name = cmp.Or(name, "workflow")
	}
	if name == "" {
		problems.Errorf(nil, "the workflow has no name; add ?name= to the request, or put it under kind, metadata and spec")
	} else if !resource.NamePattern.MatchString(name) {
		problems.Errorf(nil, "%q is not allowed as a name; use %s", name, resource.NamePattern.Rule)
	}
	return &resource.Resource{Kind: resource.KindWorkflow, Name: name, Tags: []string{}}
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
	}
	if catalog == nil {
		return nil
	}
	return known
}
