-- name: ClaimWorkspace :one
-- The first host to ask holds it.
INSERT INTO workspaces AS w (run_id, organization_id, tenant_id, root_id, host, runner, steps, secrets, expires_at)
VALUES (@run_id, @organization_id, @tenant_id, @root_id, @host, @runner, ARRAY[@step::text],
        ARRAY(SELECT convert_to(s.name || ' ', 'UTF8') || s.sealed
              FROM secrets s WHERE s.tenant_id = @tenant_id AND s.name = ANY(@secrets::text[])),
        now() + make_interval(secs => nullif(@ttl::float8, 0)))
ON CONFLICT (run_id) DO UPDATE
SET steps = ARRAY(SELECT DISTINCT unnest(w.steps || excluded.steps)),
    secrets = ARRAY(SELECT DISTINCT unnest(w.secrets || excluded.secrets))
RETURNING host, runner, made, secrets,
          (released_at IS NOT NULL)::boolean AS released, (expires_at IS NOT NULL)::boolean AS expires,
          coalesce(extract(epoch FROM expires_at - now()), 0)::float8 AS seconds_left,
          (NOT EXISTS (SELECT FROM hosts h WHERE h.id = w.host AND NOT h.gone))::boolean AS gone;

-- name: MarkWorkspaceMade :execrows
UPDATE workspaces SET made = true WHERE tenant_id = @tenant_id AND run_id = @run_id AND released_at IS NULL;

-- name: ReportWorkspace :exec
UPDATE workspaces SET report = @report WHERE tenant_id = @tenant_id AND run_id = @run_id AND report <> @report;

-- name: GetWorkspace :one
SELECT w.runner, w.steps, w.expires_at, w.released_at, coalesce(w.expires_at <= now(), false)::boolean AS expired,
       (CASE WHEN @with_report::boolean THEN w.report ELSE '' END)::text AS report,
       (NOT EXISTS (SELECT FROM hosts h WHERE h.id = w.host AND NOT h.gone))::boolean AS gone
FROM workspaces w WHERE w.tenant_id = @tenant_id AND w.run_id = @run_id;

-- name: UnfinishedChildrenWithWorkspaces :many
SELECT w.run_id FROM workspaces w JOIN runs r ON r.id = w.run_id
WHERE w.tenant_id = @tenant_id AND w.root_id = @root_id AND w.root_id <> w.run_id AND r.status <> 'completed'
ORDER BY w.run_id DESC LIMIT 10;

-- name: WorkspacesToRelease :many
SELECT w.run_id FROM workspaces w
WHERE w.host = @host AND w.released_at IS NULL
  AND (w.expires_at <= now() OR NOT EXISTS (SELECT FROM runs r WHERE r.id = w.run_id AND r.finished_at IS NULL));

-- name: ReleaseWorkspace :exec
UPDATE workspaces SET released_at = now(), secrets = '{}' WHERE run_id = @run_id;

-- name: GiveUpOnHosts :many
-- Marks the hosts that have been silent for too long, and lists those that were marked before.
-- Such a host is remembered while a run that has its workspace there may yet send it a job.
WITH marked AS (UPDATE hosts SET gone = true WHERE NOT gone AND beat_at < now() - make_interval(secs => @absence::float8)),
     forgotten AS (
         DELETE FROM hosts h WHERE h.gone AND h.beat_at < now() - interval '2 days' AND NOT EXISTS (
             SELECT FROM workspaces w JOIN runs r ON r.id = w.run_id
             WHERE w.host = h.id AND w.released_at IS NULL AND r.finished_at IS NULL))
SELECT id FROM hosts WHERE gone;
