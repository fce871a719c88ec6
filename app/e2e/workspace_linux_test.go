package e2e

import (
	"os"
	"os/exec"
	"testing"

	"millrace/app"
	. "millrace/app/e2e/apptest"
)

func TestAFullWorkspaceDiskIsNamed(t *testing.T) {
	t.Parallel()
	disk := os.Getenv("SMALL_DISK")
	if disk == "" {
		rerunWithSmallDisk(t)
		return
	}
	m := Serve(t, func(s *app.Settings) { s.DataDir = disk })
	serveGit(m, "head -c 3000000 /dev/urandom > large")
	clones := m.Apply(WorkspaceSpec("", CloneStep("")))
	m.RunToFailure(clones, `{}`, "disk that holds the workspaces is full")
	writes := m.Apply(WorkspaceSpec("", CommandStep("head -c 3000000 /dev/zero > large")))
	m.RunToFailure(writes, `{}`, "MILLRACE_DATA_DIR")
}

// rerunWithSmallDisk runs the test again with a disk of 1 MiB at $SMALL_DISK.
// It does so as nobody in a user namespace, where mounting a disk takes no privilege.
func rerunWithSmallDisk(t *testing.T) {
	t.Helper()
	disk := t.TempDir()
	out, err := exec.Command("bwrap",
		"--unshare-user", "--uid", "65534", "--gid", "65534", "--dev-bind", "/", "/",
		"--size", "1048576", "--tmpfs", disk, "--setenv", "SMALL_DISK", disk,
		os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$",
	).CombinedOutput()
	Contains(t, string(out), "--- PASS: "+t.Name())
	NoError(t, err)
}
