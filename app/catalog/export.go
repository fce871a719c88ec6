package catalog

import (
	"millrace/app/format"
	"millrace/app/resource"
)

// Export writes a workflow's current version as a file.
func (w Workflow) Export(as format.Format) (format.Exported, error) {
	return format.Export(w.current(), w.ID.String(), as)
}

func (w Workflow) current() *resource.Resource {
	return w.resource(&Version{Spec: w.Definition.Spec, Workflow: w.Definition})
}
