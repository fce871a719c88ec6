-- +goose Up

-- The version in prod is now the one that runs, with or without a gate. What runs (resources.live) stays as it is.
-- Behind a gate, prod names that version.
UPDATE environments e SET version = r.live, promoted_at = coalesce(e.promoted_at, now())
FROM resources r
WHERE r.id = e.workflow_id AND e.name = 'prod' AND e.gate_id IS NOT NULL AND e.version <> r.live;

-- Without a gate the latest version ran, whatever prod said. Where it said another, the workflow goes on following its saves.
UPDATE environments e SET version = 0, promoted_by = '', promoted_at = NULL
FROM resources r
WHERE r.id = e.workflow_id AND e.name = 'prod' AND e.gate_id IS NULL AND e.version <> r.live;

-- Set on a Model that was the tenant's only one when a second was added. It is the default unless another says that it is.
ALTER TABLE resources ADD COLUMN kept_default boolean NOT NULL DEFAULT false;

-- The version that ran when this one's review ended; 0 if none did.
ALTER TABLE versions ADD COLUMN reviewed_against integer;
