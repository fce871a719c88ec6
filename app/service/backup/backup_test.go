package backup_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"millrace/app/service/queue"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"millrace/app/service/backup"
	"millrace/db"
	"millrace/db/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func TestEveryTableIsCopiedInOrderOrIsLeftOutOnPurpose(t *testing.T) {
	t.Parallel()
	leftOut := strings.Fields(`chunks form_allowances form_submissions goose_db_version guesses servers sessions setup_links
		river_leader river_migration river_notification river_queue`)
	rows, _ := dbtest.Connect(t, dbtest.MigratedURL(t)).Query(t.Context(), `
		SELECT tablename::text,
		       ARRAY(SELECT confrelid::regclass::text FROM pg_constraint WHERE contype = 'f' AND conrelid = tablename::regclass)
		FROM pg_tables WHERE schemaname = current_schema()`)
	var table string
	var refersTo []string
	tag, err := pgx.ForEachRow(rows, []any{&table, &refersTo}, func() error {
		place := slices.Index(backup.Tables, table)
		if place < 0 && !slices.Contains(leftOut, table) {
			t.Errorf("%s is in no backup", table)
		}
		for _, other := range refersTo {
			if !slices.Contains(backup.Tables[:place+1], other) {
				t.Errorf("%s is restored before %s", table, other)
			}
		}
		return nil
	})
	if err != nil || int(tag.RowsAffected()) != len(backup.Tables)+len(leftOut) {
		t.Errorf("%v: %v", tag, err)
	}
}

func TestABackupOfAnOlderSchemaIsMigratedOnRestore(t *testing.T) {
	t.Parallel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	open := func() *pgxpool.Pool {
		pool, err := db.Open(t.Context(), dbtest.URL(t), nil)
		must(err)
		t.Cleanup(pool.Close)
		return pool
	}
	old, fresh, path := open(), open(), filepath.Join(t.TempDir(), "old.zip")
	must(db.MigrateTo(t.Context(), old, 4))
	must(queue.Migrate(t.Context(), old))
	_, err := old.Exec(t.Context(), `
		INSERT INTO installation (key_fingerprint) VALUES ('k');
		INSERT INTO organizations (name) VALUES ('second')`)
	must(err)
	var file bytes.Buffer
	_, err = backup.Write(t.Context(), old, &file)
	must(errors.Join(err, os.WriteFile(path, file.Bytes(), 0o600)))
	archive, err := backup.Open(path)
	must(err)
	defer archive.Close()
	must(archive.Restore(t.Context(), fresh))
	var third int
	// The table states is from a later schema.
	const insert = "INSERT INTO organizations (name) SELECT 'third' WHERE NOT EXISTS (SELECT FROM states) RETURNING id"
	must(fresh.QueryRow(t.Context(), insert).Scan(&third))
	if third != 3 {
		t.Errorf("the third organization has the id %d", third)
	}
}
