-- name: CheckFileLater :exec
INSERT INTO file_checks (file_id, due_at) VALUES (@file_id, now() + make_interval(secs => @seconds::float8));

-- name: InsertFileChunk :exec
-- This and the next are repeated if their answer is lost.
INSERT INTO file_chunks (file_id, number, data) VALUES (@file_id, @number, @data) ON CONFLICT DO NOTHING;

-- name: InsertFile :exec
INSERT INTO files (id, tenant_id, name, type, size, sha256) VALUES (@id, @tenant_id, @name, @type, @size, @sha256)
ON CONFLICT DO NOTHING;

-- name: GetFile :one
SELECT name, type, size, sha256 FROM files WHERE tenant_id = @tenant_id AND id = @id;

-- name: GetFileChunk :one
SELECT c.data FROM files f JOIN file_chunks c ON c.file_id = f.id
WHERE f.tenant_id = @tenant_id AND f.id = @id AND c.number = @number;

-- name: UseFilesInRuns :exec
-- This and the next two pass over an id that names no file of the tenant's, and over a file that is being deleted.
INSERT INTO file_uses (file_id, run_id)
SELECT f.id, u.run_id
FROM (SELECT unnest(@file_ids::text[]) AS file_id, unnest(@run_ids::uuid[]) AS run_id,
             unnest(@tenant_ids::bigint[]) AS tenant_id) u
JOIN files f ON f.id = u.file_id AND f.tenant_id = u.tenant_id
FOR KEY SHARE OF f SKIP LOCKED
ON CONFLICT DO NOTHING;

-- name: UseFilesInVersion :exec
INSERT INTO file_uses (file_id, version_id)
SELECT f.id, @version_id::bigint FROM files f WHERE f.tenant_id = @tenant_id AND f.id = ANY(@file_ids::text[])
FOR KEY SHARE SKIP LOCKED;

-- name: UseFilesInState :exec
-- Also ends the uses of the files that the state no longer has.
WITH ended AS (DELETE FROM file_uses WHERE state_of = @workflow_id::uuid AND file_id <> ALL(@file_ids::text[]))
INSERT INTO file_uses (file_id, state_of)
SELECT f.id, @workflow_id::uuid FROM files f WHERE f.tenant_id = @tenant_id AND f.id = ANY(@file_ids::text[])
FOR KEY SHARE SKIP LOCKED
ON CONFLICT DO NOTHING;

-- name: TakeDueFileCheck :one
DELETE FROM file_checks
WHERE id = (SELECT c.id FROM file_checks c WHERE c.due_at <= now() ORDER BY c.due_at LIMIT 1 FOR UPDATE SKIP LOCKED)
RETURNING file_id;

-- name: LockFile :exec
SELECT FROM files WHERE id = @id FOR UPDATE;

-- name: FileIsUsed :one
SELECT EXISTS (SELECT FROM file_uses WHERE file_id = @file_id);

-- name: DeleteFile :exec
WITH chunks AS (DELETE FROM file_chunks WHERE file_id = @id)
DELETE FROM files WHERE files.id = @id;
