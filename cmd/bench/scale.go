package main

import (
	"errors"
	"fmt"
	"log"
	"time"
)

const (
	waitingRuns = 100_000
	storedRuns  = 1_000_000
	soakMinutes = 10
)

// waitingMemory leaves half of the runs on a timer of a day, and half on an approval.
func waitingMemory(s *server, p *peer) (float64, string, error) {
	err := errors.Join(s.apply("asleep", nil, object{"type": "delay", "delay": object{"seconds": 86_400}}), s.apply("asking", nil, object{"type": "approval", "approval": object{}}))
	err = errors.Join(err, together(func(i int) (err error) {
		for n := 0; n < waitingRuns/inFlight && err == nil; n++ {
			_, err = s.begin([]string{"asleep", "asking"}[i%2], nil)
		}
		return err
	}))
	for waiting := 0; waiting < waitingRuns && err == nil; time.Sleep(time.Second) {
		err = s.query("SELECT count(*) FROM runs WHERE status = 'waiting'", &waiting)
	}
	if err = errors.Join(err, s.settle()); err != nil {
		return 0, "", err
	}
	return idleMemory(s, p)
}

// settle does at once what PostgreSQL would have spread over the weeks in which so much data comes.
func (s *server) settle() error { return errors.Join(s.exec("VACUUM ANALYZE"), s.exec("CHECKPOINT")) }

func idleCPU(s *server, _ *peer) (float64, string, error) {
	const watched = 30 * time.Second
	for jobs := 1; jobs > 0; time.Sleep(time.Second) { // Clearing away the jobs that started the runs is not idling.
		if err := s.query("SELECT count(*) FROM river_job WHERE state = 'completed'", &jobs); err != nil {
			return 0, "", err
		}
	}
	settleErr := s.settle()
	before, beforeErr := s.cpuTime()
	time.Sleep(watched)
	after, err := s.cpuTime()
	return 100 * (after - before).Seconds() / watched.Seconds(), "of one core, with PostgreSQL", errors.Join(settleErr, beforeErr, err)
}

// besideEmpty races the server against a second one, which has nothing stored.
func besideEmpty(s *server, p *peer) (float64, string, error) {
	empty, err := newServer(s.binary)
	if err != nil {
		return 0, "", err
	}
	defer empty.close()
	onFull, fullErr := s.chain(p)
	onEmpty, emptyErr := empty.chain(p)
	a, b, err := race(pace(roundTime), p, onFull, onEmpty)
	return 100 * a / b, fmt.Sprintf("%.0f steps/s, and %.0f on an empty database", a, b), errors.Join(fullErr, emptyErr, err)
}

// store multiplies one real run of the chain, with its visits and attempts, over the last twelve days. Running so many would take nearly an hour.
func store(s *server, id string) error {
	return errors.Join(s.exec(fmt.Sprintf(`
		SET session_replication_role = replica;
		CREATE TEMPORARY TABLE copies AS
		SELECT (lpad(to_hex((extract(epoch FROM at) * 1000)::bigint), 12, '0') || left(md5(n::text), 20))::uuid AS copy, at
		FROM generate_series(%[2]d, 1, -1) n, LATERAL (SELECT now() - make_interval(secs => n) AS at) t;
		INSERT INTO runs SELECT (populated).* FROM copies,
			LATERAL jsonb_populate_record((SELECT r FROM runs r WHERE id = '%[1]s'), jsonb_build_object('id', copy, 'root_id', copy, 'started_at', at, 'finished_at', at)) populated;
		%[3]s %[4]s`, id, storedRuns, copyRows("visits", id), copyRows("attempts", id))), s.settle())
}

// copyRows is for a table whose first column is the run's id.
func copyRows(table, id string) string {
	return fmt.Sprintf(`
		CREATE TEMPORARY TABLE %[1]s_of_one AS SELECT * FROM %[1]s WHERE run_id = '%[2]s';
		ALTER TABLE %[1]s_of_one DROP COLUMN run_id;
		INSERT INTO %[1]s SELECT copy, o.* FROM copies, LATERAL (SELECT * FROM %[1]s_of_one WHERE copy IS NOT NULL OFFSET 0) o;`, table, id)
}

// soaked is one minute at full load, and how things stood after it.
type soaked struct{ pace, megabytes, jobs, jobMegabytes float64 }

// soak keeps up the load, and then compares figures of its last three minutes with those of minutes two to four.
func soak(figure func(soaked) float64, unit string) take {
	return func(s *server, p *peer) (float64, string, error) {
		run, err := s.chain(p)
		for len(s.soaked) < soakMinutes && err == nil {
			var m soaked
			var errs [3]error
			m.pace, errs[0] = pace(time.Minute)(run, p)
			m.megabytes, errs[1] = s.resident()
			errs[2] = s.query("SELECT count(*), pg_total_relation_size('river_job') / 1e6 FROM river_job", &m.jobs, &m.jobMegabytes)
			log.Printf("  %.0f steps/s, %.0f MB resident, %.0f jobs in %.0f MB", m.pace, m.megabytes, m.jobs, m.jobMegabytes)
			s.soaked, err = append(s.soaked, m), errors.Join(errs[:]...)
		}
		if err != nil {
			return 0, "", err
		}
		var all []float64
		for _, m := range s.soaked {
			all = append(all, figure(m))
		}
		early, late := median(all[1:4]), median(all[soakMinutes-3:])
		return 100 * late / early, fmt.Sprintf("%.0f %s early, %.0f late", early, unit, late), nil
	}
}
