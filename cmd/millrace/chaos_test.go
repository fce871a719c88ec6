package main

import (
	_ "embed"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	. "millrace/app/e2e/apptest"
	"millrace/db/embedded"
)

var (
	chaosSeed    = flag.Uint64("chaos.seed", 1, "chooses the runs and the faults")
	chaosRounds  = flag.Int("chaos.faults", 10, "how many faults to cause")
	runsPerFault = flag.Int("chaos.runs", 100, "how many runs to start around each fault")
)

const schedulesPerFault = 3

//go:embed testdata/chaos.yaml
var chaosWorkflows string

// wantResults gives, for each kind of run, the result that its input n must lead to. A kind is the name of
// a workflow in testdata/chaos.yaml, except that "webhook" is a delivery to the workflow "join".
var wantResults = map[string]func(n int) string{
	"join":     func(n int) string { return fmt.Sprint(2*n + 4) },
	"webhook":  func(n int) string { return fmt.Sprint(2*n + 4) },
	"each":     func(n int) string { return fmt.Sprintf("[%d,%d,%d,%d,%d]", 2*n, 2*n+2, 2*n+4, 2*n+6, 2*n+8) },
	"timer":    func(n int) string { return fmt.Sprint(2 * n) },
	"approval": func(n int) string { return fmt.Sprintf(`"%s %d"`, []string{"even", "odd"}[n%2], n) },
	"children": func(n int) string { return fmt.Sprintf("[%d,%d]", 2*n+4, 2*n+6) },
	"agent":    func(n int) string { return fmt.Sprintf(`"got %d"`, 2*n+4) },
	"once":     func(n int) string { return fmt.Sprint(2 * n) },
	"limited":  func(n int) string { return fmt.Sprint(2 * n) },
	"callback": func(n int) string { return fmt.Sprintf("[%d]", n) },
	"counter":  func(n int) string { return fmt.Sprint(n) },
	"folder":   func(n int) string { return fmt.Sprintf(`"%d"`, n) },
}

// chaos is three servers on one database, with a record of all that has been asked of them.
type chaos struct {
	*testing.T
	random        *rand.Rand
	postgres      *embedded.Folder
	databaseURL   string
	conn          *pgx.Conn
	nodes         [3]node
	webhookSecret string
	// schedules has the names of the scheduled workflows.
	schedules []string
	// background counts the goroutines that decide approvals and send callbacks.
	background sync.WaitGroup
	// calls counts all requests to the peer.
	calls atomic.Int64

	// The slices below have one entry for each run. Its index is the run's input n.
	kinds  []string
	runIDs []string
	// posts counts the POSTs that the peer got from the run. Only the kind "once" sends any.
	posts []atomic.Int64
}

// node is one of the servers. Its address stays the same when its process is replaced.
type node struct {
	shell   *shell
	proxy   *databaseProxy
	process *process
	url     string
}

func TestChaosLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	c := newChaos(t, binary, *chaosRounds)
	for _, finding := range c.runWithFaults(faults, 3*time.Minute) {
		t.Error(finding)
	}
}

// newChaos starts the database and the servers, and saves the workflows for that many rounds of one fault each.
func newChaos(t *testing.T, program string, rounds int) *chaos {
	runs := rounds * *runsPerFault
	c := &chaos{
		T:      t,
		random: rand.New(rand.NewPCG(*chaosSeed, 0)),
		runIDs: make([]string, runs),
		posts:  make([]atomic.Int64, runs),
	}
	kinds := slices.Sorted(maps.Keys(wantResults))
	for range runs {
		c.kinds = append(c.kinds, kinds[c.random.IntN(len(kinds))])
	}
	c.startPostgres()
	for i := range c.nodes {
		c.nodes[i] = c.startNode(i, program)
	}

	peer := httptest.NewServer(http.HandlerFunc(c.servePeer))
	t.Cleanup(c.background.Wait)
	t.Cleanup(peer.Close)
	c.applyWorkflows(peer.URL, rounds)
	return c
}

