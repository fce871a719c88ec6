-- name: TenantByName :one
SELECT t.id, t.organization_id, t.name, o.name AS organization
FROM tenants t JOIN organizations o ON o.id = t.organization_id
WHERE o.name = @organization AND t.name = @name;

-- name: LockTenant :exec
-- Saves take turns within a tenant, so each sees the catalog as the last one left it.
SELECT FROM tenants WHERE id = @id FOR NO KEY UPDATE;
