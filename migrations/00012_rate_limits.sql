-- +goose Up

-- The requests that a credential with a rateLimit has begun within its period.
CREATE TABLE rate_starts (
    id            uuid PRIMARY KEY,
    credential_id uuid NOT NULL REFERENCES resources ON DELETE CASCADE,
    begun_at      timestamptz NOT NULL
);
CREATE INDEX rate_starts_by_time ON rate_starts (credential_id, begun_at);

-- Work whose turn has come. It may pass the line, and a place is kept for it until kept_until.
CREATE TABLE rate_turns (
    credential_id uuid NOT NULL REFERENCES resources ON DELETE CASCADE,
    work          text NOT NULL,
    kept_until    timestamptz NOT NULL,
    PRIMARY KEY (credential_id, work)
);

-- The latest pause that a 429 has asked for.
CREATE TABLE rate_pauses (
    credential_id uuid PRIMARY KEY REFERENCES resources ON DELETE CASCADE,
    ends_at       timestamptz NOT NULL
);

-- The line of steps and polls that wait for a credential. A row outlives its credential, so that the work is still woken.
CREATE TABLE rate_waits (
    work            text PRIMARY KEY,
    tenant_id       bigint NOT NULL REFERENCES tenants,
    credential_id   uuid NOT NULL,
    credential_name text NOT NULL,
    since           timestamptz NOT NULL,
    -- The job that wakes the work, as JSON.
    job             text NOT NULL
);
CREATE INDEX rate_waits_in_order ON rate_waits (credential_id, since);
