package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"millrace/app/api"
	. "millrace/app/e2e/apptest"
	"millrace/db/embedded"
)

var (
	chaosSeed   = flag.Uint64("chaos.seed", 1, "chooses the runs and the faults")
	chaosRounds = flag.Int("chaos.faults", 8, "how many faults to cause, each among 100 new runs")
)

const runsPerFault = 100

//go:embed testdata/chaos.yaml
var chaosWorkflows string

// results gives, for each way of starting a run, the result for an input.
var results = map[string]func(n int) string{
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

// chaos is three servers on one database, with all that has been asked of them.
type chaos struct {
	*testing.T
	random    *rand.Rand
	postgres  *embedded.Folder
	url       string
	conn      *pgx.Conn
	nodes     [3]node
	secret    string
	schedules []string

	// kinds and ids are by the run's input n.
	kinds, ids []string
	people     sync.WaitGroup
	calls      atomic.Int64
	posts      []atomic.Int64
}

type node struct {
	shell   *shell
	wire    *databaseWire
	process *process
	url     string
}

func TestChaosLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	for _, finding := range newChaos(t, binary, *chaosRounds).play(faults, 3*time.Minute) {
		t.Error(finding)
	}
}

func newChaos(t *testing.T, program string, rounds int) *chaos {
	runs := rounds * runsPerFault
	c := &chaos{T: t, random: rand.New(rand.NewPCG(*chaosSeed, 0)), ids: make([]string, runs), posts: make([]atomic.Int64, runs)}
	for kinds := slices.Sorted(maps.Keys(results)); len(c.kinds) < runs; {
		c.kinds = append(c.kinds, kinds[c.random.IntN(len(kinds))])
	}
	var err error
	c.postgres, err = embedded.ClaimTemporary()
	c.must(err)
	t.Cleanup(c.postgres.Release)
	server, err := c.postgres.Start(t.Context(), embedded.Options{})
	c.must(err)
	t.Cleanup(server.Stop)
	c.url = server.URL()
	for i := range c.nodes {
		n := &c.nodes[i]
		n.wire = newDatabaseWire(t, c.url)
		n.shell = newShell(t, "MILLRACE_DATABASE_URL="+n.wire.url, "MILLRACE_ALLOW_COMMANDS=true", "MILLRACE_ENCRYPTION_KEY="+strings.Repeat("k", 32))
		n.shell.program, n.shell.log = program, c.log(i)
		n.process = n.shell.serve()
		n.url, n.shell.env = n.process.URL, append(n.shell.env, "MILLRACE_ADDR="+strings.TrimPrefix(n.process.URL, "http://"))
	}

	peer := httptest.NewServer(http.HandlerFunc(c.answer))
	t.Cleanup(c.people.Wait)
	t.Cleanup(peer.Close)
	files := []string{ModelYAML("m", "openai", peer.URL) + strings.ReplaceAll(chaosWorkflows, "PEER", peer.URL)}
	for i := range 3*rounds + 1 {
		cron := "* * * * *"
		if c.schedules = append(c.schedules, fmt.Sprint("tick-", i)); i < 3*rounds {
			cron = DistantCron()
		}
		files = append(files, fmt.Sprintf(`{kind: AgenticWorkflow, metadata: {name: tick-%d}, spec: {triggers: {schedule: {enabled: true, overlap: true, cron: %q}},
			steps: [{id: call, type: http, http: {url: %s/double/1}}]}}`, i, cron, peer.URL))
	}
	c.nodes[0].process.Apply(strings.ReplaceAll(strings.Join(files, "\n---\n"), "\n\t\t\t", " "))
	c.secret = c.nodes[0].process.NewWebhookSecret("join")
	return c
}

// log keeps a server's, and shows its end if the test fails.
func (c *chaos) log(server int) io.Writer {
	file, err := os.Create(filepath.Join(c.TempDir(), "log"))
	c.must(err)
	c.Cleanup(func() {
		if text, _ := os.ReadFile(file.Name()); file.Close() != nil || c.Failed() {
			c.Logf("server %d:\n%s", server, text[max(0, len(text)-4000):])
		}
	})
	return file
}

func (c *chaos) must(err error) {
	if c.Helper(); err != nil {
		c.Fatal(err)
	}
}

