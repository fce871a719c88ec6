-- name: LockState :exec
-- Whoever writes a state holds this lock, which unlike a row's can be tried. The first number keeps it apart from other locks.
SELECT pg_advisory_xact_lock(19, hashtext((@workflow_id::uuid)::text));

-- name: TryLockStates :many
-- Returns the runs whose workflow's state another transaction has locked.
SELECT r.id::uuid FROM (SELECT unnest(@run_ids::uuid[]) AS id, unnest(@workflow_ids::uuid[]) AS workflow_id) r
WHERE NOT pg_try_advisory_xact_lock(19, hashtext(r.workflow_id::text));

-- name: EnsureStates :exec
INSERT INTO states (workflow_id, tenant_id)
SELECT DISTINCT workflow_id, tenant_id FROM runs WHERE id = ANY(@run_ids::uuid[]) ORDER BY 1
ON CONFLICT (workflow_id) DO NOTHING;

-- name: GetState :one
SELECT s.data, s.revision, r.id AS written_by, s.written_at FROM states s LEFT JOIN runs r ON r.id = s.written_by
WHERE s.tenant_id = @tenant_id AND s.workflow_id = @workflow_id;

-- name: WriteState :exec
UPDATE states SET data = @data, revision = revision + 1, written_by = sqlc.narg(written_by), written_at = now()
WHERE tenant_id = @tenant_id AND workflow_id = @workflow_id;

-- name: ReadStates :exec
-- A run keeps the files in its copy, also when the state no longer has them.
WITH files_read AS (
    INSERT INTO file_uses (file_id, run_id)
    SELECT u.file_id, reader.id FROM runs reader JOIN file_uses u ON u.state_of = reader.workflow_id
    JOIN files f ON f.id = u.file_id
    WHERE reader.id = ANY(@run_ids::uuid[])
    FOR KEY SHARE OF f SKIP LOCKED
    ON CONFLICT DO NOTHING
)
INSERT INTO states_read (run_id, tenant_id, data, revision)
SELECT r.id, r.tenant_id, coalesce(s.data, '{}'), coalesce(s.revision, 0)
FROM runs r LEFT JOIN states s ON s.workflow_id = r.workflow_id WHERE r.id = ANY(@run_ids::uuid[]);

-- name: StateRead :one
SELECT data FROM states_read WHERE tenant_id = @tenant_id AND run_id = @run_id;

-- name: OldestStateRead :one
SELECT coalesce(min(revision), 0)::integer FROM states_read WHERE run_id = ANY(@run_ids::uuid[]);
