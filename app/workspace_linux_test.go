package app_test

import (
	"syscall"
	"testing"

	"millrace/app"
	. "millrace/app/apptest"
)

func TestAFullDiskIsNamed(t *testing.T) {
	t.Parallel()
	disk := t.TempDir()
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=1m"); err != nil {
		t.Skipf("a small disk can't be mounted: %v", err)
	}
	t.Cleanup(func() { Equal(t, syscall.Unmount(disk, syscall.MNT_DETACH), nil) })
	m, origin := Serve(t, func(s *app.Settings) { s.DataDir = disk }), NewOrigin(t, "head -c 3000000 /dev/urandom > large")
	m.Failure(m.Apply("%s%s", Credential("git", origin.URL, GitToken), inOrder("", clone(""))), `{}`, "disk that holds the workspaces is full")
	m.Failure(m.Apply("%s", inOrder("", sh("head -c 3000000 /dev/zero > large"))), `{}`, "MILLRACE_DATA_DIR")
}
