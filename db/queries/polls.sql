-- name: LockPoll :one
SELECT * FROM polls WHERE tenant_id = @tenant_id AND workflow_id = @workflow_id FOR UPDATE;

-- name: GetPoll :one
SELECT * FROM polls WHERE tenant_id = @tenant_id AND workflow_id = @workflow_id;

-- name: SavePoll :exec
INSERT INTO polls (workflow_id, tenant_id, version_id, next_at, source, polled_at, items, failures, error)
VALUES (@workflow_id, @tenant_id, @version_id, @next_at, @source, @polled_at, @items, @failures, @error)
ON CONFLICT (workflow_id) DO UPDATE
SET version_id = excluded.version_id, next_at = excluded.next_at, source = excluded.source, polled_at = excluded.polled_at,
    items = excluded.items, failures = excluded.failures, error = excluded.error;

-- name: FailingPolls :many
SELECT workflow_id FROM polls WHERE tenant_id = @tenant_id AND error <> '' AND next_at IS NOT NULL;

-- name: KnownPollKeys :many
SELECT hash FROM poll_keys WHERE workflow_id = @workflow_id AND hash = ANY(@hashes::bytea[]);

-- name: InsertPollKeys :many
-- One that is known is left out of the answer.
INSERT INTO poll_keys (workflow_id, hash) SELECT @workflow_id, unnest(@hashes::bytea[]) ON CONFLICT DO NOTHING RETURNING hash;

-- name: DeletePollKeys :exec
DELETE FROM poll_keys WHERE workflow_id = @workflow_id;
