-- +goose Up

-- The version that each of a workflow's environments points at, and the evaluation that guards it.
CREATE TABLE environments (
    tenant_id   bigint NOT NULL,
    workflow_id uuid NOT NULL REFERENCES resources,
    name        text NOT NULL,
    -- 0 for none.
    version     integer NOT NULL DEFAULT 0,
    promoted_by text NOT NULL DEFAULT '',
    promoted_at timestamptz,
    gate_id     uuid REFERENCES resources,
    PRIMARY KEY (workflow_id, name)
);

CREATE INDEX environments_by_gate ON environments (gate_id) WHERE gate_id IS NOT NULL;

-- One evaluating: a version of an evaluation, on a version of its workflow.
CREATE TABLE results (
    id                    uuid PRIMARY KEY,
    tenant_id             bigint NOT NULL,
    evaluation_id         uuid NOT NULL REFERENCES resources ON DELETE CASCADE,
    evaluation_version_id bigint NOT NULL,
    version_id            bigint NOT NULL REFERENCES versions,
    -- How many cases have to pass.
    needed                integer NOT NULL,
    started_by            text NOT NULL,
    started_at            timestamptz NOT NULL DEFAULT now()
);

CREATE INDEX results_by_evaluation ON results (evaluation_id, id);

CREATE TABLE verdicts (
    result_id uuid NOT NULL REFERENCES results ON DELETE CASCADE,
    number    integer NOT NULL,
    name      text NOT NULL,
    -- Null if the run was refused.
    run_id    uuid,
    -- Null until the case is decided.
    passed    boolean,
    -- Why it failed, or what its judge said.
    remarks   text[] NOT NULL DEFAULT '{}',
    seconds   double precision NOT NULL DEFAULT 0,
    PRIMARY KEY (result_id, number)
);

CREATE VIEW result_summaries AS
SELECT r.id, r.tenant_id, r.evaluation_id, e.name AS evaluation, ev.number AS evaluation_version, ev.hash AS evaluation_hash,
       v.resource_id AS workflow_id, v.name AS workflow, v.number AS version, v.hash, r.needed, r.started_by, r.started_at,
       c.cases, c.passed, c.failed
FROM results r
JOIN resources e ON e.id = r.evaluation_id JOIN versions ev ON ev.id = r.evaluation_version_id JOIN versions v ON v.id = r.version_id
JOIN LATERAL (
    SELECT count(*)::integer AS cases, (count(*) FILTER (WHERE d.passed))::integer AS passed, (count(*) FILTER (WHERE NOT d.passed))::integer AS failed
    FROM verdicts d WHERE d.result_id = r.id
) c ON true;

-- A tenant's own entries of the gallery.
CREATE TABLE templates (
    id        uuid PRIMARY KEY,
    tenant_id bigint NOT NULL REFERENCES tenants,
    name      text NOT NULL,
    document  text NOT NULL,
    saved_by  text NOT NULL,
    UNIQUE (tenant_id, name)
);
