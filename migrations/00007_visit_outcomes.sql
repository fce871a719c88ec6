-- +goose Up

ALTER TABLE visits
    -- A code for why the visit ended as it did. Most have none.
    ADD COLUMN cause text NOT NULL DEFAULT '',
    ADD COLUMN failed_items integer NOT NULL DEFAULT 0,
    -- For a foreach whose outputs are too large to be one value: the visit whose parts hold them, as JSON.
    ADD COLUMN stored_items text NOT NULL DEFAULT '';

-- An item's Idempotency-Key. It is empty in a run that makes its keys from its id.
ALTER TABLE items ADD COLUMN key text NOT NULL DEFAULT '';

UPDATE visits
SET cause = CASE reason WHEN 'kept from the earlier run' THEN 'kept' WHEN 'mocked' THEN 'mocked' ELSE 'if' END
WHERE reason IN ('kept from the earlier run', 'mocked') OR reason LIKE 'its condition was false: %';

-- A retry must not keep a foreach that stopped at the size limit, since it has items left to try.
UPDATE visits SET cause = 'untried', keep = false
WHERE status = 'failed' AND error LIKE 'together, the items'' outputs are larger than%';

UPDATE visits v SET failed_items = failed.count
FROM (SELECT run_id, visit, count(*) FROM parts WHERE status = 'failed' AND round = 0 GROUP BY 1, 2) failed
WHERE v.run_id = failed.run_id AND v.number = failed.visit;

-- A repeated approval has a branch from now on, so runs under way get what their states lack.
-- The states are edited as text, because jsonb refuses some of what they may hold.
-- No other type of step looks at these members, so it does no harm if one with such an output gets them too.
-- +goose StatementBegin
DO $$
DECLARE
    found record;
BEGIN
    FOR found IN
        SELECT DISTINCT ON (v.run_id, v.step_id) v.run_id, v.step_id,
               v.output NOT LIKE '%{"approved":false%' AND v.output NOT LIKE '%{"error":%' AS granted
        FROM runs r JOIN visits v ON v.run_id = r.id
        WHERE r.finished_at IS NULL AND r.state LIKE '%"marks":%' AND v.status = 'completed' AND v.branch = ''
          AND v.output ~ '^(\[\]|\[?\{"(approved|error)":)'
        ORDER BY v.run_id, v.step_id, v.number DESC
    LOOP
        UPDATE runs
        SET state = replace(state, format('"%s":{"status":"completed"}', found.step_id),
                            format('"%s":{"status":"completed","branch":"%s"}', found.step_id, found.granted::text))
        WHERE id = found.run_id;
    END LOOP;

    FOR found IN
        SELECT DISTINCT p.run_id, p.visit FROM runs r JOIN parts p ON p.run_id = r.id
        WHERE r.finished_at IS NULL AND p.round = 0 AND (p.status = 'failed' OR p.output LIKE '{"approved":false%')
    LOOP
        UPDATE runs
        SET state = replace(state, format('{"number":%s,"step":', found.visit), format('{"refused":true,"number":%s,"step":', found.visit))
        WHERE id = found.run_id;
    END LOOP;
END $$;
-- +goose StatementEnd
