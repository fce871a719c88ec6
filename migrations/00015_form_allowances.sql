-- +goose Up

-- How much of one limit of a public form has been used since its window began. An empty network stands for all.
CREATE TABLE form_allowances (
    workflow_id uuid NOT NULL,
    network     text NOT NULL,
    unit        text NOT NULL,
    used        bigint NOT NULL,
    until       timestamptz NOT NULL,
    PRIMARY KEY (workflow_id, network, unit)
);
CREATE INDEX form_allowances_by_end ON form_allowances (until);
