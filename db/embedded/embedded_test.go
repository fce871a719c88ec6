package embedded

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startServer starts PostgreSQL in a data folder. It is stopped when the test ends, or earlier by stop.
func startServer(t *testing.T, path string, options Options) (server *Server, stop func()) {
	t.Helper()
	folder, err := Claim(path)
	must(t, err)
	server, err = folder.Start(t.Context(), options)
	must(t, err)
	stop = func() {
		server.Stop()
		folder.Release()
	}
	t.Cleanup(stop)
	return server, stop
}

// connect waits up to a minute for a connection, since the server may be restarting.
func connect(t *testing.T, s *Server) *pgx.Conn {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for {
		conn, err := pgx.Connect(t.Context(), s.URL())
		if err == nil {
			return conn
		}
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(pollInterval)
	}
}

// query returns the one value that a statement gives, or "" if it gives no row.
func query(t *testing.T, s *Server, sql string) string {
	t.Helper()
	conn := connect(t, s)
	defer conn.Close(t.Context())
	var answer string
	if err := conn.QueryRow(t.Context(), sql).Scan(&answer); err != nil && !errors.Is(err, pgx.ErrNoRows) {
		t.Fatal(err)
	}
	return answer
}

func TestDataOutlastsRestartsInAnAwkwardFolder(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), strings.Repeat("dossier très 'long' ", 8), "数据")
	server, stop := startServer(t, path, Options{})
	query(t, server, "CREATE TABLE kept AS SELECT 'é' AS v")
	for name, want := range map[string]string{"fsync": "on", "synchronous_commit": "on", "listen_addresses": ""} {
		if got := query(t, server, "SHOW "+name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if _, err := Claim(path); err == nil || !strings.Contains(err.Error(), "in use by another Millrace") {
		t.Errorf("a second claim: %v", err)
	}

	pidFile := server.folder.pidFilePath()
	pid, _ := readPIDFile(pidFile)
	oldPIDFile, err := os.ReadFile(pidFile)
	must(t, err)
	must(t, syscall.Kill(pid, syscall.SIGKILL))
	if got := query(t, server, "TABLE kept"); got != "é" {
		t.Errorf("after a kill: %q", got)
	}
	stop()
	if _, err := os.Stat(server.socketDir); err == nil {
		t.Error("the socket's folder is left")
	}

	// After a reboot, the pid in the file may be any live process's, such as this one's.
	stale := strings.Replace(string(oldPIDFile), strconv.Itoa(pid), strconv.Itoa(os.Getpid()), 1)
	must(t, os.WriteFile(pidFile, []byte(stale), 0o600))
	server, _ = startServer(t, path, Options{})
	if got := query(t, server, "TABLE kept"); got != "é" {
		t.Errorf("after a restart: %q", got)
	}
}

func TestAnotherMajorVersionIsRefused(t *testing.T) {
	t.Parallel()
	folder, err := Claim(t.TempDir())
	must(t, err)
	defer folder.Release()
	must(t, os.MkdirAll(folder.clusterPath(), 0o700))
	must(t, os.WriteFile(filepath.Join(folder.clusterPath(), "PG_VERSION"), []byte("99\n"), 0o600))

	_, err = folder.Start(t.Context(), Options{Cache: t.TempDir()})
	if err == nil || !strings.Contains(err.Error(), "Install PostgreSQL 99") {
		t.Errorf("got %v", err)
	}
	if entries, _ := os.ReadDir(folder.path); len(entries) != 1 {
		t.Errorf("the folder now holds %v", entries)
	}
}
