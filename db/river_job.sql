-- River owns this table. These are the columns that our queries use, declared for sqlc alone.
CREATE TABLE river_job (
    id           bigint PRIMARY KEY,
    kind         text NOT NULL,
    args         jsonb NOT NULL,
    queue        text NOT NULL,
    priority     smallint NOT NULL,
    state        text NOT NULL,
    scheduled_at timestamptz NOT NULL,
    attempted_by text[],
    finalized_at timestamptz
);
