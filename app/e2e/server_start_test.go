package e2e

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"millrace/app"
	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

func TestBadSettingsAreRefusedAndChangeNothing(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	newer := Serve(t)
	newer.Exec("INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)")
	unreachable := "postgres://me:hunter2@127.0.0.1:" + freePort(t) + "/db"

	// No error may repeat a password or a key, and each of those here has "hunter2" in it.
	for _, test := range []struct {
		want   string
		change func(*app.Settings)
	}{
		{"Check that PostgreSQL is running", func(s *app.Settings) { s.DatabaseURL = unreachable }},
		{"MILLRACE_DATABASE_URL is not valid", func(s *app.Settings) { s.DatabaseURL = "postgres://me:hunter2%@host/db" }},
		{"a newer Millrace", func(s *app.Settings) { s.DatabaseURL = newer.Settings.DatabaseURL }},
		{"Set MILLRACE_ADDR", func(s *app.Settings) { s.Addr = strings.TrimPrefix(m.URL, "http://") }},
		{"MILLRACE_URL is", func(s *app.Settings) { s.URL = "flows.example.com" }},
		{"short enough to guess", func(s *app.Settings) {
			s.AdminToken = "hunter2"
			s.Addr = ":0"
		}},
		{"at least 16 random", func(s *app.Settings) {
			s.AdminToken = "hunter2         \n"
			s.URL = "https://flows.example.com"
		}},
		{"no scheme, port or wildcard", func(s *app.Settings) { s.AllowHosts = []string{"localhost:8099"} }},
		{"at least 32 random characters", func(s *app.Settings) { s.EncryptionKey = "hunter2" }},
		{"is not the one that this database", func(s *app.Settings) { s.EncryptionKey = strings.Repeat("hunter2", 5) }},
		{"Restore the file", func(*app.Settings) {}}, // The new data folder lacks the database's key.
	} {
		settings := m.Settings
		settings.DataDir = filepath.Join(t.TempDir(), "data")
		test.change(&settings)
		server, err := app.Serve(t.Context(), settings, io.Discard)
		if err == nil {
			server.Close()
			t.Errorf("the server started, want %q", test.want)
			continue
		}
		Contains(t, err.Error(), test.want)
		NotContains(t, err.Error(), "hunter2")
		if _, err := os.Stat(settings.DataDir); err == nil {
			t.Errorf("%s: the data folder was made", test.want)
		}
	}
}

func TestAShortAdminTokenWorksOnThisMachineAndWithoutItsLineEnd(t *testing.T) {
	t.Parallel()
	m := Serve(t, func(s *app.Settings) {
		s.Addr = "localhost:0"
		s.AdminToken = "dev\r\n"
	})
	Equal(t, Get[api.Me](m.WithToken("dev"), "/me").Name, "admin token")
}
