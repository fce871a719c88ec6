-- name: KeyFingerprint :one
SELECT key_fingerprint FROM installation;

-- name: ClaimKeyFingerprint :one
-- Stores the fingerprint of the first server to start, and returns that one to every server.
INSERT INTO installation (key_fingerprint) VALUES (@key_fingerprint)
ON CONFLICT (one_row) DO UPDATE SET key_fingerprint = installation.key_fingerprint
RETURNING key_fingerprint;

-- name: Now :one
SELECT now()::timestamptz;

-- name: Clock :one
-- Unlike Now, this moves on while a transaction waits for a lock.
SELECT clock_timestamp()::timestamptz;

-- name: Notify :exec
SELECT pg_notify(unnest(@channels::text[]), unnest(@payloads::text[]));

-- name: CurrentSchema :one
SELECT current_schema()::text;

-- name: AllowSlowUpload :exec
-- Raises the idle timeout, because a transaction counts as idle while a statement is still arriving.
SELECT set_config('idle_in_transaction_session_timeout', '2min', true);
