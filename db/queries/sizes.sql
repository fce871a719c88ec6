-- These queries measure a value, so that memory can be taken for it before it is read.

-- name: RunDataBytes :one
SELECT (octet_length(inputs) + octet_length(payload))::integer FROM runs WHERE tenant_id = @tenant_id AND id = @id;

-- name: StateReadBytes :one
SELECT octet_length(data)::integer FROM states_read WHERE tenant_id = @tenant_id AND run_id = @run_id;
