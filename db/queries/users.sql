-- name: AnyUser :one
SELECT EXISTS (SELECT FROM users);

-- name: InsertUser :exec
WITH created AS (
    INSERT INTO users (id, email, password_hash) VALUES (@id, @email, @password_hash) RETURNING id
)
INSERT INTO memberships (user_id, organization_id, tenant_id, role)
SELECT created.id, @organization_id, @tenant_id, @role FROM created;

-- name: UserByEmail :one
SELECT id, password_hash FROM users WHERE email = @email;

-- name: Member :one
SELECT u.email, m.role, t.id AS tenant_id, t.organization_id, t.name AS tenant, o.name AS organization
FROM users u
JOIN memberships m ON m.user_id = u.id
JOIN tenants t ON t.id = m.tenant_id
JOIN organizations o ON o.id = t.organization_id
WHERE u.id = @id
ORDER BY t.id LIMIT 1;

-- name: InsertSetupLink :exec
INSERT INTO setup_links (token_hash) VALUES (@token_hash);

-- name: SetupLinkIsOpen :one
SELECT EXISTS (SELECT FROM setup_links WHERE token_hash = @token_hash AND NOT EXISTS (SELECT FROM users));

-- name: DeleteSetupLinks :exec
DELETE FROM setup_links;
