package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

// leftovers count what must be gone once the work is done, and invariants what must never be.
var (
	leftovers = map[string]string{
		"runs have not ended":      "SELECT count(*) FROM runs WHERE finished_at IS NULL AND status <> 'queued'",
		"runs are still queued":    "SELECT count(*) FROM runs WHERE status = 'queued'",
		"jobs are left over":       "SELECT count(*) FROM river_job WHERE finalized_at IS NULL AND (queue <> 'tick' OR scheduled_at < now())",
		"slots are left over":      "SELECT count(*) FROM slots",
		"approvals are left open":  "SELECT count(*) FROM approvals WHERE closed_at IS NULL",
		"workspaces are left over": "SELECT count(*) FROM workspaces WHERE released_at IS NULL",
		"schedules have not exactly one next tick": `SELECT count(*) FROM schedules s WHERE 1 <> (
			SELECT count(*) FROM river_job WHERE queue = 'tick' AND finalized_at IS NULL AND args->>'workflow' = s.workflow_id::text)`,
	}
	invariants = map[string]string{
		"steps have two results": "SELECT count(*) - count(DISTINCT (run_id, step_id)) FROM visits",
		"requests have two results": `SELECT count(*) - count(DISTINCT (a.run_id, a.visit, a.item)) FROM attempts a
			JOIN visits v ON v.run_id = a.run_id AND v.number = a.visit WHERE v.step_id LIKE 'call%' AND a.stage = 'work' AND a.error = ''`,
		"steps started the wrong number of children": `SELECT count(*) FROM runs r JOIN resources w ON w.id = r.workflow_id
			WHERE r.status = 'completed' AND w.name IN ('agent', 'children')
			AND (SELECT count(*) FROM runs c WHERE c.root_id = r.id AND c.root_id <> c.id) <> CASE w.name WHEN 'agent' THEN 1 ELSE 2 END`,
		"runs did not count in the saved state": `SELECT count(*) - coalesce((SELECT (data::json->>'runs')::int FROM states), 0)
			FROM runs r JOIN resources w ON w.id = r.workflow_id WHERE w.name = 'counter'`,
		"scheduled runs did not complete": "SELECT count(*) FROM runs WHERE trigger = 'schedule' AND status IN ('failed', 'cancelled')",
		"ticks did not make one run": `SELECT count(*) FROM resources w WHERE name LIKE 'tick-%' AND NOT (
			SELECT count(at) = count(DISTINCT at) AND count(at) = CASE WHEN s.rule LIKE '* %' THEN coalesce(1 + extract(epoch FROM max(at) - min(at)) / 60, 0) ELSE 1 END
			FROM schedules s LEFT JOIN LATERAL (SELECT (payload::json->>'scheduledAt')::timestamptz AS at FROM runs WHERE workflow_id = w.id) r ON true
			WHERE s.workflow_id = w.id GROUP BY s.rule)`,
	}
)

func (c *chaos) count(queries map[string]string) (findings []string) {
	for what, sql := range queries {
		if n := Count(c.T, c.connect(), sql); n != 0 {
			findings = append(findings, fmt.Sprint(n, " ", what))
		}
	}
	return findings
}

func (c *chaos) check(patience time.Duration) []string {
	findings := c.leftOver()
	for deadline := time.Now().Add(patience); findings != nil && time.Now().Before(deadline); findings = c.leftOver() {
		time.Sleep(200 * time.Millisecond)
	}
	findings = append(findings, c.count(invariants)...)
	if runs := Count(c.T, c.connect(), "SELECT count(*) FROM runs WHERE trigger IN ('manual', 'webhook')"); runs != len(c.ids) {
		findings = append(findings, fmt.Sprintf("%d starts made %d runs", len(c.ids), runs))
	}
	unknown, certain := 0, 0
	for n, id := range c.ids {
		var r api.Run
		c.insist(c.Context(), n, http.MethodGet, api.Prefix+"/runs/"+id, "", Token, &r)
		switch once, posts := c.kinds[n] == "once", c.posts[n].Load(); {
		case posts > 1:
			findings = append(findings, fmt.Sprintf("the only attempt of run %s was sent %d times", id, posts))
		case once && r.Error != nil && strings.Contains(*r.Error, "outcome unknown"):
			unknown++
		case string(r.Result) != results[c.kinds[n]](n) || once && posts == 0:
			findings = append(findings, fmt.Sprintf("wrong result of %s(%d), run %s: %s %s %v", c.kinds[n], n, id, r.Status, r.Result, *cmp.Or(r.Error, new(""))))
		case once:
			certain++
		}
	}
	if unknown > certain {
		findings = append(findings, fmt.Sprintf("%d single attempts ended as unknown, and only %d completed", unknown, certain))
	}
	c.Logf("%d starts, %d runs with children and ticks, %d attempts cut off, of which %d single ones ended as unknown", len(c.ids),
		Count(c.T, c.connect(), "SELECT count(*) FROM runs"), Count(c.T, c.connect(), "SELECT count(*) FROM attempts WHERE error LIKE '%server stopped%'"), unknown)
	return findings
}

