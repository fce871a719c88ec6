-- name: RunsByID :many
SELECT r.id, r.version_id, r.trigger, r.workflow_id, r.started_by, r.lineage, r.state, r.started_at, r.finished_at,
       v.name, coalesce(w.title, '') AS title, v.number, 0::integer AS data_bytes, ''::text AS inputs, ''::text AS result,
       false AS result_oversized
FROM runs r JOIN versions v ON v.id = r.version_id LEFT JOIN resources w ON w.id = r.workflow_id
WHERE r.tenant_id = @tenant_id AND r.id = ANY(@ids::uuid[]);
