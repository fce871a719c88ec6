-- +goose Up

-- What each open editor page has sent. It outlives the draft, so that a repeat of Save is known too.
CREATE TABLE draft_pages (
    organization_id bigint NOT NULL,
    tenant_id       bigint NOT NULL,
    owner           text NOT NULL,
    page            text NOT NULL,
    -- What the page has done so far, as JSON.
    progress        text NOT NULL DEFAULT '{}',
    used_at         timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, owner, page),
    FOREIGN KEY (organization_id, tenant_id) REFERENCES tenants (organization_id, id)
);
