package main

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

// leftovers counts the things that must be gone once the work is done. Each key completes a sentence such as "3 …".
var leftovers = map[string]string{
	"runs have not ended":      "SELECT count(*) FROM runs WHERE finished_at IS NULL AND status <> 'queued'",
	"runs are still queued":    "SELECT count(*) FROM runs WHERE status = 'queued'",
	"slots are left over":      "SELECT count(*) FROM slots",
	"approvals are left open":  "SELECT count(*) FROM approvals WHERE closed_at IS NULL",
	"workspaces are left over": "SELECT count(*) FROM workspaces WHERE released_at IS NULL",
	"jobs are left over": `
		SELECT count(*) FROM river_job WHERE finalized_at IS NULL AND (queue <> 'tick' OR scheduled_at < now())`,
	"schedules have not exactly one next tick": `
		SELECT count(*) FROM schedules s WHERE 1 <> (
			SELECT count(*) FROM river_job
			WHERE queue = 'tick' AND finalized_at IS NULL AND args->>'workflow' = s.workflow_id::text)`,
}

// violations counts the things that must never happen.
var violations = map[string]string{
	"steps have two results": `
		SELECT count(*) - count(DISTINCT (run_id, step_id)) FROM visits`,
	"requests have two results": `
		SELECT count(*) - count(DISTINCT (a.run_id, a.visit, a.item))
		FROM attempts a JOIN visits v ON v.run_id = a.run_id AND v.number = a.visit
		WHERE v.step_id LIKE 'call%' AND a.stage = 'work' AND a.error = ''`,
	"steps started the wrong number of children": `
		SELECT count(*) FROM runs r JOIN resources w ON w.id = r.workflow_id
		WHERE r.status = 'completed' AND w.name IN ('agent', 'children')
			AND (SELECT count(*) FROM runs c WHERE c.root_id = r.id AND c.root_id <> c.id)
				<> CASE w.name WHEN 'agent' THEN 1 ELSE 2 END`,
	"runs did not count in the saved state": `
		SELECT count(*) - coalesce((SELECT (data::json->>'runs')::int FROM states), 0)
		FROM runs r JOIN resources w ON w.id = r.workflow_id WHERE w.name = 'counter'`,
	"scheduled runs did not complete": `
		SELECT count(*) FROM runs WHERE trigger = 'schedule' AND status IN ('failed', 'cancelled')`,
	// The schedule that ticks every minute must have a run for each minute, and each of the others exactly one.
	"ticks did not make one run": `
		SELECT count(*) FROM resources w WHERE name LIKE 'tick-%' AND NOT (
			SELECT count(at) = count(DISTINCT at) AND count(at) = CASE
				WHEN s.rule LIKE '* %' THEN coalesce(1 + extract(epoch FROM max(at) - min(at)) / 60, 0)
				ELSE 1 END
			FROM schedules s LEFT JOIN LATERAL (
				SELECT (payload::json->>'scheduledAt')::timestamptz AS at FROM runs WHERE workflow_id = w.id
			) r ON true
			WHERE s.workflow_id = w.id GROUP BY s.rule)`,
}

// check waits at most patience for the work to end, and returns a sentence for each thing that is wrong.
func (c *chaos) check(patience time.Duration) []string {
	deadline := time.Now().Add(patience)
	findings := c.findLeftovers()
	for len(findings) > 0 && time.Now().Before(deadline) {
		time.Sleep(200 * time.Millisecond)
		findings = c.findLeftovers()
	}
	findings = append(findings, c.findNonZero(violations)...)
	if runs := c.count("SELECT count(*) FROM runs WHERE trigger IN ('manual', 'webhook')"); runs != len(c.runIDs) {
		findings = append(findings, fmt.Sprintf("%d starts made %d runs", len(c.runIDs), runs))
	}
	return append(findings, c.checkResults()...)
}

// checkResults compares each run's result with the right one. A run of the kind "once" has a single attempt,
// so it may end with an unknown outcome instead, as long as at least half of them complete.
func (c *chaos) checkResults() []string {
	var findings []string
	var onceUnknown, onceCompleted int
	for n, id := range c.runIDs {
		var r api.Run
		get := chaosCall{key: n, method: http.MethodGet, path: api.Prefix + "/runs/" + id, token: Token}
		c.callUntilAnswered(c.Context(), get, &r)
		failure := ""
		if r.Error != nil {
			failure = *r.Error
		}
		kind := c.kinds[n]
		isOnce := kind == "once"
		posts := c.posts[n].Load()
		switch {
		case posts > 1:
			findings = append(findings, fmt.Sprintf("the only attempt of run %s was sent %d times", id, posts))
		case isOnce && strings.Contains(failure, "outcome unknown"):
			onceUnknown++
		case string(r.Result) != wantResults[kind](n), isOnce && posts == 0:
			findings = append(findings,
				fmt.Sprintf("wrong result of %s(%d), run %s: %s %s %s", kind, n, id, r.Status, r.Result, failure))
		case isOnce:
			onceCompleted++
		}
	}
	if onceUnknown > onceCompleted {
		findings = append(findings,
			fmt.Sprintf("%d single attempts ended as unknown, and only %d completed", onceUnknown, onceCompleted))
	}

	allRuns := c.count("SELECT count(*) FROM runs")
	cutOff := c.count("SELECT count(*) FROM attempts WHERE error LIKE '%server stopped%'")
	c.Logf("%d starts, %d runs with children and ticks, %d attempts cut off, of which %d single ones ended as unknown",
		len(c.runIDs), allRuns, cutOff, onceUnknown)
	return findings
}

func (c *chaos) findLeftovers() []string {
	findings := c.findNonZero(leftovers)
	for _, n := range c.nodes {
		folders, err := filepath.Glob(n.shell.path("data/workspaces/*-*"))
		NoError(c.T, err)
		if len(folders) > 0 {
			findings = append(findings, fmt.Sprint(len(folders), " folders are left over"))
		}
	}
	return findings
}

// findNonZero runs the queries, and returns a finding for each one that doesn't count 0.
func (c *chaos) findNonZero(queries map[string]string) []string {
	var findings []string
	for what, sql := range queries {
		if n := c.count(sql); n != 0 {
			findings = append(findings, fmt.Sprint(n, " ", what))
		}
	}
	return findings
}

func (c *chaos) count(sql string) int {
	return Count(c.T, c.connect(), sql)
}
