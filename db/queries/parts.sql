-- name: InsertItems :exec
INSERT INTO items (run_id, visit, item, organization_id, tenant_id, value, key, earlier)
SELECT unnest(@run_ids::uuid[]), unnest(@visits::integer[]), unnest(@items::integer[]),
       unnest(@organization_ids::bigint[]), unnest(@tenant_ids::bigint[]), unnest(@item_values::text[]),
       unnest(@keys::text[]), unnest(@earlier::text[]);

-- name: GetItem :one
SELECT value, key, earlier
FROM items
WHERE tenant_id = @tenant_id AND run_id = @run_id AND visit = @visit AND item = @item;

-- name: ItemLabels :many
SELECT item, left(value, 200)::text AS label FROM items
WHERE tenant_id = @tenant_id AND run_id = @run_id AND visit = @visit AND item = ANY(@items::integer[]);

-- name: ItemValues :many
SELECT value, key FROM items WHERE tenant_id = @tenant_id AND run_id = @run_id AND visit = @visit ORDER BY item;

-- name: InsertParts :exec
INSERT INTO parts (run_id, visit, item, round, organization_id, tenant_id, status, output, error, finished_at)
SELECT unnest(@run_ids::uuid[]), unnest(@visits::integer[]), unnest(@items::integer[]), unnest(@rounds::integer[]),
       unnest(@organization_ids::bigint[]), unnest(@tenant_ids::bigint[]), unnest(@statuses::text[]),
       unnest(@outputs::text[]), unnest(@errors::text[]), @now::timestamptz;

-- name: GetPart :one
-- Leaves out an output that is larger than most.
SELECT status, octet_length(output)::integer AS bytes,
       (CASE WHEN octet_length(output) <= @most::integer THEN output ELSE '' END)::text AS output
FROM parts
WHERE tenant_id = @tenant_id AND run_id = @run_id AND visit = @visit AND item = @item AND round = @round;

-- name: GatherItems :one
SELECT ('[' || string_agg(output, ',' ORDER BY item) || ']')::text FROM parts
WHERE tenant_id = @tenant_id AND run_id = @run_id AND visit = @visit AND round = 0;

-- name: SealedInItems :many
-- Lists the sensitive values in the outputs of a foreach's items.
SELECT (regexp_matches(output, '\[sealed:[0-9a-f]+\]', 'g'))[1]::text FROM parts
WHERE tenant_id = @tenant_id AND run_id = @run_id AND visit = @visit AND round = 0;

-- name: ListParts :many
SELECT p.item, p.round, p.status, p.error, coalesce(left(i.value, 200), '')::text AS label,
       (CASE WHEN @with_outputs::boolean THEN p.output ELSE '' END)::text AS output,
       (SELECT count(*) FROM attempts a
        WHERE a.run_id = p.run_id AND a.visit = p.visit AND a.item = p.item AND (p.round = 0 OR a.round = p.round)
          AND a.stage = 'work')::integer AS attempts,
       EXISTS (SELECT FROM attempts a
        WHERE a.run_id = p.run_id AND a.visit = p.visit AND a.item = p.item AND a.round = p.round
          AND a.notes <> '') AS noted
FROM parts p LEFT JOIN items i ON i.run_id = p.run_id AND i.visit = p.visit AND i.item = p.item
WHERE p.tenant_id = @tenant_id AND p.run_id = @run_id AND p.visit = @visit
  AND (p.item, p.round) > (@after_item::integer, @after_round::integer)
  AND (NOT @only_failed::boolean OR p.status = 'failed')
ORDER BY p.item, p.round LIMIT @count::integer;
