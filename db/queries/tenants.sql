-- name: TenantByName :one
SELECT t.id, t.organization_id, t.name, o.name AS organization
FROM tenants t JOIN organizations o ON o.id = t.organization_id
WHERE o.name = @organization AND t.name = @name;

-- name: LockTenant :exec
-- Serializes the changes within a tenant, so that each sees what the previous one committed.
SELECT FROM tenants WHERE id = @id FOR NO KEY UPDATE;

-- name: InsertOrganization :one
INSERT INTO organizations (name) VALUES (@name) ON CONFLICT (name) DO NOTHING RETURNING id;

-- name: InsertTenant :one
INSERT INTO tenants (organization_id, name) VALUES (@organization_id, @name) ON CONFLICT DO NOTHING RETURNING id;

-- name: RequiresReview :one
SELECT requires_review FROM tenants WHERE id = @id;

-- name: SetRequiresReview :execrows
UPDATE tenants SET requires_review = @requires_review WHERE id = @id AND requires_review <> @requires_review;
