-- name: InsertAudit :exec
INSERT INTO audit (tenant_id, id, actor, address, action, subject, detail)
SELECT unnest(@tenant_ids::bigint[]), unnest(@ids::uuid[]), unnest(@actors::text[]), unnest(@addresses::text[]),
       unnest(@actions::text[]), unnest(@subjects::text[]), unnest(@details::text[]);

-- name: ListAudit :many
SELECT id, at, actor, address, action, subject, detail FROM audit
WHERE tenant_id = @tenant_id AND id < @before AND id > @after AND at >= @since AND at < @until
  AND (@action::text = '' OR action = @action OR starts_with(action, @action || '.'))
  AND strpos(lower(actor), lower(@actor::text)) > 0
  AND strpos(lower(concat_ws(' ', actor, address, subject, detail)), lower(@text::text)) > 0
ORDER BY id DESC LIMIT @count::integer;
