// Command bench measures a built Millrace from outside, through its public API
// and with its default settings, and fails if a figure misses its target.
//
// Usage: bench BINARY [SUITE...]. Without names, it runs all of the suites.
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
)

// result is what a benchmark measured, with a remark to print beside the figure.
type result struct {
	figure float64
	remark string
}

// measureFunc takes one measurement of a server, whose HTTP steps call the peer.
type measureFunc func(*server, *peer) (result, error)

// benchmark is one row of the report.
type benchmark struct {
	name    string
	unit    string
	target  target
	measure measureFunc
}

// target is the limit that a figure must keep to.
type target struct {
	limit     float64
	isMinimum bool
}

func atLeast(limit float64) target { return target{limit: limit, isMinimum: true} }

func atMost(limit float64) target { return target{limit: limit} }

func (t target) metBy(figure float64) bool {
	if t.isMinimum {
		return figure >= t.limit
	}
	return figure <= t.limit
}

func (t target) String() string {
	if t.isMinimum {
		return fmt.Sprintf("≥ %g", t.limit)
	}
	return fmt.Sprintf("≤ %g", t.limit)
}

// suite is a list of benchmarks that share a fresh server. They run in order, and each may rely on
// what the earlier ones left there.
type suite struct {
	name       string
	benchmarks []benchmark
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: bench BINARY [SUITE...]")
	}
	binary := os.Args[1]
	selected := selectSuites(os.Args[2:])

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "\n%s/%s, %d cores\tMeasured\tTarget\t\t\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	totalMissed := 0
	for _, s := range selected {
		missed, err := s.run(binary, table)
		if err != nil {
			flushErr := table.Flush() // The rows so far are still worth reading.
			log.Fatal(errors.Join(err, flushErr))
		}
		totalMissed += missed
	}
	if err := table.Flush(); err != nil {
		log.Fatal(err)
	}
	if totalMissed > 0 {
		log.Fatalf("%d targets were missed", totalMissed)
	}
}

// selectSuites returns the named suites, or all of them if there are no names.
func selectSuites(names []string) []suite {
	if len(names) == 0 {
		return suites
	}
	var selected []suite
	for _, name := range names {
		i := slices.IndexFunc(suites, func(s suite) bool { return s.name == name })
		if i < 0 {
			log.Fatalf("There is no suite %q. docs/performance.md lists them.", name)
		}
		selected = append(selected, suites[i])
	}
	return selected
}

// run writes a row to the table for each benchmark, and returns how many missed their targets.
func (s suite) run(binary string, table io.Writer) (int, error) {
	p := newPeer()
	defer p.Close()
	srv, err := newServer(binary)
	if err != nil {
		return 0, err
	}
	defer srv.close()

	missed := 0
	for _, b := range s.benchmarks {
		log.Print(s.name, ": ", b.name, "…")
		got, err := b.measure(srv, p)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", b.name, err)
		}
		verdict := "ok"
		if !b.target.metBy(got.figure) {
			verdict = "MISSED"
			missed++
		}
		fmt.Fprintf(table, "%s: %s\t%.2f %s\t%s\t%s\t%s\n", s.name, b.name, got.figure, b.unit, b.target, verdict, got.remark)
	}
	return missed, nil
}
