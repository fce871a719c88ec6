package api

import (
	"context"
	"net/http"
	"time"

	"millrace/app/core/access"
	"millrace/app/service/catalog"
)

// Submission is a version that waits for review.
type Submission struct {
	Kind      string    `json:"kind"`
	Name      string    `json:"name"`
	Title     string    `json:"title"`
	Number    int       `json:"version"`
	CreatedBy string    `json:"createdBy"`
	CreatedAt time.Time `json:"createdAt"`
}

// Verdict is an admin's decision on a Submission.
type Verdict struct {
	Approved bool   `json:"approved"`
	Note     string `json:"note,omitempty"`
}

type reviewInput struct {
	ResourceVersionPath
	Body Verdict
}

func (s *server) reviewRoutes() {
	handle(s, route{
		id:         "list-reviews",
		method:     http.MethodGet,
		path:       "/reviews",
		permission: access.Read,
		summary:    "List the versions that wait for review",
	}, s.listSubmissions)
	handle(s, route{
		id:         "review-version",
		method:     http.MethodPost,
		path:       "/catalog/{kind}/{name}/versions/{version}/review",
		permission: access.Administer,
		summary:    "Approve or reject a pending version",
	}, s.reviewVersion)
}

func (s *server) listSubmissions(ctx context.Context, caller access.Caller, _ *struct{}) (List[Submission], error) {
	all, err := s.Catalog.Submissions(ctx, caller.Tenant)
	if err != nil {
		return List[Submission]{}, err
	}
	return List[Submission]{Items: convertAll(all, func(s catalog.Submission) Submission { return Submission(s) })}, nil
}

func (s *server) reviewVersion(ctx context.Context, caller access.Caller, in *reviewInput) (Resource, error) {
	entry, err := s.Catalog.DecideReview(ctx, caller, string(in.Kind), in.Name, in.Version, in.Body.Approved, in.Body.Note)
	if err != nil {
		return Resource{}, err
	}
	return newResource(entry), nil
}
