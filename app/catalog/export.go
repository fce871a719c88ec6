package catalog

import (
	"millrace/app/format"
	"millrace/app/resource"
)

// Export writes a workflow's current version as a file.
func (w Workflow) Export(as format.Format) (format.Exported, error) {
	return format.Export(&resource.Resource{
		Kind: w.Kind, Name: w.Name, Alias: w.Alias, Title: w.Title, Description: w.Description, Tags: w.Tags, Workflow: w.Definition,
	}, w.ID.String(), as)
}
