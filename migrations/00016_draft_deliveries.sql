-- +goose Up

-- Whose editor waits for a test delivery to a workflow's webhook, and until when. Each delivery reads this row anyway.
ALTER TABLE resources ADD COLUMN listener text NOT NULL DEFAULT '', ADD COLUMN listens_until timestamptz;

-- The delivery that a person's editor has taken as its sample.
CREATE TABLE draft_deliveries (
    workflow_id uuid NOT NULL REFERENCES resources ON DELETE CASCADE,
    owner       text NOT NULL,
    tenant_id   bigint NOT NULL REFERENCES tenants,
    received_at timestamptz NOT NULL DEFAULT now(),
    -- The body, the request and the run that was held back, as JSON.
    content     text NOT NULL,
    -- The run that was started for it afterwards.
    run_id      uuid,
    PRIMARY KEY (workflow_id, owner)
);
