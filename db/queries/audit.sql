-- name: InsertAudit :exec
INSERT INTO audit (tenant_id, id, actor, address, action, subject, detail)
SELECT unnest(@tenant_ids::bigint[]), unnest(@ids::uuid[]), unnest(@actors::text[]), unnest(@addresses::text[]),
       unnest(@actions::text[]), unnest(@subjects::text[]), unnest(@details::text[]);

-- name: ListAudit :many
-- Each of the words must be somewhere in an entry, or in the present title of the resource that it is about.
SELECT a.id, a.at, a.actor, a.address, a.action, a.subject, a.detail FROM audit a
LEFT JOIN (SELECT r.name, string_agg(r.title, ' ') AS titles FROM resources r
           WHERE r.tenant_id = @tenant_id AND cardinality(@words::text[]) > 0 GROUP BY r.name) titled
       ON titled.name = a.subject AND split_part(a.action, '.', 1) = ANY(@titled_areas::text[])
WHERE a.tenant_id = @tenant_id AND a.id < @before AND a.id > @after AND a.at >= @since AND a.at < @until
  AND (@action::text = '' OR a.action = @action OR starts_with(a.action, @action || '.'))
  AND strpos(lower(a.actor), lower(@actor::text)) > 0
  AND NOT EXISTS (SELECT FROM unnest(@words::text[]) AS word
                  WHERE strpos(lower(concat_ws(' ', a.actor, a.address, a.action, a.subject, a.detail, titled.titles)),
                               lower(word)) = 0)
ORDER BY a.id DESC LIMIT @count::integer;
