// Command bench measures a built Millrace from outside, through its public API
// and with its default settings, and fails if a figure misses its target.
//
// Usage: bench BINARY [WORDS]. With words, it takes only the measures whose names have them.
package main

import (
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

type measure struct {
	name, unit string
	target     float64
	atLeast    bool
	take       func(*server, *peer) (figure float64, remark string, err error)
}

var measures = []measure{
	{"Idle server", "MB", 100, false, idleMemory},
	{"One run alone", "ms", 50, false, oneRunAlone},
	{"100 runs in flight", "steps/s", 2000, true, throughput},
	{"Idle server, after that load", "MB", 100, false, idleMemory},
	{"Latest timer", "ms late", 250, false, timerLateness},
	{"A foreach of 10,000", "s", 10, false, longForeach},
	{"Ten times the items", "times", 12, false, growth(items, 10_000)},
	{"Ten times the rounds", "times", 12, false, growth(rounds, 5_000)},
	{"Ten times the steps, in line", "times", 12, false, growth(stepsInLine, 2_000)},
	{"Ten times the steps, side by side", "times", 12, false, growth(stepsSideBySide, 2_000)},
	{"Peak memory", "MB", 500, false, peakMemory},
	{"Going on after kill -9", "s", 15, false, recovery},
	{"Memory, with 1,000 turns waiting", "MB", 500, false, whileTurnsWait(idleMemory)},
	{"Pace of other runs, with 1,000 turns waiting", "%", 80, true, paceBesideTurns},
	{"Storage for ten times the tool calls", "times", 12, false, turnStorage},
	{"Commands: what the sandbox adds", "ms", 50, false, sandboxCost},
	{"Commands: peak memory, for 1 GB of output", "MB", 300, false, loudCommand},
	{"Triggers: signed webhooks accepted", "a second", 1000, true, webhookRate},
	{"Triggers: a lone tick", "ms late", 250, false, tickLateness(1, time.Second, time.Millisecond)},
	{"Triggers: 10,000 ticks in one minute", "s", 15, false, tickLateness(10_000, 45*time.Second, time.Second)},
	{"Services: a sync of ten times the records", "times", 12, false, syncGrowth},
	{"Services: peak memory, after that sync", "MB", 500, false, peakMemory},
	{"Services: OAuth tokens for 100 steps at once", "tokens", 1, false, tokensFetched},
	{"Slowest page, with 100,000 runs", "ms", 100, false, slowestPage},
	{"Browser: a canvas of 200 steps opens", "ms", 1000, false, inBrowser(canvasOpens)},
	{"Browser: dragging on it", "frames dropped", 0, false, inBrowser(droppedFrames)},
	{"Browser: a step's change shows", "ms", 200, false, inBrowser(liveDelay)},
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: bench BINARY [WORDS]")
	}
	measures = slices.DeleteFunc(measures, func(m measure) bool { return !strings.Contains(m.name, strings.Join(os.Args[2:], " ")) })
	if err := bench(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func bench(binary string) error {
	p := newPeer()
	defer p.Close()
	s, err := newServer(binary)
	if err != nil {
		return err
	}
	defer s.close()

	table, missed := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0), 0
	fmt.Fprintf(table, "\n%s/%s, %d cores\tMeasured\tTarget\t\t\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	for _, m := range measures {
		log.Print(m.name, "…")
		figure, remark, err := m.take(s, p)
		if err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		bound, met, verdict := "≤", figure <= m.target, "ok"
		if m.atLeast {
			bound, met = "≥", figure >= m.target
		}
		if !met {
			verdict, missed = "MISSED", missed+1
		}
		fmt.Fprintf(table, "%s\t%.1f %s\t%s %.0f\t%s\t%s\n", m.name, figure, m.unit, bound, m.target, verdict, remark)
	}
	if err := table.Flush(); err != nil || missed == 0 {
		return err
	}
	return fmt.Errorf("%d targets were missed", missed)
}
