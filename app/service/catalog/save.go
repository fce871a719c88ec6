package catalog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/service/audit"
	"millrace/app/service/live"
	"millrace/db"
)

func (c *Catalog) inTransaction(ctx context.Context, caller access.Caller, do func(saver) error) error {
	return pgx.BeginFunc(ctx, c.pool, func(tx pgx.Tx) error { return do(saver{Catalog: c, tx: tx, queries: db.New(tx), caller: caller}) })
}

// inTurn is a transaction that sees the tenant's catalog as the last change left it.
func (c *Catalog) inTurn(ctx context.Context, caller access.Caller, do func(saver) error) error {
	return c.inTransaction(ctx, caller, func(s saver) error {
		if err := s.queries.LockTenant(ctx, caller.Tenant.ID); err != nil {
			return err
		}
		return do(s)
	})
}

// saver is a save in progress.
type saver struct {
	*Catalog
	tx      pgx.Tx
	queries *db.Queries
	caller  access.Caller
}

// save writes r over e, with a new version if its spec's hash differs.
func (s saver) save(ctx context.Context, r *resource.Resource, e Entry) (_ Entry, err error) {
	tenant, spec, old := s.caller.Tenant, value.Encode(r.Spec), e
	if r.Kind == resource.KindCredential {
		if e.sealed, err = s.credentialSecret(ctx, r, e); err != nil {
			return e, err
		}
	}
	if e.Alias, err = s.alias(ctx, r, e); err != nil {
		return e, err
	}
	e.Kind, e.Name, e.Title, e.Description, e.Tags, e.Archived = r.Kind, r.Name, r.Title, r.Description, r.Tags, false
	review, isNew, err := s.reviewFor(ctx, e, hashOf(spec))
	if err = cmp.Or(err, s.checkUnreviewed(ctx, e, old)); err == nil && isNew && review.Clears() {
		err = s.checkGatesHold(ctx, r, old)
	}
	if err != nil {
		return e, err
	}
	if isNew {
		e.Latest, e.Review = VersionRef{Version: old.Latest.Version + 1, Hash: hashOf(spec)}, review
	}
	err = s.queries.SaveResource(ctx, db.SaveResourceParams{
		ID: e.ID, OrganizationID: tenant.OrganizationID, TenantID: tenant.ID, Kind: e.Kind, Name: e.Name, Alias: e.Alias, Title: e.Title,
		Description: e.Description, Tags: e.Tags, Latest: e.Latest.Version, Enabled: e.Enabled, Secret: e.sealed, SetSecret: r.Kind == resource.KindCredential,
	})
	if err == nil && isNew {
		e, err = s.addVersion(ctx, e, old, spec)
	}
	if detail := describeSave(old, e, r.Secret != ""); err == nil && detail != "" {
		err = s.record(ctx, e, "save", "%s", detail)
	}
	return e, err
}

func (s saver) addVersion(ctx context.Context, e, old Entry, spec value.JSON) (_ Entry, err error) {
	tenant := s.caller.Tenant
	if old.Review == Pending {
		if err := s.queries.SettleReview(ctx, db.SettleReviewParams{TenantID: tenant.ID, ID: old.Latest.VersionID, Review: string(Replaced)}); err != nil {
			return e, err
		}
	}
	e.Latest.VersionID, err = s.queries.InsertVersion(ctx, db.InsertVersionParams{
		OrganizationID: tenant.OrganizationID, TenantID: tenant.ID, ResourceID: &e.ID, Kind: e.Kind, Name: e.Name,
		Number: e.Latest.Version, Hash: e.Latest.Hash, Spec: string(spec), CreatedBy: s.caller.Name, Review: string(e.Review),
	})
	if old.Version == 0 || old.Idle {
		e.VersionRef, e.Idle = e.Latest, true
	}
	switch {
	case err != nil:
		return e, err
	case e.Review == Pending:
		return e, live.Send(ctx, s.queries, live.RunsChanged(tenant.ID))
	default:
		return s.cleared(ctx, e)
	}
}

