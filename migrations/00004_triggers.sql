-- +goose Up

-- A run's place under a concurrency limit, from its creation to its end.
CREATE TABLE slots (
    run_id      uuid PRIMARY KEY,
    tenant_id   bigint NOT NULL,
    -- Null for the run of an inline subworkflow, whose limit is not its workflow's.
    workflow_id uuid,
    -- The hash of the workflow and the key. Runs count together if theirs is the same.
    lane        bytea NOT NULL,
    place       bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    capacity    integer NOT NULL,
    -- False while the run is queued.
    held        boolean NOT NULL DEFAULT false,
    -- The runs above a child that hold slots, which they can't give up before it has ended.
    under       uuid[] NOT NULL
);

CREATE INDEX slots_by_lane ON slots (lane, held, place);
CREATE INDEX slots_by_workflow ON slots (workflow_id, capacity);
CREATE INDEX slots_that_block ON slots (tenant_id, place) WHERE NOT held AND under <> '{}';

CREATE INDEX scheduled_runs_going ON runs (workflow_id) WHERE trigger = 'schedule' AND finished_at IS NULL;

-- The job of a tick fires only if its time and version are still the ones here.
CREATE TABLE schedules (
    workflow_id     uuid PRIMARY KEY REFERENCES resources,
    tenant_id       bigint NOT NULL,
    version_id      bigint NOT NULL,
    -- Null while the schedule is off, for whatever reason.
    next_at         timestamptz,
    -- The expression and the zone that next_at comes from.
    rule            text NOT NULL,
    -- Pause and Resume set the first. A version does so only if it changes the second.
    paused          boolean NOT NULL,
    declared_paused boolean NOT NULL,
    ticks           integer NOT NULL DEFAULT 0
);

-- The latest of each schedule, numbered from 1.
CREATE TABLE ticks (
    workflow_id  uuid NOT NULL,
    number       integer NOT NULL,
    tenant_id    bigint NOT NULL,
    scheduled_at timestamptz NOT NULL,
    outcome      text NOT NULL,
    -- The run that it started, or the one that it was skipped for.
    run_id       uuid,
    reason       text NOT NULL,
    PRIMARY KEY (workflow_id, number)
);

-- As with a schedule, the job of a poll counts only if its time and version are still the ones here.
CREATE TABLE polls (
    workflow_id uuid PRIMARY KEY REFERENCES resources,
    tenant_id   bigint NOT NULL,
    version_id  bigint NOT NULL,
    next_at     timestamptz,
    -- The hashes of the list that the known keys are from, and of the selection from it. Null until a poll has succeeded.
    source      bytea,
    selection   bytea,
    -- How many new items the first poll after an edit has only recorded.
    passed      integer NOT NULL DEFAULT 0,
    polled_at   timestamptz,
    -- The length of the last list that was read.
    items       integer NOT NULL DEFAULT 0,
    -- How many polls in a row have failed, and what was wrong in the last.
    failures    integer NOT NULL DEFAULT 0,
    error       text NOT NULL DEFAULT ''
);

CREATE INDEX failing_polls ON polls (tenant_id) WHERE error <> '';

CREATE TABLE poll_keys (
    workflow_id uuid NOT NULL,
    hash        bytea NOT NULL,
    passed      boolean NOT NULL,
    PRIMARY KEY (workflow_id, hash)
);

-- The latest of each webhook. Strangers' requests are bounded apart, so that they can't push the others out.
CREATE TABLE deliveries (
    workflow_id uuid NOT NULL,
    proven      boolean NOT NULL,
    id          uuid NOT NULL,
    tenant_id   bigint NOT NULL,
    received_at timestamptz NOT NULL DEFAULT now(),
    outcome     text NOT NULL,
    status      integer NOT NULL,
    run_id      uuid,
    -- The sender's name for the kind of event.
    event       text NOT NULL,
    reason      text NOT NULL,
    PRIMARY KEY (workflow_id, proven, id)
);