func (c *chaos) startPostgres() {
	folder, err := embedded.ClaimTemporary()
	NoError(c.T, err)
	c.Cleanup(folder.Release)
	server, err := folder.Start(c.Context(), embedded.Options{})
	NoError(c.T, err)
	c.Cleanup(server.Stop)
	c.postgres = folder
	c.databaseURL = server.URL()
}

func (c *chaos) startNode(index int, program string) node {
	proxy := newDatabaseProxy(c.T, c.databaseURL)
	sh := newShell(c.T,
		"MILLRACE_DATABASE_URL="+proxy.url,
		"MILLRACE_ALLOW_COMMANDS=true",
		"MILLRACE_ENCRYPTION_KEY="+strings.Repeat("k", 32),
	)
	sh.program = program
	sh.serverLog = c.newServerLog(index)
	p := sh.serve()
	sh.setEnv("MILLRACE_ADDR=" + strings.TrimPrefix(p.URL, "http://"))
	return node{shell: sh, proxy: proxy, process: p, url: p.URL}
}

// applyWorkflows saves testdata/chaos.yaml and the schedules. Each round has schedules that tick only when it
// rewinds them, and one more schedule ticks every minute.
func (c *chaos) applyWorkflows(peerURL string, rounds int) {
	const scheduledSpec = `triggers: {schedule: {enabled: true, overlap: true, cron: %q}}
steps: [{id: call, type: http, http: {url: %s/double/1}}]`
	var file strings.Builder
	file.WriteString(ModelYAML("m", "openai", peerURL))
	file.WriteString(strings.ReplaceAll(chaosWorkflows, "PEER", peerURL) + "\n---\n")
	crons := append(slices.Repeat([]string{DistantCron()}, schedulesPerFault*rounds), "* * * * *")
	for i, cron := range crons {
		name := fmt.Sprint("tick-", i)
		c.schedules = append(c.schedules, name)
		file.WriteString(WorkflowYAML(name, fmt.Sprintf(scheduledSpec, cron, peerURL)))
	}
	c.nodes[0].process.Apply(file.String())
	c.webhookSecret = c.nodes[0].process.NewWebhookSecret("join")
}

// newServerLog returns a file for a server's log, and shows the end of it if the test fails.
func (c *chaos) newServerLog(server int) io.Writer {
	file, err := os.Create(filepath.Join(c.TempDir(), "log"))
	NoError(c.T, err)
	c.Cleanup(func() {
		file.Close()
		if c.Failed() {
			text := fileText(c.T, file.Name())
			c.Logf("server %d:\n%s", server, text[max(0, len(text)-4000):])
		}
	})
	return file
}

// runWithFaults causes one fault in each round, while that round's runs are being started and worked. It then waits
// at most patience for the work to end, and returns what has gone wrong.
func (c *chaos) runWithFaults(faults []fault, patience time.Duration) []string {
	const startersPerRound = 10
	ctx := c.Context()
	c.background.Go(func() { c.decideApprovals(ctx) })
	var order []int // Each fault comes once before any comes again.
	for round := range len(c.runIDs) / *runsPerFault {
		firstRun := round * *runsPerFault
		strikeAtCall := c.calls.Load() + 1 + c.random.Int64N(60)
		var starters sync.WaitGroup
		for starter := range startersPerRound {
			starters.Go(func() {
				for n := firstRun + starter; n < firstRun+*runsPerFault; n += startersPerRound {
					c.runIDs[n] = c.startRun(ctx, n)
				}
			})
		}
		Until(c.T, "work to be going", func() bool { return c.calls.Load() >= strikeAtCall })
		RewindSchedules(c.T, c.connect(), 1, c.schedules[schedulesPerFault*round:schedulesPerFault*(round+1)]...)

		if len(order) == 0 {
			order = c.random.Perm(len(faults))
		}
		next := faults[order[0]]
		order = order[1:]
		victim := c.random.IntN(len(c.nodes))
		c.Logf("fault %d: %s (server %d)", round+1, next.name, victim)
		next.cause(c, &c.nodes[victim])
		starters.Wait()
	}
	return c.check(patience)
}
