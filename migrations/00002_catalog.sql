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
    -- The newest version, and the one that runs: 0 if none may.
    latest          integer NOT NULL,
    live            integer NOT NULL,
    enabled         boolean NOT NULL,
    archived        boolean NOT NULL DEFAULT false,
    -- Encrypted: a credential's secret, or the one that signs a workflow's webhook.
    secret          bytea,
    created_at      timestamptz NOT NULL DEFAULT now(),
    updated_at      timestamptz NOT NULL DEFAULT now(),
    UNIQUE (tenant_id, kind, name),
    UNIQUE (tenant_id, kind, alias),
    FOREIGN KEY (organization_id, tenant_id) REFERENCES tenants (organization_id, id)
);

-- A version's spec never changes. JSON is kept as text here and everywhere else,
-- because jsonb reorders keys and refuses \u0000.
CREATE TABLE versions (
    id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    organization_id bigint NOT NULL,
    tenant_id       bigint NOT NULL,
    -- A test runs a copy of a draft, which belongs to no resource and has the number 0.
    resource_id     uuid REFERENCES resources ON DELETE CASCADE,
    kind            text NOT NULL,
    name            text NOT NULL,
    number          integer NOT NULL,
    hash            text NOT NULL,
    spec            text NOT NULL,
    created_by      text NOT NULL,
    created_at      timestamptz NOT NULL DEFAULT now(),
    -- Empty if it needed none. Otherwise pending, and then approved, rejected or replaced.
    review          text NOT NULL,
    reviewed_by     text NOT NULL DEFAULT '',
    review_note     text NOT NULL DEFAULT '',
    -- When it was saved without review, or approved.
    cleared_at      timestamptz,
    UNIQUE (resource_id, number)
);

CREATE INDEX pending_versions ON versions (tenant_id, id) WHERE review = 'pending';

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

-- Each person has a draft of their own of each resource, and of one new resource of each kind.
CREATE TABLE drafts (
    id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    organization_id bigint NOT NULL,
    tenant_id       bigint NOT NULL,
    owner           text NOT NULL,
    kind            text NOT NULL,
    -- Empty for a new resource, which will have this id once it is saved.
    name            text NOT NULL,
    resource_id     uuid NOT NULL,
    -- The number of the current state. Undo and redo move it.
    current         integer NOT NULL DEFAULT 0,
    -- The key of the latest edit, by which a repeat of it is known.
    last_key        text NOT NULL DEFAULT '',
    test_run        uuid,
    UNIQUE (tenant_id, owner, kind, name),
    FOREIGN KEY (organization_id, tenant_id) REFERENCES tenants (organization_id, id)
);

CREATE TABLE draft_states (
    draft_id bigint NOT NULL REFERENCES drafts ON DELETE CASCADE,
    number   integer NOT NULL,
    -- The field that was typed in. More typing there replaces the state, so that one undo takes it all back.
    typed_in text NOT NULL,
    state    text NOT NULL,
    PRIMARY KEY (draft_id, number)
);
