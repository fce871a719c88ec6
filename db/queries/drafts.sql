-- name: GetDraft :one
SELECT d.id, d.resource_id, d.current, d.last_key, test.id AS test_run, s.state, s.typed_in,
       EXISTS (SELECT FROM draft_states WHERE draft_id = d.id AND number < d.current) AS can_undo,
       EXISTS (SELECT FROM draft_states WHERE draft_id = d.id AND number > d.current) AS can_redo
FROM drafts d
JOIN draft_states s ON s.draft_id = d.id AND s.number = d.current
LEFT JOIN runs test ON test.id = d.test_run
WHERE d.tenant_id = @tenant_id AND d.owner = @owner AND d.kind = @kind AND d.name = @name;

-- name: LockDraft :one
-- Creates the draft's row if there is none. The draft then has no state yet.
INSERT INTO drafts (organization_id, tenant_id, owner, kind, name, resource_id)
VALUES (@organization_id, @tenant_id, @owner, @kind, @name, @resource_id)
ON CONFLICT (tenant_id, owner, kind, name) DO UPDATE SET owner = excluded.owner
RETURNING id, resource_id;

-- name: PutDraftState :exec
-- Also deletes the states that could have been redone, and those that are too old to be undone.
WITH gone AS (DELETE FROM draft_states WHERE draft_id = @draft_id AND (number > @number OR number < @oldest::integer))
INSERT INTO draft_states (draft_id, number, typed_in, state) VALUES (@draft_id, @number, @typed_in, @state)
ON CONFLICT (draft_id, number) DO UPDATE SET typed_in = excluded.typed_in, state = excluded.state;

-- name: ReplaceDraftState :exec
UPDATE draft_states SET state = @state WHERE draft_id = @draft_id AND number = @number;

-- name: MoveDraft :exec
UPDATE drafts SET current = @current, last_key = @last_key WHERE id = @id;

-- name: SetDraftTest :exec
UPDATE drafts
SET test_run = @test_run
WHERE tenant_id = @tenant_id AND owner = @owner AND kind = @kind AND name = @name;

-- name: DeleteDraft :exec
DELETE FROM drafts WHERE tenant_id = @tenant_id AND owner = @owner AND kind = @kind AND name = @name;

-- name: DeleteDraftsOf :exec
DELETE FROM drafts WHERE tenant_id = @tenant_id AND resource_id = @resource_id;

-- name: EditedDrafts :many
SELECT name FROM drafts WHERE tenant_id = @tenant_id AND owner = @owner AND kind = @kind AND current > 0;

-- name: LockDraftPage :one
INSERT INTO draft_pages (organization_id, tenant_id, owner, page) VALUES (@organization_id, @tenant_id, @owner, @page)
ON CONFLICT (tenant_id, owner, page) DO UPDATE SET used_at = now()
RETURNING progress;

-- name: SetDraftPage :exec
UPDATE draft_pages SET progress = @progress WHERE tenant_id = @tenant_id AND owner = @owner AND page = @page;

-- name: DeleteOldDraftPages :exec
DELETE FROM draft_pages WHERE tenant_id = @tenant_id AND used_at < now() - interval '30 days';
