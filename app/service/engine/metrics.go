package engine

import (
	"context"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"millrace/app/core/journal"
	"millrace/app/core/run"
)

// metrics count what this process has committed. No label names a tenant or a workflow, so their number is bounded.
type metrics struct {
	runs, tokens *prometheus.CounterVec
	steps        *prometheus.HistogramVec
}

func newMetrics() metrics {
	m := metrics{
		runs: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "millrace_runs_total",
			Help: "Runs that have ended.",
		}, []string{"status"}),
		tokens: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "millrace_tokens_total",
			Help: "Tokens of model calls.",
		}, []string{"direction"}),
		steps: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "millrace_step_seconds",
			Help:    "The time of a step, with its retries and waits.",
			Buckets: prometheus.ExponentialBuckets(0.005, 4, 12),
		}, []string{"type", "status"}),
	}
	// A rate needs a zero to start from.
	for _, status := range []run.Status{run.Completed, run.Failed, run.Cancelled} {
		m.runs.WithLabelValues(string(status))
	}
	m.tokens.WithLabelValues("input")
	m.tokens.WithLabelValues("output")
	return m
}

// Metrics returns the collectors of runs, steps and tokens.
func (e *Engine) Metrics() []prometheus.Collector {
	return []prometheus.Collector{e.metrics.runs, e.metrics.tokens, e.metrics.steps}
}

// observed is what a transaction will have done, if it commits.
type observed struct {
	ended []*lockedRun
	steps []stepTime
	usage journal.Usage
}

type stepTime struct {
	stepType string
	status   run.Status
	took     time.Duration
}

func (o *observed) add(r *lockedRun, effect run.Effect, now time.Time) {
	switch e := effect.(type) {
	case run.Finish:
		o.ended = append(o.ended, r)
	case run.RecordEntry:
		o.usage = o.usage.Plus(e.Entry.Usage)
	case run.RecordVisit:
		if s := r.def.Step(e.Step); s != nil && e.Status != run.Skipped {
			o.steps = append(o.steps, stepTime{stepType: s.Type.Name, status: e.Status, took: now.Sub(e.Began)})
		}
	}
}

// record counts what a transaction has committed, and logs each run's end.
// A failure's message stays out of the log, since it may quote the run's data.
func (m metrics) record(ctx context.Context, o observed) {
	for _, s := range o.steps {
		m.steps.WithLabelValues(s.stepType, string(s.status)).Observe(s.took.Seconds())
	}
	m.tokens.WithLabelValues("input").Add(float64(max(o.usage.Input, 0)))
	m.tokens.WithLabelValues("output").Add(float64(max(o.usage.Output, 0)))
	for _, r := range o.ended {
		m.runs.WithLabelValues(string(r.state.Status)).Inc()
		if r.state.Status == run.Failed {
			slog.WarnContext(ctx, "a run failed", "run", r.id, "workflow", r.workflowName, "step", r.state.Stop.Step)
		} else {
			slog.DebugContext(ctx, "a run ended", "run", r.id, "workflow", r.workflowName, "status", r.state.Status)
		}
	}
}
