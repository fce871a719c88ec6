package catalog

import (
	"context"
	"crypto/sha256"
	"fmt"

	"millrace/app/adapter/secret"
	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/db"
)

// HasSecret reports whether a credential has its secret, or a workflow has one for its webhook.
func (e Entry) HasSecret() bool { return e.sealedSecret != nil }

// SecretFingerprint returns a text that changes whenever the secret does, and reveals nothing about it.
func (e Entry) SecretFingerprint() string { return fmt.Sprintf("%.8x", sha256.Sum256(e.sealedSecret)) }

// Secret decrypts an entry's secret. It returns "" if there is none.
func (c *Catalog) Secret(entry Entry) (string, error) {
	return c.key.Open(entry.sealedSecret, entry.ID[:])
}

// RotateSecret gives a workflow a new secret for its webhook, and returns it. The previous one stops working at once.
func (c *Catalog) RotateSecret(ctx context.Context, caller access.Caller, wf *Workflow) (string, error) {
	plain := secret.Random()
	sealed := c.key.Seal(plain, wf.ID[:])
	err := c.withTx(ctx, caller, func(w writer) error {
		params := db.SetSecretParams{TenantID: wf.Tenant.ID, ID: wf.ID, Secret: sealed}
		if err := w.queries.SetSecret(ctx, params); err != nil {
			return fmt.Errorf("store the webhook's secret: %w", err)
		}
		return w.auditResource(ctx, wf.Entry, "rotate", "The webhook's secret")
	})
	if err != nil {
		return "", err
	}
	wf.sealedSecret = sealed
	return plain, nil
}

// secretAfterSave returns the encrypted secret that a resource has once r is saved over old. If r gives none, the
// stored one is kept, but never for a new recipient: that would let a caller read it at an address of their own.
func (w writer) secretAfterSave(ctx context.Context, r *resource.Resource, old Entry) ([]byte, error) {
	declared := resource.KindOf(r.Kind).Secret
	switch {
	case declared == nil:
		return old.sealedSecret, nil
	case !declared.Needed(r.Spec):
		return nil, nil
	case r.Secret != "":
		return w.catalog.key.Seal(r.Secret, old.ID[:]), nil
	case !old.HasSecret():
		return nil, secretError(r, declared.Path, declared.MissingMessage)
	}
	previous, err := w.version(ctx, old.VersionID)
	if err != nil {
		return nil, err
	}
	if declared.Recipient(previous.Spec) != declared.Recipient(r.Spec) {
		return nil, secretError(r, declared.Path, declared.MovedMessage)
	}
	return old.sealedSecret, nil
}

func secretError(r *resource.Resource, inSpec problem.Path, message string) error {
	p := r.Origin
	p.Path = p.Path.Key(inSpec...)
	p.Message = message
	return &problem.Error{Code: problem.Invalid, Message: nothingSaved, Problems: []problem.Problem{p}}
}
