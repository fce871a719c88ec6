-- name: StartListening :execrows
-- Changes nothing while somebody else is listening.
UPDATE resources SET listener = @listener, listens_until = now() + make_interval(secs => @seconds::float8)
WHERE tenant_id = @tenant_id AND id = @id AND (listener IN ('', @listener) OR listens_until <= now());

-- name: StopListening :exec
UPDATE resources SET listener = '', listens_until = NULL WHERE tenant_id = @tenant_id AND id = @id AND listener = @listener;

-- name: TakeDraftDelivery :execrows
-- Of several deliveries at once, only one finds the listener still there.
WITH heard AS (
    UPDATE resources r SET listener = '', listens_until = NULL
    WHERE r.tenant_id = @tenant_id AND r.id = @workflow_id AND r.listener = @owner::text AND r.listens_until > now()
    RETURNING r.id, r.tenant_id
)
INSERT INTO draft_deliveries (workflow_id, owner, tenant_id, content)
SELECT heard.id, @owner::text, heard.tenant_id, @content::text FROM heard
ON CONFLICT (workflow_id, owner) DO UPDATE SET received_at = now(), content = excluded.content, run_id = NULL;

-- name: GetDraftDelivery :one
SELECT received_at, content, run_id FROM draft_deliveries
WHERE tenant_id = @tenant_id AND workflow_id = @workflow_id AND owner = @owner;

-- name: SetDraftDeliveryRun :exec
UPDATE draft_deliveries SET run_id = @run_id
WHERE tenant_id = @tenant_id AND workflow_id = @workflow_id AND owner = @owner AND received_at = @received_at;

-- name: DeleteDraftDelivery :exec
DELETE FROM draft_deliveries WHERE tenant_id = @tenant_id AND workflow_id = @workflow_id AND owner = @owner;

-- name: DeleteOldDraftDeliveries :exec
DELETE FROM draft_deliveries WHERE received_at < now() - make_interval(secs => @seconds::float8);
