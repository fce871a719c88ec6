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

func start(t *testing.T, path string, options Options) (*Server, func()) {
	t.Helper()
	folder, err := Claim(path)
	if err != nil {
		t.Fatal(err)
	}
	server, err := folder.Start(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	stop := func() {
		server.Stop()
		folder.Release()
	}
	t.Cleanup(stop)
	return server, stop
}

func query(t *testing.T, s *Server, sql string) (answer string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), s.URL())
	for deadline := time.Now().Add(time.Minute); err != nil && time.Now().Before(deadline); time.Sleep(pollInterval) {
		conn, err = pgx.Connect(t.Context(), s.URL())
	}
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	if err := conn.QueryRow(t.Context(), sql).Scan(&answer); err != nil && !errors.Is(err, pgx.ErrNoRows) {
		t.Fatal(err)
	}
	return answer
}

func TestDataOutlastsRestartsInAnAwkwardFolder(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), strings.Repeat("dossier très 'long' ", 8), "数据")
	server, stop := start(t, path, Options{})
	query(t, server, "CREATE TABLE kept AS SELECT 'é' AS v")
	if got := query(t, server, "SELECT concat_ws(' ', current_setting('fsync'), current_setting('synchronous_commit'), current_setting('listen_addresses'))"); got != "on on " {
		t.Errorf("settings: %q", got)
	}
	if _, err := Claim(path); err == nil || !strings.Contains(err.Error(), "in use by another Millrace") {
		t.Errorf("a second claim: %v", err)
	}

	pidFile := filepath.Join(server.folder.cluster(), "postmaster.pid")
	pid, _ := readPidFile(pidFile)
	leftBehind, _ := os.ReadFile(pidFile)
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	if got := query(t, server, "TABLE kept"); got != "é" {
		t.Errorf("after a kill: %q", got)
	}
	stop()
	if _, err := os.Stat(server.socket); err == nil {
		t.Error("the socket's folder is left")
	}

	// After a reboot, the pid in the file may be any live process's, such as this one's.
	stale := strings.Replace(string(leftBehind), strconv.Itoa(pid), strconv.Itoa(os.Getpid()), 1)
	if err := os.WriteFile(pidFile, []byte(stale), 0o600); err != nil {
		t.Fatal(err)
	}
	server, _ = start(t, path, Options{})
	if got := query(t, server, "TABLE kept"); got != "é" {
		t.Errorf("after a restart: %q", got)
	}
}

func TestAnotherMajorVersionIsRefused(t *testing.T) {
	t.Parallel()
	folder, err := Claim(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer folder.Release()
	if err := errors.Join(os.MkdirAll(folder.cluster(), 0o700), os.WriteFile(filepath.Join(folder.cluster(), "PG_VERSION"), []byte("99\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	_, err = folder.Start(t.Context(), Options{Cache: t.TempDir()})
	if err == nil || !strings.Contains(err.Error(), "Install PostgreSQL 99") {
		t.Errorf("got %v", err)
	}
	if entries, _ := os.ReadDir(folder.path); len(entries) != 1 {
		t.Errorf("the folder now holds %v", entries)
	}
}
