-- name: ListEnvironments :many
SELECT e.name, e.version, e.promoted_by, e.promoted_at, coalesce(g.name, '') AS gate
FROM environments e LEFT JOIN resources g ON g.id = e.gate_id
WHERE e.tenant_id = @tenant_id AND e.workflow_id = @workflow_id;

-- name: Promote :exec
INSERT INTO environments (tenant_id, workflow_id, name, version, promoted_by, promoted_at)
VALUES (@tenant_id, @workflow_id, @name, @version, @promoted_by, now())
ON CONFLICT (workflow_id, name) DO UPDATE
SET version = excluded.version, promoted_by = excluded.promoted_by, promoted_at = now();

-- name: SetGate :exec
INSERT INTO environments (tenant_id, workflow_id, name, gate_id)
VALUES (@tenant_id, @workflow_id, @name, sqlc.narg(gate_id))
ON CONFLICT (workflow_id, name) DO UPDATE SET gate_id = excluded.gate_id;

-- name: GuardedBy :many
SELECT (e.name || ' of ' || w.name)::text FROM environments e JOIN resources w ON w.id = e.workflow_id
WHERE e.tenant_id = @tenant_id AND e.gate_id = @gate_id::uuid ORDER BY 1;

-- name: ClearEnvironment :exec
UPDATE environments
SET version = 0, promoted_by = '', promoted_at = NULL
WHERE tenant_id = @tenant_id AND workflow_id = @workflow_id AND name = @name;

-- name: HeldSpecsThatMention :many
-- Searches the versions of workflows that an environment points at, or that an unfinished run is on.
SELECT v.name, v.number, v.spec
FROM versions v
WHERE v.tenant_id = @tenant_id AND v.kind = 'AgenticWorkflow'
  AND (strpos(v.spec, @name::text) > 0 OR strpos(v.spec, @id::text) > 0)
  AND (v.id IN (SELECT r.version_id FROM runs r WHERE r.tenant_id = @tenant_id AND r.finished_at IS NULL)
    OR EXISTS (
        SELECT FROM environments e JOIN resources w ON w.id = e.workflow_id
        WHERE e.workflow_id = v.resource_id AND e.version = v.number AND NOT w.archived
    ))
ORDER BY v.name, v.number;
