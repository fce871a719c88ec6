-- name: InsertToken :one
-- A token never expires later than the token that it is created with.
INSERT INTO tokens (id, tenant_id, user_id, parent_id, name, role, hash, expires_at)
VALUES (@id, @tenant_id, @user_id, @parent_id, @name, @role, @hash,
        least(@expires_at::timestamptz, (SELECT p.expires_at FROM tokens p WHERE p.id = @parent_id)))
ON CONFLICT DO NOTHING
RETURNING created_at, expires_at;

-- name: TokenByHash :one
SELECT k.id AS token_id, k.name AS token, k.role, (k.expires_at <= now())::boolean AS expired, k.user_id,
       coalesce(u.email, '')::text AS email, coalesce(m.role, k.role)::text AS owner_role, t.id, t.organization_id,
       t.name, o.name AS organization
FROM tokens k JOIN tenants t ON t.id = k.tenant_id JOIN organizations o ON o.id = t.organization_id
LEFT JOIN memberships m ON m.user_id = k.user_id AND m.tenant_id = k.tenant_id LEFT JOIN users u ON u.id = k.user_id
WHERE k.hash = @hash;

-- name: ListTokens :many
SELECT k.id, k.name, k.role, coalesce(m.role, k.role)::text AS owner_role, coalesce(u.email, '')::text AS owner,
       k.created_at, k.expires_at
FROM tokens k
LEFT JOIN memberships m ON m.user_id = k.user_id AND m.tenant_id = k.tenant_id
LEFT JOIN users u ON u.id = k.user_id
WHERE k.tenant_id = @tenant_id AND (@everyones::boolean OR k.user_id = @user_id::uuid)
ORDER BY k.id DESC;

-- name: DeleteToken :one
DELETE FROM tokens k
WHERE k.tenant_id = @tenant_id AND k.id = @id AND (@everyones::boolean OR k.user_id = @user_id::uuid)
RETURNING k.name, k.role, coalesce((SELECT u.email FROM users u WHERE u.id = k.user_id), '')::text AS owner;

-- name: DeleteTokensOf :exec
DELETE FROM tokens WHERE user_id = @user_id::uuid;
