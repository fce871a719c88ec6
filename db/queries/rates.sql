-- name: LockRate :exec
-- Advisory locks with two keys are apart from those with one.
SELECT pg_advisory_xact_lock(1, hashtext(sqlc.arg(credential_id)::uuid::text));

-- name: ReadRate :one
-- A request that is being sent is stamped ahead of the clock, so frees_in takes no time to be later than now.
SELECT starts.used::int AS used,
       (sqlc.arg(period)::float8 - greatest(date_part('epoch', statement_timestamp() - starts.oldest), 0))::float8 AS frees_in,
       coalesce((SELECT date_part('epoch', p.ends_at - statement_timestamp()) FROM rate_pauses p
                 WHERE p.credential_id = @credential_id), 0)::float8 AS paused_for,
       (SELECT count(*) FROM rate_turns t
        WHERE t.credential_id = @credential_id AND t.kept_until > statement_timestamp())::int AS kept,
       EXISTS (SELECT FROM rate_turns t WHERE t.credential_id = @credential_id AND t.work = @work) AS has_turn,
       EXISTS (SELECT FROM rate_waits w WHERE w.credential_id = @credential_id) AS has_line
FROM (SELECT count(*) AS used, min(s.begun_at) AS oldest FROM rate_starts s
      WHERE s.credential_id = @credential_id
        AND s.begun_at > statement_timestamp() - make_interval(secs => sqlc.arg(period)::float8)) starts;

-- name: InsertRateStart :exec
WITH expired AS (
    DELETE FROM rate_starts s
    WHERE s.credential_id = @credential_id
      AND s.begun_at <= statement_timestamp() - make_interval(secs => sqlc.arg(period)::float8)
)
INSERT INTO rate_starts (id, credential_id, begun_at)
VALUES (@id, @credential_id, statement_timestamp() + make_interval(secs => sqlc.arg(ahead)::float8))
ON CONFLICT (id) DO NOTHING;

-- name: StampRateStart :exec
INSERT INTO rate_starts (id, credential_id, begun_at) VALUES (@id, @credential_id, statement_timestamp())
ON CONFLICT (id) DO UPDATE SET begun_at = excluded.begun_at;

-- name: GiveRateTurns :exec
INSERT INTO rate_turns (credential_id, work, kept_until)
SELECT @credential_id, unnest(@works::text[]), statement_timestamp() + make_interval(secs => sqlc.arg(keep)::float8)
ON CONFLICT (credential_id, work) DO UPDATE SET kept_until = excluded.kept_until;

-- name: EndRateTurn :exec
-- It also deletes the turns that nobody has come for.
DELETE FROM rate_turns WHERE credential_id = @credential_id AND (work = @work OR kept_until < now() - interval '1 hour');

-- name: PauseRate :exec
INSERT INTO rate_pauses (credential_id, ends_at)
VALUES (@credential_id, now() + make_interval(secs => sqlc.arg(seconds)::float8))
ON CONFLICT (credential_id) DO UPDATE SET ends_at = greatest(rate_pauses.ends_at, excluded.ends_at);

-- name: ListRatePauses :many
SELECT credential_id, date_part('epoch', ends_at - now())::float8 AS seconds FROM rate_pauses WHERE ends_at > now();

-- name: InsertRateWaits :exec
INSERT INTO rate_waits (work, tenant_id, credential_id, credential_name, since, job)
SELECT unnest(@works::text[]), unnest(@tenant_ids::bigint[]), unnest(@credential_ids::uuid[]),
       unnest(@credential_names::text[]), unnest(@since::timestamptz[]), unnest(@jobs::text[])
ON CONFLICT (work) DO UPDATE
SET credential_id = excluded.credential_id, credential_name = excluded.credential_name, job = excluded.job;

-- name: DeleteRateWaits :exec
DELETE FROM rate_waits WHERE work = ANY(@works::text[]);

-- name: NextRateLine :one
-- It finds one line at a time in the index, so that long lines are not read.
SELECT tenant_id, credential_id, credential_name FROM rate_waits WHERE credential_id > @after ORDER BY credential_id LIMIT 1;

-- name: TakeRateWaits :many
WITH first AS (
    SELECT w.work FROM rate_waits w WHERE w.credential_id = @credential_id
    ORDER BY w.since LIMIT sqlc.arg(count)::int FOR UPDATE SKIP LOCKED
)
DELETE FROM rate_waits USING first WHERE rate_waits.work = first.work RETURNING rate_waits.work, rate_waits.job;
