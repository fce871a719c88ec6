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
	"millrace/app/core/value"
	"millrace/db"
)

// Models need rules of their own for two reasons. One of them is the default, which steps use without naming it.
// And a step takes a name that no Model has for the id of a model at the default one's server.

var errNoDefaultModel = problem.New(problem.NotFound,
	"There are several Models, and none is the default. Set default: true on one, or name one in the step or its Agent.")

// resolveModel is Resolve for a Model.
func (r reader) resolveModel(ctx context.Context, name string, at time.Time) (resource.Stored, error) {
	if name == "" {
		return r.defaultModel(ctx, at)
	}
	entry, err := r.get(ctx, resource.KindModel, name)
	if err != nil {
		return resource.Stored{}, err
	}
	if err := entry.CheckReviewed(); err != nil {
		// Until it is approved, a new Model must not get in the way of a step that uses its name as an id.
		return resource.Stored{}, problem.New(problem.NotFound, "%v", err)
	}
	return r.stored(ctx, entry, at)
}

// defaultModel returns the Model that was most recently saved with default: true. If there is none, it returns the
// only Model, or the one that was the only one before others were added. The Models are as they were at the given
// time or, if that is zero, as they are now.
func (r reader) defaultModel(ctx context.Context, at time.Time) (resource.Stored, error) {
	if at.IsZero() {
		at = time.Now().AddDate(1, 0, 0) // This is later than any save, whatever the database's clock says.
	}
	ids, err := r.queries.VersionsAt(ctx, db.VersionsAtParams{TenantID: r.tenant.ID, Kind: resource.KindModel, At: at})
	if err != nil {
		return resource.Stored{}, fmt.Errorf("list the models: %w", err)
	}
	if len(ids) == 0 {
		return resource.Stored{}, resource.ErrNoModels
	}
	var models []resource.Stored
	for _, id := range ids {
		version, err := r.version(ctx, id)
		if err != nil {
			return resource.Stored{}, err
		}
		model := resource.Stored{Name: version.Name, Spec: version.Spec}
		if version.Spec.Bool("default") || len(ids) == 1 {
			return model, nil
		}
		models = append(models, model)
	}
	kept, err := r.queries.KeptDefaultModels(ctx, r.tenant.ID)
	if err != nil {
		return resource.Stored{}, fmt.Errorf("find the first model: %w", err)
	}
	for _, model := range models {
		if slices.Contains(kept, model.Name) {
			return model, nil
		}
	}
	return resource.Stored{}, errNoDefaultModel
}

// DefaultModel returns the name of the Model that answers where none is named, or "" if there is none.
func (c *Catalog) DefaultModel(ctx context.Context, tenant access.Tenant) (string, error) {
	return c.reader(tenant).defaultModelName(ctx)
}

func (r reader) defaultModelName(ctx context.Context) (string, error) {
	model, err := r.defaultModel(ctx, time.Time{})
	if errors.Is(err, resource.ErrNoModels) || errors.Is(err, errNoDefaultModel) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return model.Name, nil
}

// DefaultReplacedBy returns the name of the Model that would stop being the default if the given version of e were
// saved now. It returns "" if the default would stay as it is.
func (c *Catalog) DefaultReplacedBy(ctx context.Context, tenant access.Tenant, e Entry, version *Version) (string, error) {
	return c.reader(tenant).defaultReplacedBy(ctx, e, version)
}

func (r reader) defaultReplacedBy(ctx context.Context, e Entry, version *Version) (string, error) {
	if e.Kind != resource.KindModel || !version.Spec.Bool("default") {
		return "", nil
	}
	current, err := r.defaultModelName(ctx)
	if err != nil {
		return "", err
	}
	if current == e.Name {
		return "", nil
	}
	return current, nil
}

// publishModel is publish for a Model. When a second Model goes live, the first one stays the default.
func (w writer) publishModel(ctx context.Context, e Entry) (Entry, error) {
	if e.NoLiveVersion {
		if err := w.queries.KeepLoneModelAsDefault(ctx, w.tenant.ID); err != nil {
			return Entry{}, fmt.Errorf("keep the default model: %w", err)
		}
	}
	return w.setLive(ctx, e, e.Latest)
}

// deleteModel deletes a Model, unless steps would then ask another one without anybody noticing.
func (w writer) deleteModel(ctx context.Context, model Entry) error {
	if err := w.checkNoEarlierVersionAsks(ctx, model); err != nil {
		return err
	}
	previousDefault, err := w.defaultModelName(ctx)
	if err != nil {
		return err
	}
	if err := w.delete(ctx, model); err != nil {
		return err
	}
	return w.checkDefaultUnchanged(ctx, model, previousDefault)
}

// checkNoEarlierVersionAsks returns an error if a Model is named by a version of a workflow that is not the live one
// but can still run. A step that names any other kind of resource simply fails once that is gone.
func (w writer) checkNoEarlierVersionAsks(ctx context.Context, model Entry) error {
	params := db.HeldSpecsThatMentionParams{TenantID: w.tenant.ID, Name: model.Name, ID: model.ID.String()}
	rows, err := w.queries.HeldSpecsThatMention(ctx, params)
	if err != nil {
		return fmt.Errorf("list the versions that may ask %s: %w", model.Name, err)
	}
	for _, row := range rows {
		asks, err := refersTo(resource.KindWorkflow, value.JSON(row.Spec), model)
		if err != nil {
			return fmt.Errorf("read version %d of %s: %w", row.Number, row.Name, err)
		}
		if !asks {
			continue
		}
		user := fmt.Sprintf("version %d of %q", row.Number, row.Name)
		if row.Number == 0 {
			user = fmt.Sprintf("a draft of %q", row.Name)
		}
		return problem.New(problem.Conflict,
			"%q can't be deleted while it is used by %s, which has an unfinished run or is in an environment. "+
				"Let its runs end or cancel them, and promote another version.", model.Name, user)
	}
	return nil
}

// checkDefaultUnchanged is called after a Model was deleted. Where review is required, it returns an error if the
// deletion has moved approved workflows to another model. An admin may still delete the last Model.
func (w writer) checkDefaultUnchanged(ctx context.Context, deleted Entry, previousDefault string) error {
	required, err := w.requiresReview(ctx)
	if err != nil {
		return err
	}
	if !required {
		return nil
	}
	current, err := w.defaultModel(ctx, time.Time{})
	noneLeft := errors.Is(err, resource.ErrNoModels)
	if err != nil && !noneLeft && !errors.Is(err, errNoDefaultModel) {
		return err
	}
	if current.Name == previousDefault || noneLeft && w.caller.Can(access.Administer) {
		return nil
	}
	return problem.New(problem.Conflict,
		"%q can't be deleted, because that would change the default model of approved workflows without a review. "+
			"Make another Model the default first, and have that approved.", deleted.Name)
}
