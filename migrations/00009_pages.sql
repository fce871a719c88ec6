-- +goose Up

-- One row for each form that a browser has sent, so that a repeat shows the first outcome and does nothing.
CREATE TABLE form_submissions (
    -- A hash of the form's content, keyed with a secret that only the browser has.
    id            bytea PRIMARY KEY,
    created_at    timestamptz NOT NULL DEFAULT now(),
    -- Set until the first request has ended well. Once this time has passed, that request was interrupted.
    running_until timestamptz,
    -- The answer, encrypted with a key made of the same secret. It is erased long before the row.
    outcome       bytea
);

CREATE INDEX form_submissions_by_age ON form_submissions (created_at);
CREATE INDEX form_outcomes_by_age ON form_submissions (created_at) WHERE outcome IS NOT NULL;

-- Who may decide, as JSON: the approvers and the barred people of the terms, or the author of a test.
ALTER TABLE approvals ADD COLUMN audience text NOT NULL DEFAULT '{}';

-- PostgreSQL can't read into JSON that holds \u0000, which a field's default or a concurrency key may.
UPDATE approvals SET audience = json_strip_nulls(json_build_object(
    'approvers', o.terms -> 'approvers',
    'barred', o.terms -> 'barred',
    'author', CASE WHEN o.trigger = 'test' AND o.terms -> 'approvers' IS NULL THEN o.lineage -> 'starters' -> 0 END))::text
FROM (SELECT a.id, r.trigger,
             replace(coalesce(nullif(a.terms, ''), '{}'), '\u0000', '\u0020')::json AS terms,
             replace(coalesce(nullif(r.lineage, ''), '{}'), '\u0000', '\u0020')::json AS lineage
      FROM approvals a JOIN runs r ON r.id = a.run_id WHERE a.closed_at IS NULL) o
WHERE approvals.id = o.id;

CREATE INDEX open_approvals_by_expiry ON approvals (tenant_id, expires_at, id) WHERE closed_at IS NULL;

CREATE INDEX rejected_versions ON versions (tenant_id, id) WHERE review = 'rejected';
