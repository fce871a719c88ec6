-- name: ListStoredFiles :many
SELECT id FROM files WHERE tenant_id = @tenant_id AND id = ANY(@ids::text[]);
