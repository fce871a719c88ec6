-- name: LockSlots :exec
-- One lock covers all of a tenant's slots, because runs of different workflows can wait for each other.
-- Negative advisory keys are reserved for this.
SELECT pg_advisory_xact_lock(-id) FROM (SELECT unnest(@tenant_ids::bigint[]) AS id) tenants;

-- name: TryLockSlots :many
-- Returns the tenants whose lock another transaction holds.
SELECT id::bigint FROM (SELECT unnest(@tenant_ids::bigint[]) AS id) tenants WHERE NOT pg_try_advisory_xact_lock(-id);

-- name: InsertSlots :exec
INSERT INTO slots (run_id, tenant_id, workflow_id, lane, capacity, under)
SELECT s.run_id, s.tenant_id, nullif(s.workflow_id, '00000000-0000-0000-0000-000000000000'), s.lane, s.capacity,
       ARRAY(SELECT above.run_id FROM slots above WHERE above.run_id = ANY(s.ancestors))
FROM (SELECT unnest(@run_ids::uuid[]) AS run_id, unnest(@tenant_ids::bigint[]) AS tenant_id,
             unnest(@workflow_ids::uuid[]) AS workflow_id, unnest(@lanes::bytea[]) AS lane,
             unnest(@capacities::integer[]) AS capacity, unnest(@ancestors::text[])::uuid[] AS ancestors) s;

-- name: DeleteSlots :many
DELETE FROM slots WHERE run_id = ANY(@run_ids::uuid[]) RETURNING lane;

-- name: GrantSlots :many
-- The capacity of the first run that waits in a lane decides how many runs may hold a slot there.
UPDATE slots SET held = true
WHERE run_id = ANY(ARRAY(
    SELECT granted.run_id
    FROM (SELECT DISTINCT unnest(@lanes::bytea[]) AS lane) l
    JOIN LATERAL (SELECT f.capacity FROM slots f WHERE f.lane = l.lane AND NOT f.held
                  ORDER BY f.place LIMIT 1) first ON true
    JOIN LATERAL (SELECT count(*) AS runs FROM slots h WHERE h.lane = l.lane AND h.held) going ON true
    JOIN LATERAL (SELECT w.run_id FROM slots w WHERE w.lane = l.lane AND NOT w.held
                  ORDER BY w.place LIMIT greatest(first.capacity - going.runs, 0)) granted ON true))
RETURNING run_id, place;

-- name: BlockingWaits :many
-- Pairs each queued child run with each slot that one of its ancestors holds.
SELECT w.run_id, w.lane, w.capacity, h.run_id AS holder, h.lane AS holder_lane
FROM slots w JOIN slots h ON h.run_id = ANY(w.under)
WHERE w.tenant_id = ANY(@tenant_ids::bigint[]) AND NOT w.held AND w.under <> '{}'
ORDER BY w.place;

-- name: HasOtherCapacity :one
SELECT EXISTS (SELECT FROM slots
               WHERE tenant_id = @tenant_id AND workflow_id = @workflow_id::uuid AND capacity <> @capacity);

-- name: SetCapacity :many
UPDATE slots
SET capacity = @capacity
WHERE tenant_id = @tenant_id AND workflow_id = @workflow_id::uuid AND capacity <> @capacity
RETURNING lane;

-- name: PlaceInLine :one
SELECT s.capacity, s.held,
       (SELECT count(*)
        FROM (SELECT FROM slots a
              WHERE a.lane = s.lane AND NOT a.held AND a.place < s.place
              LIMIT @most::integer) line)::integer AS ahead,
       ARRAY(SELECT h.run_id FROM slots h WHERE h.lane = s.lane AND h.held ORDER BY h.place LIMIT 3)::uuid[] AS holders
FROM slots s WHERE s.tenant_id = @tenant_id AND s.run_id = @run_id;
