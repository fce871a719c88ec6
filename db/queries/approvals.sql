-- name: InsertApprovals :exec
INSERT INTO approvals (id, organization_id, tenant_id, root_id, run_ids, run_id, visit, try, item, round, key, step_id,
                       message, terms, audience, expires_at, opened_at)
SELECT unnest(@ids::uuid[]), unnest(@organization_ids::bigint[]), unnest(@tenant_ids::bigint[]),
       unnest(@root_ids::uuid[]), unnest(@lineages::text[])::uuid[], unnest(@run_ids::uuid[]),
       unnest(@visits::integer[]), unnest(@tries::integer[]), unnest(@items::integer[]), unnest(@rounds::integer[]),
       unnest(@keys::text[]), unnest(@step_ids::text[]), unnest(@messages::text[]), unnest(@terms::text[]),
       unnest(@audiences::text[]), unnest(@expires_at::timestamptz[]), @now::timestamptz;

-- name: CloseApprovals :exec
UPDATE approvals SET closed_at = @now::timestamptz, answer = c.answer
FROM (SELECT unnest(@run_ids::uuid[]) AS run_id, unnest(@visits::integer[]) AS visit, unnest(@tries::integer[]) AS try,
             unnest(@keys::text[]) AS key, unnest(@answers::text[]) AS answer) c
WHERE approvals.run_id = c.run_id AND approvals.visit = c.visit AND approvals.try = c.try AND approvals.key = c.key;

-- name: ApprovalsByID :many
SELECT a.id, a.run_id, a.visit, a.try, a.key, a.step_id, a.message, a.terms, a.audience, a.opened_at, a.expires_at,
       a.closed_at, a.answer, r.trigger, v.name, coalesce(w.title, '') AS title
FROM approvals a
JOIN runs r ON r.id = a.run_id
JOIN versions v ON v.id = r.version_id
LEFT JOIN resources w ON w.id = r.workflow_id
WHERE a.tenant_id = @tenant_id AND a.id = ANY(@ids::uuid[])
ORDER BY array_position(@ids::uuid[], a.id);

-- name: ListAnswers :many
SELECT key, answer FROM approvals
WHERE tenant_id = @tenant_id AND run_id = @run_id AND visit = @visit AND item = @item AND round = @round
  AND answer <> '';

-- name: ListOpenApprovals :many
-- Given a person, it leaves out the approvals of other people's tests.
SELECT id FROM approvals
WHERE tenant_id = @tenant_id AND closed_at IS NULL AND id < @before
  AND (@person::text = '' OR coalesce(audience::json ->> 'author', @person) = @person)
ORDER BY id DESC LIMIT @count::integer;

-- name: ListRunApprovals :many
-- Lists the open approvals of a run and of the runs below it.
SELECT a.id FROM approvals a
WHERE a.tenant_id = @tenant_id AND a.closed_at IS NULL AND a.id < @before
  AND a.root_id = (SELECT own.root_id FROM runs own WHERE own.id = @run_id) AND @run_id::uuid = ANY(a.run_ids)
  AND (@person::text = '' OR coalesce(a.audience::json ->> 'author', @person) = @person)
ORDER BY a.id DESC LIMIT @count::integer;

-- name: CountOpenApprovals :many
SELECT audience, count(*)::integer AS approvals
FROM approvals
WHERE tenant_id = @tenant_id AND closed_at IS NULL
GROUP BY audience;

-- name: ListApprovalsByExpiry :many
SELECT id FROM approvals
WHERE tenant_id = @tenant_id AND closed_at IS NULL AND audience = ANY(@audiences::text[])
  AND (expires_at, id) > (@after_expiry::timestamptz, @after_id::uuid)
ORDER BY expires_at, id LIMIT @count::integer;
