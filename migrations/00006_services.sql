-- +goose Up

-- What has come to a wait step's address. The run is the first of those that retry one another.
CREATE TABLE callbacks (
    run_id      uuid NOT NULL REFERENCES runs ON DELETE CASCADE,
    step_id     text NOT NULL,
    -- Encrypted, since the step may call part of it sensitive.
    body        bytea NOT NULL,
    received_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (run_id, step_id)
);

-- What a workflow remembers between runs, as a JSON object. A reset counts as a write.
CREATE TABLE states (
    workflow_id uuid PRIMARY KEY,
    tenant_id   bigint NOT NULL,
    data        text NOT NULL DEFAULT '{}',
    revision    integer NOT NULL DEFAULT 0,
    written_by  uuid,
    written_at  timestamptz NOT NULL DEFAULT now()
);

-- That state as it was when a run left the queue.
CREATE TABLE states_read (
    run_id    uuid PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    tenant_id bigint NOT NULL,
    data      text NOT NULL,
    revision  integer NOT NULL
);
