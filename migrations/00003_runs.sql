-- +goose Up

-- Each step rewrites its run's row. The spare room lets that happen within the
-- page, without touching an index.
CREATE TABLE runs (
    id              uuid PRIMARY KEY,
    organization_id bigint NOT NULL,
    tenant_id       bigint NOT NULL,
    -- The run whose row is the lock for this one.
    root_id         uuid NOT NULL,
    -- For a retry, the first of the runs that it goes back to.
    origin_id       uuid REFERENCES runs,
    workflow_id     uuid NOT NULL,
    version_id      bigint NOT NULL REFERENCES versions,
    trigger         text NOT NULL,
    started_by      text NOT NULL,
    -- The hash of whatever makes a repeated request the same request.
    start_key       bytea,
    -- How the run relates to others: its parents, the runs that it retries, the failure that it handles.
    lineage         text NOT NULL,
    -- False for the run of an inline subworkflow, which is reached from its parent alone.
    listed          boolean NOT NULL,
    inputs          text NOT NULL,
    payload         text NOT NULL,
    status          text NOT NULL,
    state           text NOT NULL,
    -- Counts the changes of state.
    revision        integer NOT NULL DEFAULT 0,
    -- Once the run has ended, it has a result of its own or points at a visit's output.
    result          text,
    result_visit    integer,
    started_at      timestamptz NOT NULL,
    finished_at     timestamptz
) WITH (fillfactor = 70);

CREATE INDEX runs_by_tenant ON runs (tenant_id, id) WHERE listed;
CREATE INDEX runs_by_status ON runs (tenant_id, status, id) WHERE listed;
CREATE INDEX runs_by_workflow ON runs (workflow_id, id) WHERE listed;
CREATE INDEX runs_by_trigger ON runs (tenant_id, trigger, id) WHERE listed;
CREATE INDEX runs_by_root ON runs (root_id) WHERE root_id <> id;
CREATE INDEX runs_that_read_others ON runs (id) WHERE trigger IN ('chat', 'test') AND finished_at IS NULL;
CREATE INDEX runs_by_origin ON runs (origin_id) WHERE origin_id IS NOT NULL;
CREATE UNIQUE INDEX runs_by_start_key ON runs (workflow_id, start_key) WHERE start_key IS NOT NULL;

-- Visits, parts and attempts are written once, when they end; until then they are in
-- their run's state. So the primary keys refuse a result that comes twice.
-- They are only written under their run's lock, which spares each step a
-- foreign key's check.
CREATE TABLE visits (
    run_id          uuid NOT NULL,
    number          integer NOT NULL,
    organization_id bigint NOT NULL,
    tenant_id       bigint NOT NULL,
    step_id         text NOT NULL,
    -- How often the step was begun before. A retry of the run matches visits by it.
    lap             integer NOT NULL,
    status          text NOT NULL,
    attempts        integer NOT NULL,
    items           integer NOT NULL,
    -- Whether a retry of the run takes this outcome as it is. It never takes any of what was cleanup.
    keep            boolean NOT NULL,
    cleanup         boolean NOT NULL,
    output          text NOT NULL,
    error           text NOT NULL,
    -- Which way a step that branches went.
    branch          text NOT NULL,
    -- Why the step did not run, or not to its end.
    reason          text NOT NULL,
    -- What its model calls cost, those of child runs included, as JSON; empty if it made none.
    usage           text NOT NULL,
    started_at      timestamptz NOT NULL,
    finished_at     timestamptz NOT NULL,
    PRIMARY KEY (run_id, number)
);

CREATE INDEX visits_by_step ON visits (run_id, step_id, lap, number);

-- The list of a foreach, numbered from 1.
CREATE TABLE items (
    run_id          uuid NOT NULL,
    visit           integer NOT NULL,
    item            integer NOT NULL,
    organization_id bigint NOT NULL,
    tenant_id       bigint NOT NULL,
    value           text NOT NULL,
    -- Where the same item is in the runs that this one retries.
    earlier         text NOT NULL,
    PRIMARY KEY (run_id, visit, item)
);

-- How a round ended or, with round 0, an item. A loop without a foreach has item 0.
CREATE TABLE parts (
    run_id          uuid NOT NULL,
    visit           integer NOT NULL,
    item            integer NOT NULL,
    round           integer NOT NULL,
    organization_id bigint NOT NULL,
    tenant_id       bigint NOT NULL,
    status          text NOT NULL,
    output          text NOT NULL,
    error           text NOT NULL,
    finished_at     timestamptz NOT NULL,
    PRIMARY KEY (run_id, visit, item, round)
);

CREATE TABLE attempts (
    run_id          uuid NOT NULL,
    visit           integer NOT NULL,
    item            integer NOT NULL,
    round           integer NOT NULL,
    number          integer NOT NULL,
    stage           text NOT NULL,
    -- Whether the other side refused the request, so that it is known to have had no effect.
    rejected        boolean NOT NULL,
    child_id        uuid,
    organization_id bigint NOT NULL,
    tenant_id       bigint NOT NULL,
    input           text NOT NULL,
    notes           text NOT NULL,
    -- The start and the end of what a command printed.
    log             text NOT NULL,
    output          text NOT NULL,
    error           text NOT NULL,
    queued_at       timestamptz NOT NULL,
    started_at      timestamptz NOT NULL,
    finished_at     timestamptz NOT NULL,
    PRIMARY KEY (run_id, visit, item, round, number)
);

