// Package format reads files into checked resources, and writes workflows back.
// It is the only package that knows how a resource was written: in JSON or YAML,
// and for a workflow in which format. Every problem gets its file's own path and line.
//
// Read parses a file into documents, translates each one that is in the goagents or tasks format into
// a native spec, and checks that spec. Export goes the other way.
package format

// Format is a way of writing a workflow.
type Format string

// The formats.
const (
	Native   Format = "native"
	Goagents Format = "goagents"
	Tasks    Format = "tasks"
)

// Formats lists every format.
var Formats = []Format{Native, Goagents, Tasks}

// File is the content of a file or a request.
//
// A resource in a file may have an envelope: the keys kind, metadata and spec. Only a workflow can go without one.
type File struct {
	// Name appears in problems, and names a workflow that has no name of its own.
	Name string
	Data []byte
	// ResourceName, if set, names any workflow that has no envelope.
	ResourceName string
	// FallbackName names a workflow that would otherwise be refused for having no name.
	FallbackName string
	// Tags are given to a workflow that has no envelope, and so has nowhere to list its own.
	Tags []string
}
