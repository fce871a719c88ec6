package workspace_test

import (
	"fmt"
	"testing"

	"millrace/app/adapter/workspace"
	. "millrace/app/e2e/apptest"
)

func newLimitedFixture(t *testing.T) *fixture {
	f := newFixture(t, "offline")
	f.host.Limits = workspace.Limits{MemoryBytes: 64 << 20, Processes: 30, DiskBytes: 4 << 20}
	return f
}

// failure runs a command line that must exceed a limit, and returns the error's text.
func (f *fixture) failure(line string) string {
	f.t.Helper()
	_, _, err := f.run(f.t.Context(), "", line, ignoreText)
	return fmt.Sprint(err)
}

func TestSandboxNamesTheLimitThatWasHit(t *testing.T) {
	const memory = "64 MiB of memory. Have it use less, or ask the operator to raise MILLRACE_SANDBOX_MEMORY"
	const hold30MiB = `python3 -c 'import time; a = b"x" * (30 << 20); time.sleep(60)'`
	lines := map[string]string{
		// Each of the three fits by itself.
		`for i in 1 2 3; do ` + hold30MiB + ` & done; wait`:                                    memory,
		`head -c 80M /dev/zero > /dev/shm/f; sleep 60`:                                         memory,
		`for i in {1..40}; do sleep 60 & done; wait`:                                           "MILLRACE_SANDBOX_PROCESSES",
		`python3 -c 'import threading; [threading.Timer(60, int).start() for _ in range(40)]'`: "30 processes and threads",
		`for i in {1..600}; do head -c 500K /dev/zero >> /tmp/f; sleep 0.1; done; rm /tmp/f`:   "MILLRACE_SANDBOX_DISK",
		`mkdir -m 700 own; head -c 3M /dev/zero | tee own/f > ~/f`:                             "4 MiB of disk",
	}
	for line, want := range lines {
		Contains(t, newLimitedFixture(t).failure(line), want)
	}
}

func TestSandboxCountsOnlyWhatIsUsed(t *testing.T) {
	f := newLimitedFixture(t)
	// It reserves 8 GiB, and four processes share 30 MiB.
	const reservesAndForks = `python3 -c 'import mmap, os, time
reserved = mmap.mmap(-1, 8 << 30, flags=mmap.MAP_PRIVATE, prot=0); a = b"x" * (30 << 20); os.fork(); os.fork(); time.sleep(1)'`
	const sparseAndLinked = `truncate -s 1G sparse; head -c 3M /dev/zero > f; ln f g; ln -s /usr usr`
	Equal(t, f.sh("%s && %s && echo fits", reservesAndForks, sparseAndLinked), "fits\n")

	Contains(t, f.failure("cp f h"), "MILLRACE_SANDBOX_DISK")
	Equal(t, f.sh("sleep 1.2; rm h; echo cleared"), "cleared\n")
}

func TestSandboxYieldsToTheServerWhenTheMachineIsFull(t *testing.T) {
	f := newLimitedFixture(t)
	Equal(t, f.sh("cat /proc/self/oom_score_adj"), "1000\n")
	const existing = "$(cut -d/ -f2 /proc/loadavg | cut -d' ' -f1)"
	Equal(t, f.sh("limit=$(ulimit -Hu); [ $limit -lt $((%s + 4000)) ] && echo capped", existing), "capped\n")
}

func TestTheHostRunnerHasNoLimits(t *testing.T) {
	f := newFixture(t, "host")
	f.host.Limits = workspace.Limits{MemoryBytes: 1, Processes: 1, DiskBytes: 1}
	Equal(t, f.sh("echo free > f; sleep 0.3; cat f"), "free\n")
}
