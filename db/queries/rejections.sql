-- name: RejectedVersions :many
-- Lists the rejected versions that a person saved, by hand or with a token, and that no later save has followed.
SELECT r.kind, r.name, r.title, v.number, v.reviewed_by, v.review_note
FROM versions v JOIN resources r ON r.id = v.resource_id
WHERE v.tenant_id = @tenant_id AND v.review = 'rejected' AND NOT r.archived
  AND split_part(v.created_by, ' (', 1) = @person::text
  AND NOT EXISTS (SELECT FROM versions later WHERE later.resource_id = v.resource_id AND later.number > v.number)
ORDER BY v.id DESC LIMIT @count::integer;
