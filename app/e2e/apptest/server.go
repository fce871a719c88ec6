package apptest

import (
	"io"
	"testing"

	"github.com/jackc/pgx/v5"

	"millrace/app"
	"millrace/db/dbtest"
)

// Server is a Millrace inside the test's process. Its Client calls the API as the admin.
type Server struct {
	Client
	App      *app.Server
	Settings app.Settings

	conn *pgx.Conn
}

// Serve starts a server with a database of its own, and stops it with the test.
// Unless one of the changes says otherwise, its steps may reach 127.0.0.1 and run commands in a sandbox.
func Serve(t *testing.T, changes ...func(*app.Settings)) *Server {
	t.Helper()
	settings := app.Settings{Addr: "127.0.0.1:0", AdminToken: Token}
	settings.DataDir = t.TempDir()
	settings.DatabaseURL = dbtest.MigratedURL(t)
	settings.AllowHosts = []string{"127.0.0.1"}
	settings.AllowCommands = true
	settings.Runners = []string{"sandbox", "offline"}
	return serve(t, settings, changes)
}

// ServeAnother starts a server on the same database and data folder. After s.App.Close, it amounts to a restart.
func (s *Server) ServeAnother(changes ...func(*app.Settings)) *Server {
	s.T.Helper()
	return serve(s.T, s.Settings, changes)
}

func serve(t *testing.T, settings app.Settings, changes []func(*app.Settings)) *Server {
	t.Helper()
	for _, change := range changes {
		change(&settings)
	}
	server, err := app.Serve(t.Context(), settings, io.Discard)
	NoError(t, err)
	t.Cleanup(server.Close)
	return &Server{Client: Client{T: t, URL: server.URL}, App: server, Settings: settings}
}

// DB returns the test's own connection to the server's database. Every call returns the same one.
func (s *Server) DB() *pgx.Conn {
	s.T.Helper()
	if s.conn == nil {
		s.conn = dbtest.Connect(s.T, s.Settings.DatabaseURL)
	}
	return s.conn
}

// Exec runs SQL in the server's database.
func (s *Server) Exec(sql string, args ...any) {
	s.T.Helper()
	Exec(s.T, s.DB(), sql, args...)
}

// Count runs a query for one number in the server's database.
func (s *Server) Count(sql string, args ...any) int {
	s.T.Helper()
	return Count(s.T, s.DB(), sql, args...)
}

// WaitUntilIdle waits until no job is left, so that everything that the runs have started has happened.
func (s *Server) WaitUntilIdle() {
	s.T.Helper()
	Until(s.T, "the jobs to end", func() bool {
		return s.Count("SELECT count(*) FROM river_job WHERE finalized_at IS NULL") == 0
	})
}

// Exec runs SQL on a connection.
func Exec(t *testing.T, conn *pgx.Conn, sql string, args ...any) {
	t.Helper()
	_, err := conn.Exec(t.Context(), sql, args...)
	NoError(t, err)
}

// Count runs a query for one number on a connection.
func Count(t *testing.T, conn *pgx.Conn, sql string, args ...any) int {
	t.Helper()
	var count int
	NoError(t, conn.QueryRow(t.Context(), sql, args...).Scan(&count))
	return count
}
