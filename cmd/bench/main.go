// Command bench measures a built Millrace from outside, through its public API
// and with its default settings, and fails if a figure misses its target.
//
// Usage: bench BINARY [SUITE...]. Without names, it takes all of the suites.
package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"runtime"
	"slices"
	"text/tabwriter"
	"time"
)

// take gives a figure, and a remark on it.
type take func(*server, *peer) (figure float64, remark string, err error)

type measure struct {
	name, unit string
	target     float64
	atLeast    bool
	take       take
}

// suite is measures that share a fresh server, and build on one another.
type suite struct {
	name     string
	measures []measure
}

var suites = []suite{
	{"race", []measure{
		{"100 runs in flight, beside DBOS", "times its pace", 1.2, true, againstDBOS(pace(roundTime), "steps/s")},
		{"One run alone, beside DBOS", "times its time", 2.5, false, againstDBOS(alone, "ms")},
		{"Statements per step", "", 3, false, costOfAStep},
	}},
	{"runs", []measure{
		{"Idle server", "MB", 100, false, idleMemory},
		{"One run alone", "ms", 50, false, single(alone)},
		{"100 runs in flight", "steps/s", 2000, true, single(pace(20 * time.Second))},
		{"Idle server, after that load", "MB", 100, false, idleMemory},
		{"Latest timer", "ms late", 250, false, timerLateness},
		{"A foreach of 10,000", "s", 10, false, longForeach},
		{"Ten times the items", "times", 12, false, growth(items, 10_000)},
		{"Ten times the rounds", "times", 12, false, growth(rounds, 5_000)},
		{"Ten times the steps, in line", "times", 12, false, growth(stepsInLine, 2_000)},
		{"Ten times the steps, side by side", "times", 12, false, growth(stepsSideBySide, 2_000)},
		{"Peak memory", "MB", 500, false, peakMemory},
		{"Going on after kill -9", "s", 15, false, recovery},
	}},
	{"agents", []measure{
		{"Memory, with 1,000 turns waiting", "MB", 500, false, whileTurnsWait(idleMemory)},
		{"Pace of other runs, with 1,000 turns waiting", "%", 80, true, paceBesideTurns},
		{"Storage for ten times the tool calls", "times", 12, false, turnStorage},
	}},
	{"commands", []measure{
		{"What the sandbox adds", "ms", 50, false, sandboxCost},
		{"Peak memory, for 1 GB of output", "MB", 300, false, loudCommand},
	}},
	{"triggers", []measure{
		{"Signed webhooks accepted", "a second", 1000, true, webhookRate},
		{"A lone tick", "ms late", 250, false, tickLateness(1, time.Second, time.Millisecond)},
		{"10,000 ticks in one minute", "s", 15, false, tickLateness(10_000, 45*time.Second, time.Second)},
	}},
	{"services", []measure{
		{"A sync of ten times the records", "times", 12, false, syncGrowth},
		{"Peak memory, after that sync", "MB", 500, false, peakMemory},
		{"OAuth tokens for 100 steps at once", "tokens", 1, false, tokensFetched},
		{"Peak memory, for large replies at once", "MB", 2000, false, largeReplies},
	}},
	{"browser", []measure{
		{"A canvas of 200 steps opens", "ms", 1000, false, inBrowser(canvasOpens)},
		{"Dragging on it", "frames dropped", 0, false, inBrowser(droppedFrames)},
		{"A step's change shows", "ms", 200, false, inBrowser(liveDelay)},
	}},
	{"waiting", []measure{
		{"Memory, with 100,000 runs waiting", "MB", 200, false, waitingMemory},
		{"CPU, while they wait", "%", 3, false, idleCPU},
		{"Pace beside them", "%", 90, true, besideEmpty},
	}},
	{"stored", []measure{
		{"Slowest page, with 1,000,000 runs", "ms", 100, false, slowestPage},
		{"Pace beside them", "%", 80, true, besideEmpty},
	}},
	// The margins are for a machine's noise.
	{"soak", []measure{
		{"Pace, after ten minutes at full load", "%", 95, true, soak(func(m soaked) float64 { return m.pace }, "steps/s")},
		{"Memory", "%", 110, false, soak(func(m soaked) float64 { return m.megabytes }, "MB")},
		{"Size of the job table", "%", 125, false, soak(func(m soaked) float64 { return m.jobMegabytes }, "MB")},
	}},
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: bench BINARY [SUITE...]")
	}
	table, missed := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0), 0
	fmt.Fprintf(table, "\n%s/%s, %d cores\tMeasured\tTarget\t\t\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	for _, s := range chosen(os.Args[2:]) {
		misses, err := s.take(os.Args[1], table)
		if missed += misses; err != nil {
			log.Fatal(errors.Join(err, table.Flush()))
		}
	}
	if err := table.Flush(); err != nil {
		log.Fatal(err)
	} else if missed > 0 {
		log.Fatalf("%d targets were missed", missed)
	}
}

func chosen(names []string) (some []suite) {
	for _, name := range names {
		i := slices.IndexFunc(suites, func(s suite) bool { return s.name == name })
		if i < 0 {
			log.Fatalf("There is no suite %q. docs/performance.md lists them.", name)
		}
		some = append(some, suites[i])
	}
	if some == nil {
		return suites
	}
	return some
}

func (suite suite) take(binary string, table io.Writer) (missed int, _ error) {
	p := newPeer()
	defer p.Close()
	s, err := newServer(binary)
	if err != nil {
		return 0, err
	}
	defer s.close()
	for _, m := range suite.measures {
		log.Print(suite.name, ": ", m.name, "…")
		figure, remark, err := m.take(s, p)
		if err != nil {
			return missed, fmt.Errorf("%s: %w", m.name, err)
		}
		bound, met, verdict := "≤", figure <= m.target, "ok"
		if m.atLeast {
			bound, met = "≥", figure >= m.target
		}
		if !met {
			verdict, missed = "MISSED", missed+1
		}
		fmt.Fprintf(table, "%s: %s\t%.2f %s\t%s %g\t%s\t%s\n", suite.name, m.name, figure, m.unit, bound, m.target, verdict, remark)
	}
	return missed, nil
}
