-- name: Beat :exec
WITH host AS (
    INSERT INTO hosts (id, beat_at, gone) VALUES (@host::text, now(), false)
    ON CONFLICT (id) DO UPDATE SET beat_at = now(), gone = false
)
INSERT INTO servers (id, beat_at) VALUES (@id, now()) ON CONFLICT (id) DO UPDATE SET beat_at = now();

-- name: DeleteSilentServers :many
DELETE FROM servers WHERE beat_at < now() - make_interval(secs => @lease::float8) RETURNING id;

-- name: DeleteServer :exec
DELETE FROM servers WHERE id = @id;
