-- +goose Up

-- Sealed copies of the secrets that a run, its children and its retries have used, so that each of their
-- steps can mask them, even one that has been replaced since. They are deleted when the run completes.
CREATE TABLE run_secrets (
    -- The topmost run or, for a retry, the first of its line.
    run_id      uuid NOT NULL REFERENCES runs ON DELETE CASCADE,
    fingerprint bytea NOT NULL,
    sealed      bytea NOT NULL,
    PRIMARY KEY (run_id, fingerprint)
);

-- A workspace with no expiry lasts as long as its run.
ALTER TABLE workspaces ALTER COLUMN expires_at DROP NOT NULL;

UPDATE workspaces w SET expires_at = NULL
FROM runs r JOIN versions v ON v.id = r.version_id
WHERE r.id = w.run_id AND w.released_at IS NULL AND r.finished_at IS NULL AND v.spec NOT LIKE '%"ttlSeconds"%';

-- A child run carries the limit of the workspace that it shares, in case it is the one to make it.
UPDATE runs child SET lineage = replace(child.lineage, '"ttl":86400000000000', '"ttl":0')
FROM runs owner JOIN versions v ON v.id = owner.version_id
WHERE child.finished_at IS NULL AND owner.id = substring(child.lineage FROM '"site":\{"run":"([0-9a-f-]{36})"')::uuid
  AND v.spec NOT LIKE '%"ttlSeconds"%';
