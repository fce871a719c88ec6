-- River owns this table. These are the columns that our queries use, declared for sqlc alone.
CREATE TYPE river_job_state AS ENUM ('available', 'completed', 'discarded', 'retryable', 'running', 'scheduled');

CREATE TABLE river_job (
    id           bigint PRIMARY KEY,
    kind         text NOT NULL,
    args         jsonb NOT NULL,
    queue        text NOT NULL,
    priority     smallint NOT NULL,
    state        river_job_state NOT NULL,
    max_attempts smallint NOT NULL,
    scheduled_at timestamptz NOT NULL,
    attempted_by text[],
    finalized_at timestamptz
);
