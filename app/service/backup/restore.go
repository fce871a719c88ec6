package backup

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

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
	}
	if err != nil {
		return nil, notABackup(path)
	}
	manifest, err := readManifest(files, path)
	if err != nil {
		files.Close()
		return nil, err
	}
	return &Archive{Manifest: manifest, ReadCloser: files}, nil
}

func readManifest(files fs.FS, path string) (Manifest, error) {
	text, err := fs.ReadFile(files, manifestName)
	if err != nil {
		return Manifest{}, notABackup(path)
	}
	var m Manifest
	if err := json.Unmarshal(text, &m); err != nil || m.Schema < 1 || m.Rows("installation") != 1 {
		return Manifest{}, notABackup(path)
	}
	if err := db.CheckSchema(m.Schema); err != nil {
		return Manifest{}, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

func notABackup(path string) error {
	return problem.New(problem.Invalid, "%s is not a whole backup. "+
		"Give the file as millrace backup wrote it; if it was copied, it may have been cut short.", path)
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
	options := pgx.TxOptions{BeginQuery: "BEGIN; " + withoutTimeouts}
	if err := pgx.BeginTxFunc(ctx, pool, options, func(tx pgx.Tx) error { return a.fill(ctx, tx) }); err != nil {
		return err
	}
	return db.Migrate(ctx, pool)
}

func (a *Archive) fill(ctx context.Context, tx pgx.Tx) error {
	var names []string
	for _, t := range a.Tables {
		names = append(names, t.Name)
	}
	tables := quoteAll(names)

	// A server may have started since the first look.
	if _, err := tx.Exec(ctx, "LOCK servers, "+tables); err != nil {
		return fmt.Errorf("lock the tables: %w", err)
	}
	if err := checkEmpty(ctx, tx, a.Schema); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, "TRUNCATE setup_links, "+tables); err != nil {
		return fmt.Errorf("empty the tables: %w", err)
	}
	for _, t := range a.Tables {
		if err := a.copyIn(ctx, tx, t); err != nil {
			return fmt.Errorf("restore %s: %w\nNo data was restored. If the file is damaged, use another copy", t.Name, err)
		}
	}
	if _, err := tx.Exec(ctx, "ANALYZE "+tables); err != nil {
		return fmt.Errorf("analyze the tables: %w", err)
	}
	return nil
}

func checkEmpty(ctx context.Context, conn db.DBTX, schema int64) error {
	var hasTables bool
	if err := conn.QueryRow(ctx, "SELECT to_regclass('servers') IS NOT NULL").Scan(&hasTables); err != nil {
		return fmt.Errorf("look for tables: %w", err)
	}
	if !hasTables {
		return nil
	}
	const describe = `
		SELECT (` + schemaVersion + `),
		       EXISTS (SELECT FROM servers WHERE beat_at > now() - interval '10 s'),
		       EXISTS (SELECT FROM users) OR EXISTS (SELECT FROM resources) OR EXISTS (SELECT FROM secrets)
		           OR EXISTS (SELECT FROM drafts) OR EXISTS (SELECT FROM audit)`
	var version int64
	var serving, hasData bool
	if err := conn.QueryRow(ctx, describe).Scan(&version, &serving, &hasData); err != nil {
		return fmt.Errorf("look for data: %w", err)
	}
	const remedy = "Nothing was changed. Set MILLRACE_DATA_DIR to a new folder, or MILLRACE_DATABASE_URL to a new database"
	switch {
	case hasData:
		return errors.New("this install is not empty, and a restore would replace its data. " + remedy)
	case serving:
		return errors.New("a server is using this database. Stop it, and restore again")
	case version > schema:
		return errors.New("this database's tables are newer than the backup's. " + remedy)
	default:
		return nil
	}
}

func (a *Archive) copyIn(ctx context.Context, tx pgx.Tx, t Table) error {
	file, err := a.Open(t.Name)
	if err != nil {
		return err
	}
	defer file.Close()
	copyFrom := fmt.Sprintf("COPY %s (%s) FROM STDIN (FORMAT binary)", quote(t.Name), quoteAll(t.Columns))
	if _, err := tx.Conn().PgConn().CopyFrom(ctx, file, copyFrom); err != nil {
		return err
	}
	return resumeSequences(ctx, tx, t)
}

// resumeSequences has the ids of new rows follow those that were restored.
func resumeSequences(ctx context.Context, tx pgx.Tx, t Table) error {
	const serialColumns = "SELECT c FROM unnest($2::text[]) c WHERE pg_get_serial_sequence($1, c) IS NOT NULL"
	rows, _ := tx.Query(ctx, serialColumns, t.Name, t.Columns) // The rows hold any error.
	columns, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	for _, column := range columns {
		resume := fmt.Sprintf("SELECT setval(pg_get_serial_sequence($1, $2), max(%s)) FROM %s", quote(column), quote(t.Name))
		if _, err := tx.Exec(ctx, resume, t.Name, column); err != nil {
			return err
		}
	}
	return nil
}
