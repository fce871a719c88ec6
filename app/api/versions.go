package api

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"millrace/app/core/access"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/service/catalog"
)

// Revision is one version in a workflow's history.
type Revision struct {
	Number     int            `json:"version"`
	Hash       string         `json:"hash"`
	CreatedBy  string         `json:"createdBy"`
	CreatedAt  time.Time      `json:"createdAt"`
	Review     catalog.Review `json:"review,omitempty" enum:"pending,approved,rejected,replaced" doc:"Absent if it needed none."`
	ReviewedBy string         `json:"reviewedBy,omitempty"`
	ReviewNote string         `json:"reviewNote,omitempty"`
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

// Comparing is the query of a call that reads a version.
type Comparing struct {
	From int `query:"from" default:"-1" doc:"The version to compare with; by default the one that ran when it was reviewed, or else the last before it that could run."`
}

type versionInput struct {
	VersionPath
	Comparing
}

// ResourceVersionPath is VersionPath for any kind of resource.
type ResourceVersionPath struct {
	ResourcePath
	Version int `path:"version"`
}

type resourceHistoryInput struct {
	ResourcePath
	Paging
}

type resourceVersionInput struct {
	ResourceVersionPath
	Comparing
}

func (s *server) versionRoutes() {
	const path, short = "/catalog/{kind}/{name}/versions", "/workflows/{workflow}/versions"
	handle(s, route{id: "list-versions", method: http.MethodGet, path: path, permission: access.Read,
		summary: "List a resource's versions"}, s.listVersions)
	handle(s, route{id: "get-version", method: http.MethodGet, path: path + "/{version}", permission: access.Read,
		summary: "Read a version, and what it changed"}, s.getVersion)
	handle(s, route{id: "roll-back", method: http.MethodPost, path: path + "/{version}/rollback", permission: access.Write,
		summary: "Save an earlier version again, as the newest"}, s.rollBack)

	handle(s, route{id: "list-workflow-versions", method: http.MethodGet, path: short, permission: access.Read, summary: "List a workflow's versions"},
		func(ctx context.Context, caller access.Caller, in *historyInput) (List[Revision], error) {
			return s.listVersions(ctx, caller, &resourceHistoryInput{ofWorkflow(in.WorkflowPath), in.Paging})
		})
	handle(s, route{id: "get-workflow-version", method: http.MethodGet, path: short + "/{version}", permission: access.Read, summary: "Read one"},
		func(ctx context.Context, caller access.Caller, in *versionInput) (Version, error) {
			return s.getVersion(ctx, caller, &resourceVersionInput{ResourceVersionPath{ofWorkflow(in.WorkflowPath), in.Version}, in.Comparing})
		})
	handle(s, route{id: "roll-back-workflow", method: http.MethodPost, path: short + "/{version}/rollback", permission: access.Write, summary: "Save one again"},
		func(ctx context.Context, caller access.Caller, in *VersionPath) (SavedWorkflow, error) {
			return s.rollBack(ctx, caller, &ResourceVersionPath{ofWorkflow(in.WorkflowPath), in.Version})
		})
}

// ofWorkflow serves a call about any kind of resource at a workflow's shorter address.
func ofWorkflow(p WorkflowPath) ResourcePath {
	return ResourcePath{KindPath{resource.KindWorkflow}, p.Workflow}
}

func (s *server) listVersions(ctx context.Context, caller access.Caller, in *resourceHistoryInput) (List[Revision], error) {
	entry, err := s.Catalog.Get(ctx, caller.Tenant, string(in.Kind), in.Name)
	if err != nil {
		return List[Revision]{}, err
	}
	page, err := s.Catalog.History(ctx, caller.Tenant, entry, in.page())
	return newList(page, func(r catalog.Revision) Revision { return Revision(r) }), err
}

func (s *server) getVersion(ctx context.Context, caller access.Caller, in *resourceVersionInput) (Version, error) {
	entry, err := s.Catalog.Get(ctx, caller.Tenant, string(in.Kind), in.Name)
	if err != nil {
		return Version{}, err
	}
	past, err := s.Catalog.PastVersion(ctx, caller.Tenant, entry, in.Version)
	if err != nil {
		return Version{}, err
	}
	if in.From < 0 {
		if in.From, err = s.Catalog.DiffBase(ctx, caller.Tenant, entry, past.Revision); err != nil {
			return Version{}, err
		}
	}
	diff, err := s.Catalog.Diff(ctx, caller.Tenant, entry, in.From, in.Version)
	return Version{Revision(past.Revision), raw(value.Encode(past.Version.Spec)), diff.String()}, err
}

func (s *server) rollBack(ctx context.Context, caller access.Caller, in *ResourceVersionPath) (SavedWorkflow, error) {
	entry, err := s.Catalog.Get(ctx, caller.Tenant, string(in.Kind), in.Name)
	if err != nil {
		return SavedWorkflow{}, err
	}
	return newSavedWorkflow(s.Catalog.RollBack(ctx, caller, entry, in.Version, 0))
}