CREATE INDEX attempts_with_notes ON attempts (run_id, visit) WHERE notes <> '';

-- The journal of an agent's turn, numbered from 1. Each message is here once.
CREATE TABLE entries (
    run_id          uuid NOT NULL,
    visit           integer NOT NULL,
    item            integer NOT NULL,
    round           integer NOT NULL,
    number          integer NOT NULL,
    organization_id bigint NOT NULL,
    tenant_id       bigint NOT NULL,
    -- JSON. The two parts that may be large stand apart, so that a page need not read them whole.
    entry           text NOT NULL,
    text            text NOT NULL,
    native          text NOT NULL,
    recorded_at     timestamptz NOT NULL,
    PRIMARY KEY (run_id, visit, item, round, number)
);

-- A reply or a command's output while it is being written. Its entry or its attempt replaces it, so it need not outlive a crash.
CREATE UNLOGGED TABLE chunks (
    stream     uuid NOT NULL,
    id         bigint GENERATED ALWAYS AS IDENTITY,
    tenant_id  bigint NOT NULL,
    run_id     uuid NOT NULL,
    visit      integer NOT NULL,
    try        integer NOT NULL,
    key        text NOT NULL,
    agent      text NOT NULL,
    text       text NOT NULL,
    written_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (stream, id)
);

CREATE INDEX chunks_by_run ON chunks (run_id);

CREATE TABLE approvals (
    id              uuid PRIMARY KEY,
    organization_id bigint NOT NULL,
    tenant_id       bigint NOT NULL,
    root_id         uuid NOT NULL,
    -- The run and all the runs above it, each of whose pages shows the approval.
    run_ids         uuid[] NOT NULL,
    run_id          uuid NOT NULL REFERENCES runs ON DELETE CASCADE,
    visit           integer NOT NULL,
    try             integer NOT NULL,
    item            integer NOT NULL,
    round           integer NOT NULL,
    -- Empty for an approval step. A step that pauses in its work may ask several things, and reads the answers by key.
    key             text NOT NULL,
    step_id         text NOT NULL,
    message         text NOT NULL,
    -- Who may answer and how, as JSON.
    terms           text NOT NULL,
    opened_at       timestamptz NOT NULL,
    expires_at      timestamptz NOT NULL,
    closed_at       timestamptz,
    -- The decision, as JSON; empty if there was none.
    answer          text NOT NULL DEFAULT '',
    UNIQUE (run_id, visit, try, key)
);

CREATE INDEX open_approvals_by_tenant ON approvals (tenant_id, id) WHERE closed_at IS NULL;
CREATE INDEX open_approvals_by_root ON approvals (root_id, id) WHERE closed_at IS NULL;

-- How the runs that started in an hour have ended, so that a chart reads no runs.
-- Each process counts in rows of its own, and so never waits for another.
CREATE TABLE outcomes (
    tenant_id   bigint NOT NULL,
    hour        timestamptz NOT NULL,
    workflow_id uuid NOT NULL,
    status      text NOT NULL,
    server      text NOT NULL,
    runs        integer NOT NULL,
    -- What they spent, their children included.
    input       bigint NOT NULL,
    output      bigint NOT NULL,
    nano_usd    bigint NOT NULL,
    unpriced    bigint NOT NULL,
    PRIMARY KEY (tenant_id, hour, workflow_id, status, server)
);

-- A run's folder, which the runs below it share.
CREATE TABLE workspaces (
    run_id          uuid PRIMARY KEY,
    organization_id bigint NOT NULL,
    tenant_id       bigint NOT NULL,
    root_id         uuid NOT NULL,
    host            text NOT NULL,
    runner          text NOT NULL,
    -- False until the folder is there. From then on, one that is missing is lost, and is never made again.
    made            boolean NOT NULL DEFAULT false,
    -- The run's own steps that have used it.
    steps           text[] NOT NULL,
    -- Sealed copies of the secrets that its commands may have been given, which are masked even after they are replaced.
    secrets         bytea[] NOT NULL,
    -- What pages show of it, as JSON.
    report          text NOT NULL DEFAULT '',
    expires_at      timestamptz NOT NULL,
    released_at     timestamptz
);

CREATE INDEX workspaces_of_children ON workspaces (root_id) WHERE root_id <> run_id;
CREATE INDEX held_workspaces ON workspaces (host) WHERE released_at IS NULL;

-- One row per data folder. Unlike a process's, its id outlasts a restart.
CREATE TABLE hosts (
    id      text PRIMARY KEY,
    beat_at timestamptz NOT NULL,
    gone    boolean NOT NULL
);

-- One row per live process. Its id is also what River marks that process's jobs with.
CREATE TABLE servers (
    id      text PRIMARY KEY,
    beat_at timestamptz NOT NULL
);
