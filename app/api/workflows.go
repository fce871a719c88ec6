package api

import (
	"context"
	"net/http"

	"millrace/app/access"
	"millrace/app/catalog"
	"millrace/app/format"
	"millrace/app/resource"
)

// WorkflowPath is the path of a call about one workflow.
type WorkflowPath struct {
	Workflow string `path:"workflow" doc:"The workflow's name or id."`
}

// Imported is a new workflow.
type Imported struct {
	Resource
	Warnings []Problem `json:"warnings" nullable:"false"`
}

type historyInput struct {
	WorkflowPath
	Paging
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
	handle(s, route{id: "list-versions", method: http.MethodGet, path: "/workflows/{workflow}/versions", permission: access.Read,
		summary: "List a workflow's versions"}, s.listVersions)
	handle(s, route{id: "enable-workflow", method: http.MethodPut, path: "/workflows/{workflow}/enable", permission: access.Write,
		summary: "Turn a workflow's webhook on"}, s.setEnabled(true))
	handle(s, route{id: "disable-workflow", method: http.MethodPut, path: "/workflows/{workflow}/disable", permission: access.Write,
		summary: "Turn a workflow's webhook off; manual runs are not affected"}, s.setEnabled(false))
}

func (s *server) listWorkflows(ctx context.Context, caller access.Caller, in *Paging) (List[Resource], error) {
	return s.listResources(ctx, caller, &kindListInput{KindPath{resource.KindWorkflow}, *in})
}

func (s *server) getWorkflow(ctx context.Context, caller access.Caller, in *WorkflowPath) (Resource, error) {
	return s.getResource(ctx, caller, &resourceInput{KindPath{resource.KindWorkflow}, in.Workflow})
}

func (s *server) importWorkflow(ctx context.Context, caller access.Caller, in *uploadInput) (Imported, error) {
	files, err := in.files()
	if err != nil {
		return Imported{}, err
	}
	saved, err := s.Catalog.Import(ctx, caller, files)
	if err != nil {
		return Imported{}, err
	}
	return Imported{newResource(saved.Entries[0]), each(saved.Warnings, newProblem)}, nil
}

func (s *server) listVersions(ctx context.Context, caller access.Caller, in *historyInput) (List[Revision], error) {
	entry, err := s.Catalog.Get(ctx, caller.Tenant, resource.KindWorkflow, in.Workflow)
	if err != nil {
		return List[Revision]{}, err
	}
	page, err := s.Catalog.History(ctx, caller.Tenant, entry, in.page())
	return newList(page, func(r catalog.Revision) Revision { return Revision(r) }), err
}

func (s *server) setEnabled(enabled bool) func(context.Context, access.Caller, *WorkflowPath) (Resource, error) {
	return func(ctx context.Context, caller access.Caller, in *WorkflowPath) (Resource, error) {
		entry, err := s.Catalog.SetEnabled(ctx, caller.Tenant, in.Workflow, enabled)
		return newResource(entry), err
	}
}

func (s *server) exportWorkflow(ctx context.Context, caller access.Caller, in *exportInput) (*download, error) {
	w, err := s.Catalog.Workflow(ctx, caller.Tenant, in.Workflow)
	if err != nil {
		return nil, err
	}
	file, err := w.Export(format.Format(in.Format))
	return &download{file.ContentType, file.Disposition(), file.Data}, err
}
