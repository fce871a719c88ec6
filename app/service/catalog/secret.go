package catalog

import (
	"bytes"
	"context"
	"fmt"
	"time"
	"unicode/utf8"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/db"
)

const maxSecretBytes = 64 << 10

// SecretInfo is all that a person can read of a named secret.
type SecretInfo struct {
	Name, UpdatedBy string
	UpdatedAt       time.Time
}

// secretOwner is what a secret's encryption is bound to, so that it can't be opened under another name or tenant.
func secretOwner(tenantID int64, name string) []byte {
	return fmt.Appendf(nil, "secret %d %s", tenantID, name)
}

// SetSecret creates or replaces a secret that templates read as secret.NAME.
func (c *Catalog) SetSecret(ctx context.Context, caller access.Caller, name, plain string) error {
	var problems problem.List
	if !workflow.SecretName.MatchString(name) {
		problems.Errorf(problem.Path{"name"}, "must have %s", workflow.SecretName.Rule)
	}
	if plain == "" || len(plain) > maxSecretBytes || !utf8.ValidString(plain) {
		problems.Errorf(problem.Path{"value"}, "must be text of 1 byte to %d KiB", maxSecretBytes>>10)
	}
	if err := problems.Err("The secret was not saved."); err != nil {
		return err
	}
	return c.withTx(ctx, caller, func(w writer) error {
		err := w.queries.SaveSecret(ctx, db.SaveSecretParams{
			OrganizationID: w.tenant.OrganizationID,
			TenantID:       w.tenant.ID,
			Name:           name,
			Sealed:         c.key.Seal(plain, secretOwner(w.tenant.ID, name)),
			UpdatedBy:      caller.Name,
		})
		if err != nil {
			return fmt.Errorf("save the secret %s: %w", name, err)
		}
		return w.audit(ctx, "secret.set", name, "")
	})
}

// DeleteSecret removes a secret. Steps that name it fail from then on.
func (c *Catalog) DeleteSecret(ctx context.Context, caller access.Caller, name string) error {
	return c.withTx(ctx, caller, func(w writer) error {
		deleted, err := w.queries.DeleteSecret(ctx, db.DeleteSecretParams{TenantID: w.tenant.ID, Name: value.Printable(name)})
		if err != nil {
			return fmt.Errorf("delete a secret: %w", err)
		}
		if deleted == 0 {
			return problem.New(problem.NotFound, "There is no secret named %q. Check the name.", value.Shorten(name, 80))
		}
		return w.audit(ctx, "secret.delete", name, "")
	})
}

// Secrets lists a tenant's secrets by name.
func (c *Catalog) Secrets(ctx context.Context, tenant access.Tenant) ([]SecretInfo, error) {
	rows, err := c.queries.ListSecrets(ctx, tenant.ID)
	if err != nil {
		return nil, fmt.Errorf("list secrets: %w", err)
	}
	secrets := make([]SecretInfo, len(rows))
	for i, row := range rows {
		secrets[i] = SecretInfo(row)
	}
	return secrets, nil
}

// OpenSecrets decrypts the named secrets for a step to use. It leaves out those that don't exist.
func (c *Catalog) OpenSecrets(ctx context.Context, tenantID int64, names []string) (*value.Object, error) {
	rows, err := c.queries.SealedSecrets(ctx, db.SealedSecretsParams{TenantID: tenantID, Names: names})
	if err != nil {
		return nil, fmt.Errorf("read secrets: %w", err)
	}
	secrets := value.NewObject()
	for _, row := range rows {
		plain, err := c.key.Open(row.Sealed, secretOwner(tenantID, row.Name))
		if err != nil {
			return nil, err
		}
		secrets.Set(row.Name, plain)
	}
	return secrets, nil
}

// OpenSecretCopies decrypts copies that were taken of secrets, which may have changed since. Each copy is the secret's
// name, a space, and its encrypted value.
func (c *Catalog) OpenSecretCopies(tenantID int64, copies [][]byte) ([]string, error) {
	secrets := make([]string, len(copies))
	for i, copied := range copies {
		name, sealed, _ := bytes.Cut(copied, []byte(" "))
		plain, err := c.key.Open(sealed, secretOwner(tenantID, string(name)))
		if err != nil {
			return nil, err
		}
		secrets[i] = plain
	}
	return secrets, nil
}
