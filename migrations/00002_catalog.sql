-- +goose Up

CREATE TABLE resources (
    id              uuid PRIMARY KEY,
    organization_id bigint NOT NULL,
    tenant_id       bigint NOT NULL,
    kind            text NOT NULL,
    name            text NOT NULL,
    -- The id that a workflow had where its file came from.
    alias           text,
    title           text NOT NULL,
    description     text NOT NULL,
    tags            text[] NOT NULL,
    version         integer NOT NULL,
    enabled         boolean NOT NULL,
    -- Encrypted: a credential's secret, or the one that signs a workflow's webhook.
    secret          bytea,
    created_at      timestamptz NOT NULL DEFAULT now(),
    updated_at      timestamptz NOT NULL DEFAULT now(),
    UNIQUE (tenant_id, kind, name),
    UNIQUE (tenant_id, kind, alias),
    FOREIGN KEY (organization_id, tenant_id) REFERENCES tenants (organization_id, id)
);

-- A version never changes. JSON is kept as text here and everywhere else,
-- because jsonb reorders keys and refuses \u0000.
CREATE TABLE versions (
    id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    organization_id bigint NOT NULL,
    tenant_id       bigint NOT NULL,
    resource_id     uuid NOT NULL REFERENCES resources ON DELETE CASCADE,
    number          integer NOT NULL,
    hash            text NOT NULL,
    spec            text NOT NULL,
    created_by      text NOT NULL,
    created_at      timestamptz NOT NULL DEFAULT now(),
    UNIQUE (resource_id, number)
);

CREATE TABLE secrets (
    organization_id bigint NOT NULL,
    tenant_id       bigint NOT NULL,
    name            text NOT NULL,
    sealed          bytea NOT NULL,
    updated_by      text NOT NULL,
    updated_at      timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, name),
    FOREIGN KEY (organization_id, tenant_id) REFERENCES tenants (organization_id, id)
);
