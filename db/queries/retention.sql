-- A family is a run, its retries, and the children of them all. It is named by its first run.

-- name: LockOldFamilies :many
-- The lock keeps a retry from joining, through its foreign key.
SELECT id FROM runs
WHERE id > @after AND id < @before AND root_id = id AND origin_id IS NULL AND finished_at < @cutoff::timestamptz
ORDER BY id LIMIT 100
FOR UPDATE SKIP LOCKED;

-- name: ExpiredRuns :many
-- A family stays whole while any of it is recent or going, or is read by a chat or a test that is going.
WITH roots AS (
    SELECT f.id AS family, f.id FROM runs f WHERE f.id = ANY(@families::uuid[])
    UNION ALL SELECT r.origin_id, r.id FROM runs r WHERE r.origin_id = ANY(@families::uuid[])
), members AS (
    SELECT roots.family, roots.id FROM roots
    UNION ALL SELECT roots.family, c.id FROM roots JOIN runs c ON c.root_id = roots.id AND c.root_id <> c.id
), readers AS MATERIALIZED (
    SELECT g.lineage FROM runs g WHERE g.trigger IN ('chat', 'test') AND g.finished_at IS NULL
), needed AS (
    SELECT m.family FROM members m JOIN runs r ON r.id = m.id
    WHERE r.finished_at IS NULL OR r.finished_at >= @cutoff::timestamptz
       OR EXISTS (SELECT FROM readers WHERE strpos(readers.lineage, m.id::text) > 0)
)
SELECT members.family, members.id, runs.revision FROM members JOIN runs ON runs.id = members.id
WHERE members.family NOT IN (SELECT needed.family FROM needed) ORDER BY members.family;

-- name: DeleteRuns :exec
-- A workspace's row stays until its host has removed the folder.
WITH v AS (DELETE FROM visits WHERE run_id = ANY(@ids::uuid[])),
     i AS (DELETE FROM items WHERE run_id = ANY(@ids::uuid[])),
     p AS (DELETE FROM parts WHERE run_id = ANY(@ids::uuid[])),
     a AS (DELETE FROM attempts WHERE run_id = ANY(@ids::uuid[])),
     e AS (DELETE FROM entries WHERE run_id = ANY(@ids::uuid[])),
     w AS (DELETE FROM workspaces WHERE run_id = ANY(@ids::uuid[]) AND released_at IS NOT NULL RETURNING run_id),
     h AS (UPDATE workspaces SET secrets = '{}', report = ''
           WHERE run_id = ANY(@ids::uuid[]) AND run_id NOT IN (SELECT w.run_id FROM w))
DELETE FROM runs WHERE id = ANY(@ids::uuid[]);
