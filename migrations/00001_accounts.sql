-- +goose Up

-- The one row tells whether a server has the key that the secrets were encrypted with.
CREATE TABLE installation (
    one_row         boolean PRIMARY KEY DEFAULT true CHECK (one_row),
    key_fingerprint bytea NOT NULL
);

CREATE TABLE organizations (
    id   bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE
);

CREATE TABLE tenants (
    id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    organization_id bigint NOT NULL REFERENCES organizations,
    name            text NOT NULL,
    UNIQUE (organization_id, name),
    UNIQUE (organization_id, id)
);

INSERT INTO organizations (name) VALUES ('default');
INSERT INTO tenants (organization_id, name) SELECT id, 'default' FROM organizations;

CREATE TABLE users (
    id            uuid PRIMARY KEY,
    email         text NOT NULL UNIQUE CHECK (email = lower(email)),
    password_hash text NOT NULL,
    created_at    timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE memberships (
    user_id         uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    organization_id bigint NOT NULL,
    tenant_id       bigint NOT NULL,
    role            text NOT NULL,
    PRIMARY KEY (user_id, tenant_id),
    FOREIGN KEY (organization_id, tenant_id) REFERENCES tenants (organization_id, id)
);

CREATE TABLE setup_links (
    token_hash bytea PRIMARY KEY,
    created_at timestamptz NOT NULL DEFAULT now()
);

-- The shape is the session library's.
CREATE TABLE sessions (
    token  text PRIMARY KEY,
    data   bytea NOT NULL,
    expiry timestamptz NOT NULL
);

CREATE INDEX sessions_by_expiry ON sessions (expiry);
