package catalog

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"time"
	"unicode/utf8"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/audit"
	"millrace/db"
)

const maxSecret = 64 << 10

// SecretInfo is all that can be read of a secret.
type SecretInfo struct {
	Name, UpdatedBy string
	UpdatedAt       time.Time
}

func secretOwner(tenantID int64, name string) []byte {
	return fmt.Appendf(nil, "secret %d %s", tenantID, name)
}

// SetSecret creates or replaces a secret that templates read as secret.NAME.
func (c *Catalog) SetSecret(ctx context.Context, caller access.Caller, name, plain string) error {
	var problems problem.List
	if !workflow.SecretName.MatchString(name) {
		problems.Errorf(problem.Path{"name"}, "must have %s", workflow.SecretName.Rule)
	}
	if plain == "" || len(plain) > maxSecret || !utf8.ValidString(plain) {
		problems.Errorf(problem.Path{"value"}, "must be text of 1 byte to %d KiB", maxSecret>>10)
	}
	if err := problems.Err("The secret was not saved."); err != nil {
		return err
	}
	return c.inTransaction(ctx, caller, func(s saver) error {
		return cmp.Or(s.queries.SaveSecret(ctx, db.SaveSecretParams{
			OrganizationID: caller.Tenant.OrganizationID, TenantID: caller.Tenant.ID, Name: name,
			Sealed: c.key.Seal(plain, secretOwner(caller.Tenant.ID, name)), UpdatedBy: caller.Name,
		}), audit.Record(ctx, s.queries, audit.Did(caller, "secret.set", name, "")))
	})
}

// DeleteSecret removes a secret. Steps that name it fail from then on.
func (c *Catalog) DeleteSecret(ctx context.Context, caller access.Caller, name string) error {
	return c.inTransaction(ctx, caller, func(s saver) error {
		deleted, err := s.queries.DeleteSecret(ctx, db.DeleteSecretParams{TenantID: caller.Tenant.ID, Name: value.Printable(name)})
		if err == nil && deleted == 0 {
			return problem.New(problem.NotFound, "There is no secret named %q. Check the name.", value.Shorten(name, 80))
		}
		return cmp.Or(err, audit.Record(ctx, s.queries, audit.Did(caller, "secret.delete", name, "")))
	})
}

// Secrets lists a tenant's secrets by name.
func (c *Catalog) Secrets(ctx context.Context, tenant access.Tenant) ([]SecretInfo, error) {
	rows, err := c.queries.ListSecrets(ctx, tenant.ID)
	secrets := make([]SecretInfo, len(rows))
	for i, row := range rows {
		secrets[i] = SecretInfo(row)
	}
	return secrets, err
}

// OpenSecrets decrypts, for a step to use, those of the named secrets that exist.
func (c *Catalog) OpenSecrets(ctx context.Context, tenantID int64, names []string) (*value.Object, error) {
	rows, err := c.queries.SealedSecrets(ctx, db.SealedSecretsParams{TenantID: tenantID, Names: names})
	secrets := value.NewObject()
	for i := 0; i < len(rows) && err == nil; i++ {
		var plain string
		plain, err = c.key.Open(rows[i].Sealed, secretOwner(tenantID, rows[i].Name))
		secrets.Set(rows[i].Name, plain)
	}
	return secrets, err
}

// OpenCopies decrypts secrets as they were when they were copied. Each is its name, a space, and its sealed value.
func (c *Catalog) OpenCopies(tenantID int64, copies [][]byte) (plain []string, err error) {
	plain = make([]string, len(copies))
	for i := 0; i < len(copies) && err == nil; i++ {
		name, sealed, _ := bytes.Cut(copies[i], []byte(" "))
		plain[i], err = c.key.Open(sealed, secretOwner(tenantID, string(name)))
	}
	return plain, err
}