func (c *chaos) leftOver() []string {
	findings := c.count(leftovers)
	for _, n := range c.nodes {
		if folders, _ := filepath.Glob(filepath.Join(n.shell.dir, "data", "workspaces", "*-*")); len(folders) > 0 {
			findings = append(findings, fmt.Sprint(len(folders), " folders are left over"))
		}
	}
	return findings
}

// breakages are edits to the source, each with what the checker must then find.
var breakages = []struct{ file, old, broken, finding string }{
	{"app/core/run/attempt.go", "&& !a.step(v).Retry.RetryAfterInterrupt", "&& false", "was sent 2 times"},
	{"app/core/run/attempt.go", "Queued: t.Since, Error: t.Error}", "Queued: t.Since}", "requests have two results"},
	{"app/service/engine/start.go", "} else if l.Key == \"\" {", "} else if l.Key == \"\" || l.Trigger == Manual {", "starts made"},
	{"app/service/engine/recovery.go", "return e.report(t.RunID, run.Interrupted{Ref: t.Ref})", "if t.Visit > 1 { return nil }; return e.report(t.RunID, run.Interrupted{Ref: t.Ref})", "runs have not ended"},
	{"app/service/engine/workspace_life.go", "removed, err := e.Host.Remove(id)", "removed, err := false, error(nil)", "workspaces are left over"},
	{"db/slots.sql.go", "DELETE FROM slots WHERE", "UPDATE slots SET held = true WHERE", "slots are left over"},
	{"app/service/engine/memory.go", "!r.lineage.SkipsStateSave && began", "r.id[15] > 127 && began", "did not count in the saved state"},
	{"app/service/trigger/tick.go", "push(&f.runs, k.run)", "if k.run.ID()[15] > 127 { push(&f.runs, k.run) }", "ticks did not make one run"},
	{"db/parts.sql.go", "ORDER BY item)", "ORDER BY item DESC)", "wrong result of each"},
}

func TestBrokenEngineIsCaughtByChaos(t *testing.T) {
	dir, replaced := t.TempDir(), map[string]string{}
	for i, b := range breakages {
		source, _ := filepath.Abs("../../" + b.file)
		text, _ := os.ReadFile(cmp.Or(replaced[source], source))
		replaced[source] = filepath.Join(dir, fmt.Sprint(i, ".go"))
		if !bytes.Contains(text, []byte(b.old)) || os.WriteFile(replaced[source], bytes.Replace(text, []byte(b.old), []byte(b.broken), 1), 0o600) != nil {
			t.Fatalf("%s no longer has %q", b.file, b.old)
		}
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": replaced})
	Equal(t, os.WriteFile(dir+"/overlay.json", overlay, 0o600), nil)
	if out, err := exec.Command("go", "build", "-overlay", dir+"/overlay.json", "-o", dir+"/broken", ".").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	findings := strings.Join(newChaos(t, dir+"/broken", 12).play([]fault{kill, kill, loseCommitReply}, 20*time.Second), "\n")
	for _, b := range breakages {
		if !strings.Contains(findings, b.finding) {
			t.Errorf("breaking %s went unnoticed: nothing says %q", b.file, b.finding)
		}
	}
}
