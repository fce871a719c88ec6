-- name: LockRevisions :exec
-- Locks runs, and fails if any is locked already or is at another revision. The error is a division by zero,
-- which is the one way to raise one without a function. It keeps the statements that follow from running.
SELECT 1 / (count(*) = @count::integer)::integer
FROM (
    SELECT r.id
    FROM (SELECT unnest(@ids::uuid[]) AS id, unnest(@revisions::integer[]) AS revision) expected
    JOIN runs r ON r.id = expected.id AND r.revision = expected.revision
    FOR NO KEY UPDATE OF r SKIP LOCKED
) locked;
