-- name: GetResource :one
-- A reference is an id, a name or an alias, in that order.
SELECT sqlc.embed(r), v.id AS version_id, v.hash
FROM resources r JOIN versions v ON v.resource_id = r.id AND v.number = r.version
WHERE r.id = coalesce(
    (SELECT i.id FROM resources i WHERE i.tenant_id = @tenant_id AND i.kind = @kind AND i.id = sqlc.narg(id)),
    (SELECT n.id FROM resources n WHERE n.tenant_id = @tenant_id AND n.kind = @kind AND n.name = @name),
    (SELECT a.id FROM resources a WHERE a.tenant_id = @tenant_id AND a.kind = @kind AND a.alias = @name));

-- name: ListResources :many
SELECT sqlc.embed(r), v.id AS version_id, v.hash
FROM resources r JOIN versions v ON v.resource_id = r.id AND v.number = r.version
WHERE r.tenant_id = @tenant_id AND r.kind = @kind AND r.archived = @archived AND r.id < @before
  AND strpos(lower(concat_ws(' ', r.name, r.title, r.description, array_to_string(r.tags, ' '))), lower(@search::text)) > 0
ORDER BY r.id DESC LIMIT @count::integer;

-- name: ResourceNames :many
SELECT kind, name, id, alias, title FROM resources WHERE tenant_id = @tenant_id ORDER BY kind, name;

-- name: VersionsAt :many
-- Of one resource, or of all of a kind: the version that each had at a time, or else its first. The latest saved comes first.
SELECT v.id
FROM resources r JOIN LATERAL (
    SELECT w.id FROM versions w WHERE w.resource_id = r.id AND (w.created_at <= @at OR w.number = 1) ORDER BY w.number DESC LIMIT 1
) v ON true
WHERE r.tenant_id = @tenant_id AND r.kind = @kind AND (@name::text = '' OR r.name = @name)
ORDER BY v.id DESC;

-- name: SaveResource :exec
INSERT INTO resources (id, organization_id, tenant_id, kind, name, alias, title, description, tags, version, enabled, secret)
VALUES (@id, @organization_id, @tenant_id, @kind, @name, nullif(@alias::text, ''), @title, @description, @tags, @version, @enabled, @secret)
ON CONFLICT (id) DO UPDATE
SET alias = excluded.alias, title = excluded.title, description = excluded.description, tags = excluded.tags, version = excluded.version, archived = false,
    secret = CASE WHEN @set_secret::boolean THEN excluded.secret ELSE resources.secret END,
    updated_at = CASE WHEN excluded.version = resources.version THEN resources.updated_at ELSE now() END;

-- name: SetState :exec
UPDATE resources SET enabled = @enabled, archived = @archived WHERE tenant_id = @tenant_id AND id = @id;

-- name: DeleteResource :exec
DELETE FROM resources WHERE tenant_id = @tenant_id AND id = @id;

-- name: SpecsThatMention :many
SELECT r.kind, r.name, r.title, v.spec
FROM resources r JOIN versions v ON v.resource_id = r.id AND v.number = r.version
WHERE r.tenant_id = @tenant_id AND NOT r.archived AND (strpos(v.spec, @name::text) > 0 OR strpos(v.spec, @id::text) > 0 OR strpos(v.spec, @alias::text) > 0)
ORDER BY r.kind, r.name;

-- name: SetSecret :exec
UPDATE resources SET secret = @secret WHERE tenant_id = @tenant_id AND id = @id;

-- name: InsertVersion :one
INSERT INTO versions (organization_id, tenant_id, resource_id, kind, name, number, hash, spec, created_by)
VALUES (@organization_id, @tenant_id, @resource_id, @kind, @name, @number, @hash, @spec, @created_by)
RETURNING id;

-- name: GetVersion :one
SELECT number, spec, kind, name FROM versions WHERE tenant_id = @tenant_id AND id = @id;

-- name: FindVersion :one
SELECT id, number, hash, created_by, created_at FROM versions WHERE tenant_id = @tenant_id AND resource_id = @resource_id::uuid AND number = @number;

-- name: ListVersions :many
SELECT number, hash, created_by, created_at FROM versions
WHERE tenant_id = @tenant_id AND resource_id = @resource_id::uuid AND number < @before
ORDER BY number DESC LIMIT @count::integer;