// cleared is for an entry whose latest version has become one that may run. If prod has a version, that goes on running.
func (s saver) cleared(ctx context.Context, e Entry) (Entry, error) {
	if e.Kind != resource.KindWorkflow {
		return s.goLive(ctx, e, e.Latest)
	}
	if err := s.renameInEvaluations(ctx, e); err != nil {
		return e, err
	}
	prod, err := environment(ctx, s.queries, s.caller.Tenant, e, Prod)
	if err != nil || prod.Version > 0 {
		return e, err
	}
	return s.goLive(ctx, e, e.Latest)
}

// goLive is the only way in which a version becomes the one that runs.
func (s saver) goLive(ctx context.Context, e Entry, edition VersionRef) (Entry, error) {
	if e.Kind == resource.KindModel && e.Idle {
		if err := s.queries.KeepLoneModelAsDefault(ctx, s.caller.Tenant.ID); err != nil {
			return e, fmt.Errorf("keep the default model: %w", err)
		}
	}
	if e.Kind == resource.KindWorkflow && !e.Idle {
		if err := s.renameInCallers(ctx, e, edition); err != nil {
			return e, err
		}
	}
	e.VersionRef, e.Idle = edition, false
	if err := s.queries.SetLive(ctx, db.SetLiveParams{TenantID: s.caller.Tenant.ID, ID: e.ID, Live: e.Version}); err != nil {
		return e, err
	}
	return e, s.changed(ctx, e)
}

func (s saver) changed(ctx context.Context, e Entry) error {
	if s.OnChange == nil || e.Kind != resource.KindWorkflow {
		return nil
	}
	w, err := s.withDefinition(ctx, s.queries, s.caller.Tenant, e)
	if err != nil {
		return err
	}
	return s.OnChange(ctx, s.tx, w)
}

func (s saver) record(ctx context.Context, e Entry, verb, detail string, args ...any) error {
	return audit.Record(ctx, s.queries, audit.Did(s.caller, resource.Nouns[e.Kind]+"."+verb, e.Name, detail, args...))
}

// describeSave is "" for one that changed nothing.
func describeSave(old, e Entry, newSecret bool) string {
	var parts []string
	add := func(did bool, part string) {
		if did {
			parts = append(parts, part)
		}
	}
	add(e.Latest != old.Latest, fmt.Sprint("version ", e.Latest.Version))
	add(e.Latest != old.Latest && e.Review == Pending, "for review")
	add(newSecret, "a new secret")
	add(old.Archived, "out of the archive")
	add(old.Version > 0 && (e.Title != old.Title || e.Description != old.Description || e.Alias != old.Alias || !slices.Equal(e.Tags, old.Tags)), "its title, description, tags or alias")
	return strings.Join(parts, ", ")
}

func hashOf(spec value.JSON) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(spec))) }

// alias keeps the old one unless the file has another that no workflow goes by.
func (s saver) alias(ctx context.Context, r *resource.Resource, old Entry) (string, error) {
	if r.Alias != "" {
		if _, taken, err := find(ctx, s.queries, s.caller.Tenant, r.Kind, r.Alias); err != nil || !taken {
			return r.Alias, err
		}
	}
	return old.Alias, nil
}

// credentialSecret keeps the stored secret when none is given, but never lets it follow a new address.
func (s saver) credentialSecret(ctx context.Context, r *resource.Resource, old Entry) ([]byte, error) {
	switch {
	case !resource.NeedsSecret(r.Spec):
		return nil, nil
	case r.Secret != "":
		return s.key.Seal(r.Secret, old.ID[:]), nil
	}
	missing := r.Origin
	missing.Path, missing.Message = missing.Path.Key("auth", "secret"), "is required. Give the token, key or password."
	if old.HasSecret() {
		previous, err := s.versions.load(ctx, s.queries, s.caller.Tenant.ID, old.VersionID)
		if err != nil || resource.Recipient(previous.Spec) == resource.Recipient(r.Spec) {
			return old.sealed, err
		}
		missing.Message = "must be given again, because baseUrl or tokenUrl changes"
	}
	return nil, &problem.Error{Code: problem.Invalid, Message: refused, Problems: []problem.Problem{missing}}
}
