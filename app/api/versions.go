package api

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"millrace/app/access"
	"millrace/app/catalog"
	"millrace/app/resource"
	"millrace/app/value"
)

// Revision is one version in a workflow's history.
type Revision struct {
	Number    int       `json:"version"`
	Hash      string    `json:"hash"`
	CreatedBy string    `json:"createdBy"`
	CreatedAt time.Time `json:"createdAt"`
}

// Version is a version with its content.
type Version struct {
	Revision
	Spec json.RawMessage `json:"spec"`
	Diff string          `json:"diff" doc:"A unified diff of the specs as YAML, without positions."`
}

type historyInput struct {
	WorkflowPath
	Paging
}

// VersionPath is the path of a call about one version.
type VersionPath struct {
	WorkflowPath
	Version int `path:"version"`
}

type versionInput struct {
	VersionPath
	From int `query:"from" default:"-1" doc:"The version to compare with; by default the one before."`
}

func (s *server) versionRoutes() {
	handle(s, route{id: "list-versions", method: http.MethodGet, path: "/workflows/{workflow}/versions", permission: access.Read,
		summary: "List a workflow's versions"}, s.listVersions)
	handle(s, route{id: "get-version", method: http.MethodGet, path: "/workflows/{workflow}/versions/{version}", permission: access.Read,
		summary: "Read a version, and what it changed"}, s.getVersion)
	handle(s, route{id: "roll-back", method: http.MethodPost, path: "/workflows/{workflow}/versions/{version}/rollback", permission: access.Write,
		summary: "Save an earlier version again, as the newest"}, s.rollBack)
}

func (s *server) listVersions(ctx context.Context, caller access.Caller, in *historyInput) (List[Revision], error) {
	entry, err := s.Catalog.Get(ctx, caller.Tenant, resource.KindWorkflow, in.Workflow)
	if err != nil {
		return List[Revision]{}, err
	}
	page, err := s.Catalog.History(ctx, caller.Tenant, entry, in.page())
	return newList(page, func(r catalog.Revision) Revision { return Revision(r) }), err
}

func (s *server) getVersion(ctx context.Context, caller access.Caller, in *versionInput) (Version, error) {
	entry, err := s.Catalog.Get(ctx, caller.Tenant, resource.KindWorkflow, in.Workflow)
	if err != nil {
		return Version{}, err
	}
	past, err := s.Catalog.Past(ctx, caller.Tenant, entry, in.Version)
	if err != nil {
		return Version{}, err
	}
	if in.From < 0 {
		in.From = in.Version - 1
	}
	diff, err := s.Catalog.Diff(ctx, caller.Tenant, entry, in.From, in.Version)
	return Version{Revision(past.Revision), raw(value.Encode(past.Version.Spec)), diff.String()}, err
}

func (s *server) rollBack(ctx context.Context, caller access.Caller, in *VersionPath) (SavedWorkflow, error) {
	entry, err := s.Catalog.Get(ctx, caller.Tenant, resource.KindWorkflow, in.Workflow)
	if err != nil {
		return SavedWorkflow{}, err
	}
	return newSavedWorkflow(s.Catalog.RollBack(ctx, caller, entry, in.Version))
}
