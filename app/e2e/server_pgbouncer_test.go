package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"millrace/app"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
	"millrace/db"
	"millrace/db/dbtest"
)

const pgbouncerConfig = `
[databases]
flows = host=%s port=%d dbname=%s user=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = any
%s
`

// startPgBouncer puts PgBouncer, with further settings, in front of an empty database. It returns the address to connect to.
func startPgBouncer(t *testing.T, settings string) string {
	t.Helper()
	behind, err := pgconn.ParseConfig(dbtest.URL(t))
	NoError(t, err)
	port := freePort(t)
	file := filepath.Join(t.TempDir(), "pgbouncer.ini")
	config := fmt.Appendf(nil, pgbouncerConfig, behind.Host, behind.Port, behind.Database, behind.User, port, settings)
	NoError(t, os.WriteFile(file, config, 0o600))

	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer" // That folder is often only on root's PATH.
	}
	pgbouncer := exec.Command(program, file)
	if os.Geteuid() == 0 { // It refuses to run as root, and only PostgreSQL's own account can reach the socket.
		owner, err := exec.Command("stat", "-c", "%U", behind.Host).Output()
		NoError(t, err)
		pgbouncer.Args = append(pgbouncer.Args, "-u", strings.TrimSpace(string(owner)))
	}
	pgbouncer.Stderr = t.Output()
	NoError(t, pgbouncer.Start())
	t.Cleanup(func() {
		_ = pgbouncer.Process.Kill()
		_ = pgbouncer.Wait()
	})
	waitForListener(t, "127.0.0.1:"+port)
	return "postgres://millrace@127.0.0.1:" + port + "/flows?sslmode=disable"
}

func TestServersWorkThroughPgBouncerInSessionMode(t *testing.T) {
	t.Parallel()
	url := startPgBouncer(t, "pool_mode = session\ndefault_pool_size = 60")
	m := Serve(t, func(s *app.Settings) { s.DatabaseURL = url })
	other := m.ServeAnother() // It can start only if the first has let go of the migrations' lock.

	id := m.StartRun(m.Apply(`
steps:
  - {id: a, type: delay, delay: {seconds: 0.1}, next: b}
  - {id: b, type: transform, foreach: "{{ range(50) }}", transform: {value: 1}}`), `{}`)
	Equal(t, Statuses(other.WaitForRun(id, run.Completed)), "a:completed b:completed")

	pool, err := db.Open(t.Context(), url, db.PlanOnce)
	NoError(t, err)
	defer pool.Close()
	var settings string
	NoError(t, pool.QueryRow(t.Context(), `SELECT concat_ws(' ', current_setting('application_name'),
		current_setting('idle_in_transaction_session_timeout'), current_setting('plan_cache_mode'))`).Scan(&settings))
	Equal(t, settings, "millrace 5s force_generic_plan")
}

func TestPgBouncerIsRefusedIfItSharesSessions(t *testing.T) {
	t.Parallel()
	for _, config := range []string{
		"pool_mode = transaction",
		"pool_mode = transaction\nserver_round_robin = 1",
		"pool_mode = statement",
	} {
		url := startPgBouncer(t, config)
		if strings.Contains(config, "round_robin") { // It needs two sessions to go round.
			holder := dbtest.Connect(t, url)
			Exec(t, holder, "BEGIN")
			Exec(t, dbtest.Connect(t, url), "SELECT 1")
			Exec(t, holder, "COMMIT")
		}
		settings := app.Settings{Addr: "127.0.0.1:0"}
		settings.DataDir = t.TempDir()
		settings.DatabaseURL = url
		_, err := app.Serve(t.Context(), settings, io.Discard)
		Contains(t, fmt.Sprint(err), "transaction or statement mode", "LISTEN", "pool_mode = session")

		// Nothing is left in a session that another client gets.
		results, err := dbtest.Connect(t, url).PgConn().Exec(t.Context(), "SHOW enable_seqscan").ReadAll()
		NoError(t, err)
		Equal(t, string(results[0].Rows[0][0]), "on")
	}
}

func TestAFullPgBouncerIsNamed(t *testing.T) {
	t.Parallel()
	url := startPgBouncer(t, "pool_mode = session\ndefault_pool_size = 1")
	_, err := db.Open(t.Context(), url+"&connect_timeout=3", nil)
	Contains(t, fmt.Sprint(err), "raise pool_size")
}
