package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/db"
)

var errNoDefaultModel = problem.New(problem.NotFound,
	"There are several Models, and none is the default. Set default: true on one, or name one in the step or its Agent.")

// defaultModel is the one most recently saved with default: true. Without such a one, it is the only Model there is,
// or the one that was the only one before others were added. The Models are as they were at a time or, with none, as they are now.
func (c *Catalog) defaultModel(ctx context.Context, q *db.Queries, tenantID int64, at time.Time) (resource.Stored, error) {
	if at.IsZero() {
		at = time.Now().AddDate(1, 0, 0) // Later than any save, whatever the database's clock says.
	}
	ids, err := q.VersionsAt(ctx, db.VersionsAtParams{TenantID: tenantID, Kind: resource.KindModel, At: at})
	if err != nil {
		return resource.Stored{}, fmt.Errorf("list the models: %w", err)
	}
	if len(ids) == 0 {
		return resource.Stored{}, resource.ErrNoModels
	}
	var models []resource.Stored
	for _, id := range ids {
		version, err := c.versions.load(ctx, q, tenantID, id)
		if err != nil {
			return resource.Stored{}, err
		}
		model := resource.Stored{Name: version.Name, Spec: version.Spec}
		if version.Spec.Bool("default") || len(ids) == 1 {
			return model, nil
		}
		models = append(models, model)
	}
	kept, err := q.KeptDefaultModels(ctx, tenantID)
	if err != nil {
		return resource.Stored{}, fmt.Errorf("find the first model: %w", err)
	}
	i := slices.IndexFunc(models, func(m resource.Stored) bool { return slices.Contains(kept, m.Name) })
	if i < 0 {
		return resource.Stored{}, errNoDefaultModel
	}
	return models[i], nil
}

// DefaultModel names the Model that answers where none is named; "" if the catalog has no such one.
func (c *Catalog) DefaultModel(ctx context.Context, tenant access.Tenant) (string, error) {
	return c.defaultModelName(ctx, c.queries, tenant)
}

func (c *Catalog) defaultModelName(ctx context.Context, q *db.Queries, tenant access.Tenant) (string, error) {
	model, err := c.defaultModel(ctx, q, tenant.ID, time.Time{})
	if errors.Is(err, resource.ErrNoModels) || errors.Is(err, errNoDefaultModel) {
		return "", nil
	}
	return model.Name, err
}

// DefaultReplacedBy names the default Model whose place a version of e would take, by becoming the last one saved
// with default: true. It is "" if the version would take nobody's.
func (c *Catalog) DefaultReplacedBy(ctx context.Context, tenant access.Tenant, e Entry, version *Version) (string, error) {
	return c.defaultReplacedBy(ctx, c.queries, tenant, e, version)
}

func (c *Catalog) defaultReplacedBy(ctx context.Context, q *db.Queries, tenant access.Tenant, e Entry, version *Version) (string, error) {
	if e.Kind != resource.KindModel || !version.Spec.Bool("default") {
		return "", nil
	}
	current, err := c.defaultModelName(ctx, q, tenant)
	if err != nil || current == e.Name {
		return "", err
	}
	return current, nil
}

// checkDefaultStays is called once a Model is deleted, with the name of the default before that. Where review is
// required, it refuses a deletion that moves approved workflows to another model. An admin may delete the last Model.
func (s saver) checkDefaultStays(ctx context.Context, deleted Entry, before string) error {
	required, err := s.queries.RequiresReview(ctx, s.caller.Tenant.ID)
	if err != nil || !required {
		return err
	}
	after, err := s.defaultModel(ctx, s.queries, s.caller.Tenant.ID, time.Time{})
	noneLeft := errors.Is(err, resource.ErrNoModels)
	switch {
	case err != nil && !noneLeft && !errors.Is(err, errNoDefaultModel):
		return err
	case after.Name == before, noneLeft && s.caller.Can(access.Administer):
		return nil
	}
	return problem.New(problem.Conflict, "%q can't be deleted, because that would change the default model of approved workflows "+
		"without a review. Make another Model the default first, and have that approved.", deleted.Name)
}
