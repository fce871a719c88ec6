-- name: AnyAdmin :one
-- Tenant 1 is the default tenant, which every install has.
SELECT EXISTS (SELECT FROM memberships WHERE tenant_id = 1 AND role = 'admin');

-- name: SaveUser :one
-- A new password raises the epoch, which ends the user's sessions.
INSERT INTO users (id, email, password_hash, vouched, identity)
VALUES (@id, @email, @password_hash, @vouched, @identity)
ON CONFLICT (id) DO UPDATE
SET email = excluded.email, password_hash = excluded.password_hash, vouched = excluded.vouched,
    identity = excluded.identity, epoch = users.epoch + (users.password_hash <> excluded.password_hash)::integer
RETURNING epoch;

-- name: UserByEmail :one
SELECT * FROM users WHERE email = @email;

-- name: LockUserByEmail :one
SELECT * FROM users WHERE email = @email FOR NO KEY UPDATE;

-- name: LockUserByIdentity :one
SELECT * FROM users WHERE identity = @identity FOR NO KEY UPDATE;

-- name: DeleteUserIfAlone :exec
DELETE FROM users u WHERE u.id = @id AND NOT EXISTS (SELECT FROM memberships m WHERE m.user_id = u.id);

-- name: MembershipsOf :many
SELECT u.email, u.epoch, (u.password_hash <> '')::boolean AS has_password, m.role, m.from_groups, t.id,
       t.organization_id, t.name, o.name AS organization
FROM users u
JOIN memberships m ON m.user_id = u.id
JOIN tenants t ON t.id = m.tenant_id
JOIN organizations o ON o.id = t.organization_id
WHERE u.id = @id
ORDER BY t.id;

-- name: ListMembers :many
SELECT u.id, u.email, m.role, m.from_groups
FROM memberships m
JOIN users u ON u.id = m.user_id
WHERE m.tenant_id = @tenant_id
ORDER BY u.email;

-- name: AllMembers :many
SELECT u.email, m.role, t.name, o.name AS organization
FROM memberships m
JOIN users u ON u.id = m.user_id
JOIN tenants t ON t.id = m.tenant_id
JOIN organizations o ON o.id = t.organization_id
ORDER BY u.email, t.id;

-- name: SaveMembership :exec
INSERT INTO memberships (user_id, organization_id, tenant_id, role, from_groups)
VALUES (@user_id, @organization_id, @tenant_id, @role, @from_groups)
ON CONFLICT (user_id, tenant_id) DO UPDATE SET role = excluded.role;

-- name: DeleteMembership :exec
DELETE FROM memberships WHERE tenant_id = @tenant_id AND user_id = @user_id;

-- name: InsertSetupLink :exec
INSERT INTO setup_links (token_hash) VALUES (@token_hash);

-- name: SetupLinkIsOpen :one
SELECT EXISTS (SELECT FROM setup_links
               WHERE token_hash = @token_hash
                 AND NOT EXISTS (SELECT FROM memberships WHERE tenant_id = 1 AND role = 'admin'));

-- name: DeleteSetupLinks :exec
DELETE FROM setup_links;

-- name: CountGuess :one
-- Counts a sign-in against one limit, and begins a new window if the last has ended. It also deletes a few old rows.
WITH old AS (
    DELETE FROM guesses WHERE (email, address) IN (
        SELECT g.email, g.address FROM guesses g
        WHERE g.until < now() - interval '1 hour' AND (g.email, g.address) <> (@email::text, @address::text)
        LIMIT 10 FOR UPDATE SKIP LOCKED)
)
INSERT INTO guesses AS g (email, address, count, until)
VALUES (@email, @address, 1, now() + make_interval(secs => @seconds::float8))
ON CONFLICT (email, address) DO UPDATE
SET count = CASE WHEN g.until < now() THEN 1 ELSE g.count + 1 END,
    until = CASE WHEN g.until < now() THEN excluded.until ELSE g.until END
RETURNING count, extract(epoch FROM until - now())::float8 AS seconds_left;

-- name: ForgiveGuess :exec
-- After a right password, resets the count of that e-mail address from that network, and takes one off the others.
UPDATE guesses SET count = CASE WHEN email <> '' AND address <> '' THEN 0 ELSE greatest(count - 1, 0) END
WHERE email = @email AND address = @address;

-- name: ForgetGuesses :exec
DELETE FROM guesses WHERE email = @email;
