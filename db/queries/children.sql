-- name: HasOpenChildren :one
SELECT EXISTS (
    SELECT FROM runs WHERE tenant_id = @tenant_id AND root_id = @root_id AND root_id <> id AND finished_at IS NULL
);
