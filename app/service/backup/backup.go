// Package backup copies a database to a zip file and back, through PostgreSQL's COPY.
// So it needs no other program, and a backup outlasts PostgreSQL's major versions.
package backup

import (
	"archive/zip"
	"compress/flate"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"millrace/app/service/queue"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"millrace/db"
)

const manifestName = "millrace.json"

// Tables lists what is copied, each after those that it refers to. One that a later schema drops stays here, for older databases.
var Tables = strings.Fields(`installation organizations tenants users memberships tokens invitations audit
	resources versions secrets drafts draft_states draft_pages templates environments results verdicts
	runs visits items parts attempts entries approvals outcomes workspaces hosts run_secrets callbacks states states_read
	slots schedules ticks polls poll_keys deliveries ` + queue.BackupTable)

// Manifest describes a backup.
type Manifest struct {
	Schema         int64     `json:"schema"`
	TakenAt        time.Time `json:"takenAt"`
	KeyFingerprint []byte    `json:"keyFingerprint"`
	Tables         []Table   `json:"tables"`
}

// Table is one file of a backup, in COPY's binary format.
type Table struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	Rows    int64    `json:"rows"`
}

// Rows counts those of a table.
func (m Manifest) Rows(table string) int64 {
	return append([]Table{{}}, m.Tables...)[1+slices.IndexFunc(m.Tables, func(t Table) bool { return t.Name == table })].Rows
}

func (t Table) quoted() (name, columns string) {
	var all []string
	for _, column := range t.Columns {
		all = append(all, pgx.Identifier{column}.Sanitize())
	}
	return pgx.Identifier{t.Name}.Sanitize(), strings.Join(all, ", ")
}

// unhurried starts a transaction that may pause for a slow disk.
const unhurried = "SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL statement_timeout = 0; SET LOCAL enable_seqscan = on"

const schemaVersion = "SELECT max(version_id) FROM goose_db_version"

// Write copies the database as it is at one moment, and holds up no server meanwhile.
func Write(ctx context.Context, pool *pgxpool.Pool, to io.Writer) (m Manifest, _ error) {
	archive := zip.NewWriter(to)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	err := pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{BeginQuery: "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; " + unhurried}, func(tx pgx.Tx) error {
		err := tx.QueryRow(ctx, "SELECT ("+schemaVersion+"), now(), key_fingerprint FROM installation").Scan(&m.Schema, &m.TakenAt, &m.KeyFingerprint)
		if err != nil {
			return fmt.Errorf("find Millrace's tables: %w. Check that the database is the server's", err)
		}
		err = db.CheckSchema(m.Schema)
		for i := 0; i < len(Tables) && err == nil; i++ {
			err = m.copyOut(ctx, tx, archive, Table{Name: Tables[i]})
		}
		return err
	})
	if err != nil {
		return m, err
	}
	file, err := archive.Create(manifestName)
	if err == nil {
		err = json.NewEncoder(file).Encode(m)
	}
	return m, errors.Join(err, archive.Close())
}

func (m *Manifest) copyOut(ctx context.Context, tx pgx.Tx, archive *zip.Writer, t Table) error {
	const columnsOf = "SELECT array_agg(attname::text ORDER BY attnum) FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped"
	if err := tx.QueryRow(ctx, columnsOf, t.Name).Scan(&t.Columns); err != nil || t.Columns == nil {
		return err
	}
	filter := ""
	if t.Name == queue.BackupTable {
		t.Columns = queue.BackupColumns
		filter = queue.BackupFilter
	}
	file, err := archive.Create(t.Name)
	if err != nil {
		return err
	}
	name, columns := t.quoted()
	tag, err := tx.Conn().PgConn().CopyTo(ctx, file, fmt.Sprintf("COPY (SELECT %s FROM %s %s) TO STDOUT (FORMAT binary)", columns, name, filter))
	t.Rows = tag.RowsAffected()
	m.Tables = append(m.Tables, t)
	return err
}
