package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "millrace/app/e2e/apptest"
)

// breakage is a deliberate mistake in the engine's source.
type breakage struct {
	// file is relative to the repository's root.
	file string
	// The first occurrence of old in the file is replaced with broken.
	old    string
	broken string
	// finding is a part of what the chaos test must then report.
	finding string
}

var breakages = []breakage{
	{
		file:    "app/core/run/attempt.go",
		old:     "&& !a.step(v).Retry.RetryAfterInterrupt",
		broken:  "&& false",
		finding: "was sent 2 times",
	},
	{
		file:    "app/core/run/attempt.go",
		old:     "Queued: t.Since, Error: t.Error}",
		broken:  "Queued: t.Since}",
		finding: "requests have two results",
	},
	{
		file:    "app/service/engine/run_start.go",
		old:     `if l.Key == "" {`,
		broken:  `if l.Key == "" || l.Trigger == run.TriggerManual {`,
		finding: "starts made",
	},
	{
		file:    "app/service/engine/job_worker.go",
		old:     "return e.report(ctx, args.RunID, run.Interrupted{Ref: args.Ref})",
		broken:  "if args.Visit > 1 { return nil }; return e.report(ctx, args.RunID, run.Interrupted{Ref: args.Ref})",
		finding: "runs have not ended",
	},
	{
		file:    "app/service/engine/workspace_release.go",
		old:     "removed, err := e.config.Host.Remove(id)",
		broken:  "removed, err := false, error(nil)",
		finding: "workspaces are left over",
	},
	{
		file:    "db/slots.sql.go",
		old:     "DELETE FROM slots WHERE",
		broken:  "UPDATE slots SET held = true WHERE",
		finding: "slots are left over",
	},
	{
		file:    "app/service/engine/saved_state.go",
		old:     "r.meta.SkipsStateSave || outdated",
		broken:  "r.id[15] <= 127 || outdated",
		finding: "did not count in the saved state",
	},
	{
		file:    "app/service/trigger/schedule_tick.go",
		old:     "w.runs = append(w.runs, tk.run)",
		broken:  "if tk.run.ID()[15] > 127 { w.runs = append(w.runs, tk.run) }",
		finding: "ticks did not make one run",
	},
	{
		file:    "db/parts.sql.go",
		old:     "ORDER BY item)",
		broken:  "ORDER BY item DESC)",
		finding: "wrong result of each",
	},
}

// buildBrokenEngine builds the program with some breakages, and returns its path. The source is left as it is,
// because the build reads the changed files from an overlay.
func buildBrokenEngine(t *testing.T, breakages ...breakage) string {
	t.Helper()
	dir := t.TempDir()
	replacements := map[string]string{}
	for i, b := range breakages {
		source := RepoPath(b.file)
		// An earlier breakage may have changed the same file.
		text := fileText(t, cmp.Or(replacements[source], source))
		if !strings.Contains(text, b.old) {
			t.Fatalf("%s no longer has %q", b.file, b.old)
		}
		replacements[source] = filepath.Join(dir, fmt.Sprint(i, ".go"))
		NoError(t, os.WriteFile(replacements[source], []byte(strings.Replace(text, b.old, b.broken, 1)), 0o600))
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replacements})
	NoError(t, err)
	overlayFile := filepath.Join(dir, "overlay.json")
	NoError(t, os.WriteFile(overlayFile, overlay, 0o600))

	program := filepath.Join(dir, "broken")
	if out, err := exec.Command("go", "build", "-overlay", overlayFile, "-o", program, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return program
}

func TestBrokenEngineIsCaughtByChaos(t *testing.T) {
	const rounds = 12
	c := newChaos(t, buildBrokenEngine(t, breakages...), rounds)
	findings := strings.Join(c.runWithFaults([]fault{kill, kill, loseCommitReply}, 20*time.Second), "\n")
	for _, b := range breakages {
		if !strings.Contains(findings, b.finding) {
			t.Errorf("breaking %s went unnoticed: nothing says %q", b.file, b.finding)
		}
	}
}

// Both of these mistakes leave runs without a job, so each is built alone, and meets only the fault that should show it.
func TestBrokenEngineIsCaughtAtTheHandOff(t *testing.T) {
	for name, c := range map[string]struct {
		breakage
		fault fault
	}{
		"a job that was handed off is not marked as running": {
			breakage: breakage{file: "app/service/queue/sql.go", old: "1, 'running', 25", broken: "1, 'pending', 25"},
			fault:    killAtCommit,
		},
		"a server takes all of its jobs for begun": {
			breakage: breakage{file: "app/service/queue/recovery.go", old: "job.Ours && isWorked:", broken: "job.Ours || isWorked:"},
			fault:    loseCommitReply,
		},
	} {
		t.Run(name, func(t *testing.T) {
			const rounds = 3
			chaos := newChaos(t, buildBrokenEngine(t, c.breakage), rounds)
			Contains(t, strings.Join(chaos.runWithFaults([]fault{c.fault}, 15*time.Second), "\n"), "runs have not ended")
		})
	}
}
