package e2e

import (
	"os"
	"os/exec"
	"testing"

	"millrace/app"
	. "millrace/app/e2e/apptest"
)

func TestAFullDiskIsNamed(t *testing.T) {
	t.Parallel()
	disk := os.Getenv("SMALL_DISK")
	if disk == "" { // The test runs again as nobody in a namespace, where mounting a disk takes no privilege.
		disk = t.TempDir()
		out, err := exec.Command("bwrap", "--unshare-user", "--uid", "65534", "--gid", "65534", "--dev-bind", "/", "/", "--size", "1048576", "--tmpfs", disk,
			"--setenv", "SMALL_DISK", disk, os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$").CombinedOutput()
		Contains(t, string(out), "--- PASS: "+t.Name())
		Equal(t, err, nil)
		return
	}
	m, origin := Serve(t, func(s *app.Settings) { s.DataDir = disk }), NewGitServer(t, "head -c 3000000 /dev/urandom > large")
	m.RunToFailure(m.Applyf("%s%s", CredentialYAML("git", origin.URL, GitToken), inOrder("", clone(""))), `{}`, "disk that holds the workspaces is full")
	m.RunToFailure(m.Apply(inOrder("", sh("head -c 3000000 /dev/zero > large"))), `{}`, "MILLRACE_DATA_DIR")
}
