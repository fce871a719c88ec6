-- name: SaveInvitation :one
-- A new invitation for an address replaces the previous one.
INSERT INTO invitations (id, tenant_id, email, role, token_hash, user_id, token_id, expires_at)
VALUES (@id, @tenant_id, @email, @role, @token_hash, @user_id, @token_id, now() + make_interval(days => @days::integer))
ON CONFLICT (email, tenant_id) DO UPDATE
SET id = excluded.id, role = excluded.role, token_hash = excluded.token_hash, user_id = excluded.user_id,
    token_id = excluded.token_id, expires_at = excluded.expires_at
RETURNING expires_at;

-- name: FindInvitations :many
-- Finds the open invitation with a token, or all those for an e-mail address.
SELECT i.id AS invitation_id, i.email, i.role, t.id, t.organization_id, t.name, o.name AS organization,
       EXISTS (SELECT FROM users u WHERE u.email = i.email) AS has_account
FROM invitations i JOIN tenants t ON t.id = i.tenant_id JOIN organizations o ON o.id = t.organization_id
WHERE (i.token_hash = @token_hash OR i.email = @email) AND i.expires_at > now()
ORDER BY t.id;

-- name: ListInvitations :many
SELECT id, email, role, expires_at
FROM invitations
WHERE tenant_id = @tenant_id AND expires_at > now()
ORDER BY id DESC;

-- name: DeleteInvitation :one
DELETE FROM invitations WHERE tenant_id = @tenant_id AND id = @id RETURNING email;

-- name: DeleteInvitationsOf :exec
-- Deletes the invitations that a person made, and the one that was made for them.
DELETE FROM invitations WHERE tenant_id = @tenant_id AND (user_id = @user_id::uuid OR email = @email);
