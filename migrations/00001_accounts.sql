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
    requires_review boolean NOT NULL DEFAULT false,
    UNIQUE (organization_id, name),
    UNIQUE (organization_id, id)
);

INSERT INTO organizations (name) VALUES ('default');
INSERT INTO tenants (organization_id, name) SELECT id, 'default' FROM organizations;

CREATE TABLE users (
    id            uuid PRIMARY KEY,
    email         text NOT NULL UNIQUE CHECK (email = lower(email)),
    -- Empty for someone who has only single sign-on.
    password_hash text NOT NULL,
    -- False while only a tenant's admin has said that the address is this person's.
    vouched       boolean NOT NULL,
    -- A session counts only while it has this number.
    epoch         integer NOT NULL DEFAULT 0,
    -- The issuer and the subject that single sign-on knows them by.
    identity      text UNIQUE,
    created_at    timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE memberships (
    user_id         uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    organization_id bigint NOT NULL,
    tenant_id       bigint NOT NULL,
    role            text NOT NULL,
    -- Set if it follows the person's groups at each single sign-on.
    from_groups     boolean NOT NULL,
    PRIMARY KEY (user_id, tenant_id),
    FOREIGN KEY (organization_id, tenant_id) REFERENCES tenants (organization_id, id)
);

CREATE INDEX memberships_by_tenant ON memberships (tenant_id);

-- A token goes with its owner's membership, and with the token that made it.
CREATE TABLE tokens (
    id         uuid PRIMARY KEY,
    tenant_id  bigint NOT NULL REFERENCES tenants,
    -- Null for one that the operator's admin token made.
    user_id    uuid,
    parent_id  uuid REFERENCES tokens ON DELETE CASCADE,
    name       text NOT NULL,
    role       text NOT NULL,
    hash       bytea NOT NULL UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL,
    UNIQUE NULLS NOT DISTINCT (tenant_id, user_id, name),
    FOREIGN KEY (user_id, tenant_id) REFERENCES memberships ON DELETE CASCADE
);

CREATE INDEX tokens_by_parent ON tokens (parent_id);

CREATE TABLE invitations (
    id         uuid PRIMARY KEY,
    tenant_id  bigint NOT NULL REFERENCES tenants,
    email      text NOT NULL,
    role       text NOT NULL,
    token_hash bytea NOT NULL UNIQUE,
    -- It is withdrawn if that person stops being an admin, or that token is revoked.
    user_id    uuid,
    token_id   uuid REFERENCES tokens ON DELETE CASCADE,
    expires_at timestamptz NOT NULL,
    UNIQUE (email, tenant_id)
);

CREATE INDEX invitations_by_tenant ON invitations (tenant_id);

-- Passwords tried since a window began. An empty e-mail or network address stands for any.
CREATE TABLE guesses (
    email   text NOT NULL,
    address text NOT NULL,
    count   integer NOT NULL,
    until   timestamptz NOT NULL,
    PRIMARY KEY (email, address)
);

CREATE INDEX guesses_by_end ON guesses (until);

CREATE TABLE audit (
    tenant_id bigint NOT NULL,
    id        uuid NOT NULL,
    at        timestamptz NOT NULL DEFAULT now(),
    actor     text NOT NULL,
    address   text NOT NULL,
    action    text NOT NULL,
    subject   text NOT NULL,
    detail    text NOT NULL,
    PRIMARY KEY (tenant_id, id)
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
