package db_test

import (
	"fmt"
	"testing"

	"millrace/db"
	"millrace/db/dbtest"
)

// Up to schema 6, the version in prod ran only behind a gate.
func TestAnUpgradeLeavesWhatRunsAndHasProdSaySo(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	pool, err := db.Open(ctx, dbtest.URL(t), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	if err := db.MigrateTo(ctx, pool, 6); err != nil {
		t.Fatal(err)
	}
	states := []struct {
		environment         string
		gated               bool
		live, before, after int
	}{
		{environment: "prod", live: 3, before: 1, after: 0},
		{environment: "prod", live: 3, before: 3, after: 3},
		{environment: "prod", live: 3, before: 0, after: 0},
		{environment: "prod", gated: true, live: 2, before: 2, after: 2},
		{environment: "prod", gated: true, live: 2, before: 0, after: 2},
		{environment: "staging", live: 3, before: 1, after: 1},
	}
	const insert = `
		WITH organization AS (INSERT INTO organizations (name) VALUES ($1) RETURNING id),
		tenant AS (INSERT INTO tenants (organization_id, name) SELECT id, $1 FROM organization RETURNING id, organization_id),
		workflow AS (
			INSERT INTO resources (id, organization_id, tenant_id, kind, name, title, description, tags, latest, live, enabled)
			SELECT gen_random_uuid(), organization_id, id, 'AgenticWorkflow', $1, '', '', '{}', 3, $2, true
			FROM tenant RETURNING id, tenant_id
		)
		INSERT INTO environments (tenant_id, workflow_id, name, version, promoted_at, gate_id)
		SELECT tenant_id, id, $3, $4::integer, CASE WHEN $4::integer > 0 THEN now() END, CASE WHEN $5 THEN id END FROM workflow`
	for i, s := range states {
		if _, err := pool.Exec(ctx, insert, fmt.Sprint("w", i), s.live, s.environment, s.before, s.gated); err != nil {
			t.Fatal(err)
		}
	}
	if err := db.Migrate(ctx, pool); err != nil {
		t.Fatal(err)
	}
	const read = `
		SELECT r.live, e.version, e.promoted_at IS NOT NULL
		FROM resources r JOIN environments e ON e.workflow_id = r.id WHERE r.name = $1`
	for i, s := range states {
		var live, version int
		var hasTime bool
		if err := pool.QueryRow(ctx, read, fmt.Sprint("w", i)).Scan(&live, &version, &hasTime); err != nil {
			t.Fatal(err)
		}
		if live != s.live || version != s.after || hasTime != (version > 0) {
			t.Errorf("%+v: version %d runs, and the environment has %d (with a time: %t)", s, live, version, hasTime)
		}
	}
}