// answer is the outside world: a slow doubler, and a model that passes its prompt to a tool.
func (c *chaos) answer(w http.ResponseWriter, r *http.Request) {
	c.calls.Add(1)
	n, err := strconv.Atoi(path.Base(r.URL.Path))
	if err != nil {
		messages := JSONBody(r).Objects("messages")
		if last := append(messages, nil)[max(len(messages)-1, 0)]; last.Text("role") == "tool" {
			ModelReply("got "+last.Text("content"))(w, r)
		} else {
			ModelReply("", "workflow__join", `{"n": `+last.Text("content")+`}`)(w, r)
		}
		return
	}
	if _, token, ok := strings.Cut(r.FormValue("callback"), "/api/"); ok {
		c.people.Go(func() { c.insist(c.Context(), n, http.MethodPost, "/api/"+token, fmt.Sprintf("[%d]", n), "", nil) })
	}
	if r.Method == http.MethodPost {
		c.posts[n].Add(1)
		time.Sleep(300 * time.Millisecond) // So that faults often find one in flight.
	}
	time.Sleep(time.Duration(n%40) * time.Millisecond)
	Reply(http.StatusOK, fmt.Sprint(2*n))(w, r)
}

// play causes each fault while a batch of runs is being started and worked, and returns what has gone wrong.
func (c *chaos) play(faults []fault, patience time.Duration) []string {
	ctx := c.Context()
	c.people.Go(func() { c.approve(ctx) })
	var order []int
	for round := range len(c.ids) / runsPerFault {
		var starters sync.WaitGroup
		calls := c.calls.Load() + 1 + c.random.Int64N(60)
		for first := range 10 {
			starters.Go(func() {
				for n := round*runsPerFault + first; n < (round+1)*runsPerFault; n += 10 {
					c.ids[n] = c.start(ctx, n)
				}
			})
		}
		Until(c.T, "work to be going", func() bool { return c.calls.Load() >= calls })
		RewindSchedules(c.T, c.connect(), 1, c.schedules[3*round:3*round+3]...)
		if len(order) == 0 {
			order = c.random.Perm(len(faults))
		}
		f, victim := faults[order[0]], c.random.IntN(len(c.nodes))
		c.Logf("fault %d: %s (server %d)", round+1, f.name, victim)
		f.cause(c, &c.nodes[victim])
		starters.Wait()
		order = order[1:]
	}
	return c.check(patience)
}

func (c *chaos) start(ctx context.Context, n int) string {
	var started struct{ ID, RunID string }
	path, body, token := api.Prefix+"/workflows/"+c.kinds[n]+"/runs", fmt.Sprintf(`{"inputs": {"n": %d}}`, n), Token
	if c.kinds[n] == "webhook" {
		path, body, token = "/api/workflow-webhooks/default/default/join", fmt.Sprintf(`{"n": %d}`, n), c.secret
	}
	if status := c.insist(ctx, n, http.MethodPost, path, body, token, &started); status != http.StatusAccepted && ctx.Err() == nil {
		c.Errorf("run %d was answered with %d", n, status)
	}
	return started.ID + started.RunID
}

// approve grants the even numbers and refuses the odd.
func (c *chaos) approve(ctx context.Context) {
	for try := 0; ctx.Err() == nil; try++ {
		var open api.List[api.Approval]
		c.insist(ctx, try, http.MethodGet, api.Prefix+"/approvals", "", Token, &open)
		for _, a := range open.Items {
			n, _ := strconv.Atoi(a.Message)
			c.insist(ctx, n, http.MethodPost, api.Prefix+"/approvals/"+a.ID, fmt.Sprintf(`{"approved": %t, "note": "%d"}`, n%2 == 0, n), Token, nil)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// insist does as a good client would: after silence or a 503, it asks the next server, with the same key.
func (c *chaos) insist(ctx context.Context, key int, method, path, body, token string, reply any) (status int) {
	client := http.Client{Timeout: 2 * time.Second}
	for try := key; ctx.Err() == nil; try++ {
		request, _ := http.NewRequestWithContext(ctx, method, c.nodes[try%len(c.nodes)].url+path, strings.NewReader(body))
		request.Header = http.Header{"Authorization": {"Bearer " + token}, "Idempotency-Key": {fmt.Sprint(key)}}
		if response, err := client.Do(request); err == nil {
			text, err := io.ReadAll(response.Body)
			if response.Body.Close(); err == nil && response.StatusCode != http.StatusServiceUnavailable {
				if reply != nil && json.Unmarshal(text, reply) != nil || response.StatusCode >= http.StatusInternalServerError {
					c.Errorf("%s %s: %s", method, path, text)
				}
				return response.StatusCode
			}
		}
		time.Sleep(20 * time.Millisecond)
	}
	return 0
}
