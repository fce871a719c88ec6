package backup

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"millrace/app/service/queue"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"millrace/app/core/problem"
	"millrace/db"
)

// Archive is a backup that is open for reading.
type Archive struct {
	Manifest
	*zip.ReadCloser
}

// Open refuses a file that is no backup, or one that this program is too old for.
func Open(path string) (*Archive, error) {
	files, err := zip.OpenReader(path)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return nil, problem.New(problem.Invalid, "%v. Give the file that millrace backup wrote.", err)
	} else if err != nil {
		return nil, notABackup(path)
	}
	a := &Archive{ReadCloser: files}
	if text, err := fs.ReadFile(files, manifestName); err != nil || json.Unmarshal(text, &a.Manifest) != nil || a.Schema < 1 || a.Rows("installation") != 1 {
		return nil, errors.Join(notABackup(path), files.Close())
	}
	if err := db.CheckSchema(a.Schema); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), files.Close())
	}
	return a, nil
}

func notABackup(path string) error {
	return problem.New(problem.Invalid, "%s is not a whole backup. Give the file as millrace backup wrote it; if it was copied, it may have been cut short.", path)
}

// Restore fills an empty database, wholly or not at all, and then brings it up to date.
func (a *Archive) Restore(ctx context.Context, pool *pgxpool.Pool) error {
	if err := checkEmpty(ctx, pool, a.Schema); err != nil {
		return err
	}
	if err := db.MigrateTo(ctx, pool, a.Schema); err != nil {
		return err
	}
	if err := queue.Migrate(ctx, pool); err != nil {
		return err
	}
	var names []string
	for _, t := range a.Tables {
		name, _ := t.quoted()
		names = append(names, name)
	}
	all := strings.Join(names, ", ")
	err := pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{BeginQuery: "BEGIN; " + unhurried}, func(tx pgx.Tx) error {
		// A server may have started since the first look.
		if _, err := tx.Exec(ctx, "LOCK servers, "+all); err != nil {
			return err
		}
		if err := checkEmpty(ctx, tx, a.Schema); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, "TRUNCATE setup_links, "+all)
		for i := 0; i < len(a.Tables) && err == nil; i++ {
			err = a.copyIn(ctx, tx, a.Tables[i])
		}
		if err == nil {
			_, err = tx.Exec(ctx, "ANALYZE "+all)
		}
		return err
	})
	if err != nil {
		return err
	}
	return db.Migrate(ctx, pool)
}

func checkEmpty(ctx context.Context, conn db.DBTX, schema int64) error {
	var made, serving, used bool
	var version int64
	if err := conn.QueryRow(ctx, "SELECT to_regclass('servers') IS NOT NULL").Scan(&made); err != nil || !made {
		return err
	}
	err := conn.QueryRow(ctx, `SELECT (`+schemaVersion+`), EXISTS (SELECT FROM servers WHERE beat_at > now() - interval '10 s'),
		EXISTS (SELECT FROM users) OR EXISTS (SELECT FROM resources) OR EXISTS (SELECT FROM secrets) OR EXISTS (SELECT FROM drafts) OR EXISTS (SELECT FROM audit)`).Scan(&version, &serving, &used)
	const remedy = "Nothing was changed. Set MILLRACE_DATA_DIR to a new folder, or MILLRACE_DATABASE_URL to a new database"
	switch {
	case err != nil:
		return err
	case used:
		return errors.New("this install is not empty, and a restore would replace its data. " + remedy)
	case serving:
		return errors.New("a server is using this database. Stop it, and restore again")
	case version > schema:
		return errors.New("this database's tables are newer than the backup's. " + remedy)
	}
	return nil
}

func (a *Archive) copyIn(ctx context.Context, tx pgx.Tx, t Table) error {
	file, err := a.Open(t.Name)
	if err == nil {
		defer file.Close()
		name, columns := t.quoted()
		_, err = tx.Conn().PgConn().CopyFrom(ctx, file, fmt.Sprintf("COPY %s (%s) FROM STDIN (FORMAT binary)", name, columns))
	}
	if err == nil {
		err = resumeCounters(ctx, tx, t)
	}
	if err != nil {
		return fmt.Errorf("restore %s: %w\nNo data was restored. If the file is damaged, use another copy", t.Name, err)
	}
	return nil
}

// resumeCounters has new rows' ids follow those that were restored.
func resumeCounters(ctx context.Context, tx pgx.Tx, t Table) error {
	rows, _ := tx.Query(ctx, "SELECT c FROM unnest($2::text[]) c WHERE pg_get_serial_sequence($1, c) IS NOT NULL", t.Name, t.Columns) // The rows hold the error.
	counted, err := pgx.CollectRows(rows, pgx.RowTo[string])
	for i := 0; i < len(counted) && err == nil; i++ {
		name, column := Table{Name: t.Name, Columns: counted[i : i+1]}.quoted()
		_, err = tx.Exec(ctx, fmt.Sprintf("SELECT setval(pg_get_serial_sequence($1, $2), max(%s)) FROM %s", column, name), t.Name, counted[i])
	}
	return err
}
