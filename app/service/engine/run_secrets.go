package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/step"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/db"
)

// maxDerivedSecrets is the number of a run's secrets from which those that templates compute are no longer shared.
const maxDerivedSecrets = 100

// runSecrets is the step.RunSecrets of one job. It doesn't heed the attempt's
// timeout, since the output of an attempt that has timed out must be masked too.
type runSecrets struct{ job *job }

// sharedSecrets is nil where no other step can have used a secret, which spares such runs every query.
func (j *job) sharedSecrets() step.RunSecrets {
	related := j.lineage.Ancestors != nil || j.lineage.Earlier != nil || j.lineage.Handles != uuid.Nil
	if !j.step.ReadsOutside() || !j.def.Secrets.Any() && !related {
		return nil
	}
	return runSecrets{j}
}

func (s runSecrets) owner() []byte { return fmt.Appendf(nil, "run secret %d", s.job.row.TenantID) }

// Add implements step.RunSecrets.
func (s runSecrets) Add(plain string, derived bool) {
	j := s.job
	root := j.lineage.root(j.RunID)
	fingerprint := j.Catalog.Key().Sign("run secret " + plain)
	added := valueKey{run: root, kind: "secret " + string(fingerprint)}
	if j.values.peek(added) != nil {
		return
	}
	params := db.InsertRunSecretParams{
		TenantID: j.row.TenantID, RootID: root, Fingerprint: fingerprint, Sealed: j.Catalog.Key().Seal(plain, s.owner()),
	}
	if derived {
		params.Most = maxDerivedSecrets
	}
	_, err := patiently(j.life, func() (any, error) { return nil, j.reads.InsertRunSecret(j.life, params) })
	if err != nil {
		slog.Error("record a secret that a run uses", "run", j.RunID, "error", err)
		return
	}
	j.values.put(added, true, len(fingerprint))
}

// List implements step.RunSecrets.
func (s runSecrets) List() ([]string, error) {
	return patiently(s.job.life, func() ([]string, error) {
		named, err := s.named()
		if err != nil {
			return nil, err
		}
		used, err := s.used()
		return append(used, named...), err
	})
}

func (s runSecrets) used() ([]string, error) {
	j := s.job
	runs := []uuid.UUID{j.RunID, j.lineage.Handles} // An error workflow may well look at what the failed run has sent.
	rows, err := j.reads.ListRunSecrets(j.life, db.ListRunSecretsParams{TenantID: j.row.TenantID, RunIds: runs})
	if err != nil {
		return nil, fmt.Errorf("list the run's secrets: %w", err)
	}
	secrets := make([]string, len(rows))
	for i, sealed := range rows {
		if secrets[i], err = j.Catalog.Key().Open(sealed, s.owner()); err != nil {
			return nil, err
		}
	}
	return secrets, nil
}

// named lists the secrets that the workflows of the run and of those above it name.
// So what a step shows doesn't depend on which step came first.
func (s runSecrets) named() ([]string, error) {
	j := s.job
	runs := slices.Clone(j.lineage.Ancestors)
	if len(j.def.Secrets.Names)+len(j.def.Secrets.Credentials) > 0 {
		runs = append(runs, j.RunID)
	}
	var all []string
	for _, id := range runs {
		read := func(ctx context.Context) (string, error) { return s.readNamed(ctx, id) }
		cached, err := j.cached(j.life, valueKey{run: id, kind: "named secrets"}, read, value.JSON.Value)
		if err != nil {
			return nil, err
		}
		all = append(all, cached.(*value.Object).Texts("secrets")...)
	}
	return all, nil
}

func (s runSecrets) readNamed(ctx context.Context, runID uuid.UUID) (string, error) {
	if runID == s.job.RunID {
		return s.open(ctx, s.job.def.Secrets)
	}
	_, def, err := s.job.relatedRun(ctx, runID)
	if err != nil {
		return "", err
	}
	return s.open(ctx, def.Secrets)
}

func (s runSecrets) open(ctx context.Context, named workflow.Secrets) (string, error) {
	j := s.job
	var secrets []any
	if names := named.Names; len(names) > 0 {
		opened, err := j.Catalog.OpenSecrets(ctx, j.row.TenantID, names)
		if err != nil {
			return "", fmt.Errorf("open the workflow's secrets: %w", err)
		}
		for _, plain := range opened.All() {
			secrets = append(secrets, plain)
		}
	}
	for _, name := range named.Credentials {
		credential, err := j.Catalog.Resolve(ctx, j.row.TenantID, resource.KindCredential, name, time.Time{})
		if _, unusable := errors.AsType[*problem.Error](err); unusable { // The step that names it says so.
			continue
		}
		if err != nil {
			return "", fmt.Errorf("open the credential %q: %w", name, err)
		}
		secrets = append(secrets, credential.Secret)
	}
	return string(value.Encode(value.NewObject("secrets", secrets))), nil
}
