-- name: SaveSecret :exec
INSERT INTO secrets (organization_id, tenant_id, name, sealed, updated_by)
VALUES (@organization_id, @tenant_id, @name, @sealed, @updated_by)
ON CONFLICT (tenant_id, name) DO UPDATE
SET sealed = excluded.sealed, updated_by = excluded.updated_by, updated_at = now();

-- name: DeleteSecret :execrows
DELETE FROM secrets WHERE tenant_id = @tenant_id AND name = @name;

-- name: ListSecrets :many
SELECT name, updated_by, updated_at FROM secrets WHERE tenant_id = @tenant_id ORDER BY name;

-- name: SealedSecrets :many
SELECT name, sealed FROM secrets WHERE tenant_id = @tenant_id AND name = ANY(@names::text[]);
