package e2e

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"millrace/app"
	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

func TestBadSettingsAreRefusedAndChangeNothing(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	listener.Close()
	newer := Serve(t).Settings.DatabaseURL
	if _, err := dbtest.Connect(t, newer).Exec(t.Context(), "INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)"); err != nil {
		t.Fatal(err)
	}
	for want, change := range map[string]func(*app.Settings){
		"Check that PostgreSQL is running":   func(s *app.Settings) { s.DatabaseURL = "postgres://me:hunter2@" + listener.Addr().String() + "/db" },
		"MILLRACE_DATABASE_URL is not valid": func(s *app.Settings) { s.DatabaseURL = "postgres://me:hunter2%@host/db" },
		"a newer Millrace":                   func(s *app.Settings) { s.DatabaseURL = newer },
		"Set MILLRACE_ADDR":                  func(s *app.Settings) { s.Addr = strings.TrimPrefix(m.URL, "http://") },
		"MILLRACE_URL is":                    func(s *app.Settings) { s.URL = "flows.example.com" },
		"short enough to guess":              func(s *app.Settings) { s.AdminToken, s.Addr = "hunter2", ":0" },
		"at least 16 random":                 func(s *app.Settings) { s.AdminToken, s.URL = "hunter2         \n", "https://flows.example.com" },
		"no scheme, port or wildcard":        func(s *app.Settings) { s.AllowHosts = []string{"localhost:8099"} },
		"at least 32 random characters":      func(s *app.Settings) { s.EncryptionKey = "hunter2" },
		"is not the one that this database":  func(s *app.Settings) { s.EncryptionKey = strings.Repeat("hunter2", 5) },
		"Restore the file":                   func(*app.Settings) {},
	} {
		settings := m.Settings
		settings.DataDir = filepath.Join(t.TempDir(), "data")
		change(&settings)
		server, err := app.Serve(t.Context(), settings, io.Discard)
		if err == nil {
			server.Close()
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
		if _, err := os.Stat(settings.DataDir); err == nil {
			t.Errorf("%s: the data folder was made", want)
		}
	}
}

func TestAShortAdminTokenWorksOnThisMachineAndWithoutItsLineEnd(t *testing.T) {
	t.Parallel()
	settings := app.Settings{Addr: "localhost:0", AdminToken: "dev\r\n", StoreSettings: app.StoreSettings{DataDir: t.TempDir(), DatabaseURL: dbtest.MigratedURL(t)}}
	server, err := app.Serve(t.Context(), settings, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	caller, err := server.Accounts.ByToken(t.Context(), "dev")
	Equal(t, err, nil)
	Equal(t, caller.Name, "admin token")
}

func TestServersStartAndMigrateAtOnce(t *testing.T) {
	t.Parallel()
	store := app.StoreSettings{DatabaseURL: dbtest.URL(t), EncryptionKey: strings.Repeat("k", 32)}
	servers, errs := make([]*app.Server, 4), make([]error, 4)
	var starting sync.WaitGroup
	for i := range servers {
		settings := app.Settings{Addr: "127.0.0.1:0", AdminToken: Token, StoreSettings: store}
		settings.DataDir = t.TempDir()
		starting.Go(func() { servers[i], errs[i] = app.Serve(t.Context(), settings, io.Discard) })
	}
	starting.Wait()
	for i, s := range servers {
		if Equal(t, errs[i], nil); s != nil {
			t.Cleanup(s.Close)
			c := Client{T: t, URL: s.URL}
			Equal(t, c.RunForResult(c.Applyf(constant, "7"), `{}`), "7")
		}
	}
}
