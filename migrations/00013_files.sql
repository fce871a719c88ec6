-- +goose Up

-- A file's row is written last, once all of its chunks are there. Neither is ever updated.
CREATE TABLE files (
    id        text PRIMARY KEY,
    tenant_id bigint NOT NULL REFERENCES tenants,
    name      text NOT NULL,
    type      text NOT NULL,
    size      bigint NOT NULL,
    sha256    text NOT NULL
);

CREATE TABLE file_chunks (
    file_id text NOT NULL,
    number  integer NOT NULL,
    data    bytea NOT NULL,
    PRIMARY KEY (file_id, number)
);
-- Most large files are compressed already.
ALTER TABLE file_chunks ALTER COLUMN data SET STORAGE EXTERNAL;

-- What keeps a file: a run, a version (as that of an evaluation, for its cases) or a workflow's saved state.
CREATE TABLE file_uses (
    file_id    text NOT NULL REFERENCES files,
    run_id     uuid REFERENCES runs ON DELETE CASCADE,
    version_id bigint REFERENCES versions ON DELETE CASCADE,
    state_of   uuid,
    UNIQUE NULLS NOT DISTINCT (file_id, run_id, version_id, state_of)
);
CREATE INDEX file_uses_by_run ON file_uses (run_id) WHERE run_id IS NOT NULL;
CREATE INDEX file_uses_by_version ON file_uses (version_id) WHERE version_id IS NOT NULL;
CREATE INDEX file_uses_by_state ON file_uses (state_of) WHERE state_of IS NOT NULL;

-- When to look whether a file is still used, and to delete it if not: a day after it was begun, and whenever a use ends.
CREATE TABLE file_checks (
    id      uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    file_id text NOT NULL,
    due_at  timestamptz NOT NULL
);
CREATE INDEX file_checks_by_time ON file_checks (due_at);

-- +goose StatementBegin
CREATE FUNCTION check_file() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO file_checks (file_id, due_at) VALUES (OLD.file_id, now());
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER use_ends AFTER DELETE ON file_uses FOR EACH ROW EXECUTE FUNCTION check_file();
