package views

import "millrace/app/service/catalog"

// Catalog lists the resources of one kind.
type Catalog struct {
	Frame
	Kind   Kind
	Search catalog.Search
	Rows   []CatalogRow
	Next   string
	// Drafts names those that the reader has unsaved changes to.
	Drafts []string
	// DefaultModel is set on the list of Models, if one of them is the default.
	DefaultModel string
}

// CatalogRow is a resource, and a few words on what it is.
type CatalogRow struct {
	catalog.Entry
	Summary string
	// Workflow is set for a workflow.
	Workflow  *catalog.Workflow
	PollFails bool
}
