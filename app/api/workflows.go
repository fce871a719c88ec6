package api

import (
	"context"
	"net/http"

	"millrace/app/core/access"
	"millrace/app/core/format"
	"millrace/app/core/resource"
	"millrace/app/service/catalog"
)

// WorkflowPath is the path of a call about one workflow.
type WorkflowPath struct {
	Workflow string `path:"workflow" doc:"The workflow's name or id."`
}

// SavedWorkflow is the answer to a save of one workflow.
type SavedWorkflow struct {
	Resource
	Warnings []Problem `json:"warnings" nullable:"false"`
}

// about adapts a handler that needs only the workflow that the path names.
func about[Out any](s *server, handler func(context.Context, access.Caller, catalog.Workflow) (Out, error)) func(context.Context, access.Caller, *WorkflowPath) (Out, error) {
	return func(ctx context.Context, caller access.Caller, in *WorkflowPath) (out Out, _ error) {
		w, err := s.Catalog.Workflow(ctx, caller.Tenant, in.Workflow)
		if err != nil {
			return out, err
		}
		return handler(ctx, caller, w)
	}
}

type exportInput struct {
	WorkflowPath
	Format string `query:"format" doc:"native, goagents or tasks. By default goagents if that can say the workflow, and otherwise native."`
}

type download struct {
	Type        string `header:"Content-Type"`
	Disposition string `header:"Content-Disposition"`
	Body        []byte
}

func (s *server) workflowRoutes() {
	respond(s, route{id: "export-workflow", method: http.MethodGet, path: "/workflows/{workflow}/export", permission: access.Read,
		summary: "Download a workflow as a file"}, s.exportWorkflow)
	handle(s, route{id: "list-workflows", method: http.MethodGet, path: "/workflows", permission: access.Read,
		summary: "List workflows"}, s.listWorkflows)
	handle(s, route{id: "import-workflow", method: http.MethodPost, path: "/workflows/import", permission: access.Write, status: http.StatusCreated, body: uploadBody,
		summary: "Save a file as a new workflow, not enabled"}, s.importWorkflow)
	handle(s, route{id: "get-workflow", method: http.MethodGet, path: "/workflows/{workflow}", permission: access.Read,
		summary: "Read a workflow"}, s.getWorkflow)
	handle(s, route{id: "duplicate-workflow", method: http.MethodPost, path: "/workflows/{workflow}/duplicate", permission: access.Write, status: http.StatusCreated,
		summary: "Save a copy of a workflow, not enabled"}, about(s, s.duplicateWorkflow))
	handle(s, route{id: "archive-workflow", method: http.MethodPut, path: "/workflows/{workflow}/archive", permission: access.Write,
		summary: "Retire a workflow that no other calls"}, setState(s.Catalog.SetArchived, true))
	handle(s, route{id: "restore-workflow", method: http.MethodPut, path: "/workflows/{workflow}/restore", permission: access.Write,
		summary: "Bring an archived workflow back, still disabled"}, setState(s.Catalog.SetArchived, false))
	handle(s, route{id: "enable-workflow", method: http.MethodPut, path: "/workflows/{workflow}/enable", permission: access.Write,
		summary: "Turn a workflow's webhook, schedule and poll on"}, setState(s.Catalog.SetEnabled, true))
	handle(s, route{id: "disable-workflow", method: http.MethodPut, path: "/workflows/{workflow}/disable", permission: access.Write,
		summary: "Turn them off; manual runs are not affected"}, setState(s.Catalog.SetEnabled, false))
}

func (s *server) listWorkflows(ctx context.Context, caller access.Caller, in *Searching) (List[Resource], error) {
	return s.listResources(ctx, caller, &kindListInput{KindPath{resource.KindWorkflow}, *in})
}

func (s *server) getWorkflow(ctx context.Context, caller access.Caller, in *WorkflowPath) (Resource, error) {
	return s.getResource(ctx, caller, &ResourcePath{KindPath{resource.KindWorkflow}, in.Workflow})
}

func (s *server) importWorkflow(ctx context.Context, caller access.Caller, in *uploadInput) (SavedWorkflow, error) {
	files, err := in.files()
	if err != nil {
		return SavedWorkflow{}, err
	}
	return newSavedWorkflow(s.Catalog.Import(ctx, caller, files))
}

func newSavedWorkflow(saved catalog.Saved, err error) (SavedWorkflow, error) {
	if err != nil {
		return SavedWorkflow{}, err
	}
	return SavedWorkflow{newResource(saved.Entries[0]), warningsOf(saved)}, nil
}

func (s *server) duplicateWorkflow(ctx context.Context, caller access.Caller, w catalog.Workflow) (Resource, error) {
	twin, err := s.Catalog.Duplicate(ctx, caller, w)
	return newResource(twin), err
}

type stateSetter func(ctx context.Context, caller access.Caller, ref string, on bool) (catalog.Entry, error)

func setState(set stateSetter, on bool) func(context.Context, access.Caller, *WorkflowPath) (Resource, error) {
	return func(ctx context.Context, caller access.Caller, in *WorkflowPath) (Resource, error) {
		entry, err := set(ctx, caller, in.Workflow, on)
		return newResource(entry), err
	}
}

func (s *server) exportWorkflow(ctx context.Context, caller access.Caller, in *exportInput) (*download, error) {
	w, err := s.Catalog.Workflow(ctx, caller.Tenant, in.Workflow)
	if err != nil {
		return nil, err
	}
	file, err := s.Catalog.Export(ctx, w, format.Format(in.Format))
	return &download{file.ContentType, file.Disposition(), file.Data}, err
}
