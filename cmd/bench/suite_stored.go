package main

import (
	"fmt"
	"log"
)

const storedRuns = 1_000_000

// slowestPage times the lists and a run's page once storedRuns runs are stored. It includes filters that
// match nothing, because those have the most rows to pass over.
func slowestPage(s *server, p *peer) (result, error) {
	if err := s.setUpAdmin(); err != nil {
		return result{}, err
	}
	oldestID, err := storeRuns(s, p)
	if err != nil {
		return result{}, err
	}
	paths := []string{
		"/",
		"/?period=month",
		"/workflows",
		"/workflows/chain",
		"/workflows/chain/runs",
		"/workflows/rare/runs",
		"/runs/" + oldestID,
		"/runs",
		"/runs?cursor=" + oldestID,
		"/runs?status=failed",
		"/runs?trigger=webhook",
		"/runs?since=24h&until=1h",
		"/runs?workflow=chain&status=failed",
		"/runs?workflow=rare&status=completed&trigger=manual",
		"/workflows/rare",
		"/runs?workflow=chain&status=completed&trigger=webhook&since=24h",
	}
	var slowest result
	for _, path := range paths {
		took, err := medianMilliseconds(21, func() error { return s.loadPage(path) })
		if err != nil {
			return result{}, err
		}
		if took > slowest.figure {
			slowest = result{figure: took, remark: "median of 21 of " + path}
		}
	}
	return slowest, nil
}

// storeRuns stores storedRuns runs of the chain, and one of the workflow "rare". It returns the id of the oldest.
func storeRuns(s *server, p *peer) (string, error) {
	if _, err := s.applyChain(p); err != nil {
		return "", err
	}
	original, err := s.startRun("chain", nil)
	if err != nil {
		return "", err
	}
	if err := s.await(original); err != nil {
		return "", err
	}
	if err := s.applySequence("rare", nil, p.step("/ok")); err != nil {
		return "", err
	}
	if err := s.run("rare"); err != nil {
		return "", err
	}
	if err := copyRun(s, original.ID); err != nil {
		return "", err
	}

	const countSQL = "SELECT min(id::text), count(*), (SELECT count(*) FROM visits) FROM runs"
	var oldestID string
	var runs, visits int
	if err := s.queryRow(countSQL, &oldestID, &runs, &visits); err != nil {
		return "", fmt.Errorf("count the stored runs: %w", err)
	}
	if runs < storedRuns {
		return "", fmt.Errorf("only %d runs were stored", runs)
	}
	log.Printf("  %d runs, with %d visits", runs, visits)
	return oldestID, nil
}

// copyRun copies a run, with its visits and attempts, once for each second of the last twelve days.
// Really running so many would take nearly an hour.
func copyRun(s *server, id string) error {
	// As in a real id, the first 48 bits of a copy's id are its time.
	sql := fmt.Sprintf(`
		SET session_replication_role = replica;
		CREATE TEMPORARY TABLE copies AS
		SELECT (lpad(to_hex((extract(epoch FROM at) * 1000)::bigint), 12, '0') || left(md5(n::text), 20))::uuid AS copy, at
		FROM generate_series(%[2]d, 1, -1) n, LATERAL (SELECT now() - make_interval(secs => n) AS at) t;
		INSERT INTO runs SELECT (populated).* FROM copies, LATERAL jsonb_populate_record(
			(SELECT r FROM runs r WHERE id = '%[1]s'),
			jsonb_build_object('id', copy, 'root_id', copy, 'started_at', at, 'finished_at', at)
		) populated;`, id, storedRuns)
	sql += copyRowsSQL("visits", id)
	sql += copyRowsSQL("attempts", id)
	if err := s.exec(sql); err != nil {
		return fmt.Errorf("copy the run: %w", err)
	}
	return s.vacuumAndCheckpoint()
}

// copyRowsSQL returns statements that give each copy the run's rows in a table. Its first column must be run_id.
func copyRowsSQL(table, runID string) string {
	return fmt.Sprintf(`
		CREATE TEMPORARY TABLE %[1]s_of_one AS SELECT * FROM %[1]s WHERE run_id = '%[2]s';
		ALTER TABLE %[1]s_of_one DROP COLUMN run_id;
		INSERT INTO %[1]s SELECT copy, o.*
		FROM copies, LATERAL (SELECT * FROM %[1]s_of_one WHERE copy IS NOT NULL OFFSET 0) o;`, table, runID)
}
