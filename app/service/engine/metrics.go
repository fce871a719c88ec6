package engine

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"millrace/app/core/journal"
	"millrace/app/core/run"
	"millrace/db"
)

// metrics count what this process has committed. No label names a tenant or a workflow, so their number is bounded.
type metrics struct {
	runs, tokens *prometheus.CounterVec
	steps        *prometheus.HistogramVec
}

var (
	queueJobs = prometheus.NewDesc("millrace_queue_jobs", "Jobs that are due and not yet begun.", []string{"queue"}, nil)
	queueAge  = prometheus.NewDesc("millrace_queue_age_seconds", "How long the oldest of those has been due.", []string{"queue"}, nil)
)

func newMetrics() metrics {
	m := metrics{
		runs:   prometheus.NewCounterVec(prometheus.CounterOpts{Name: "millrace_runs_total", Help: "Runs that have ended."}, []string{"status"}),
		tokens: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "millrace_tokens_total", Help: "Tokens of model calls."}, []string{"direction"}),
		steps: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "millrace_step_seconds", Help: "The time of a step, with its retries and waits.", Buckets: prometheus.ExponentialBuckets(0.005, 4, 12),
		}, []string{"type", "status"}),
	}
	for _, status := range []run.Status{run.Completed, run.Failed, run.Cancelled} { // A rate needs a zero to start from.
		m.runs.WithLabelValues(string(status))
	}
	m.tokens.WithLabelValues("input")
	m.tokens.WithLabelValues("output")
	return m
}

// observed is what a transaction will have done, if it commits.
type observed struct {
	ended []*lockedRun
	steps []stepTime
	usage journal.Usage
}

type stepTime struct {
	kind, status string
	took         time.Duration
}

func (o *observed) add(r *lockedRun, effect run.Effect, now time.Time) {
	switch e := effect.(type) {
	case run.Finish:
		push(&o.ended, r)
	case run.RecordEntry:
		o.usage = o.usage.Plus(e.Entry.Usage)
	case run.RecordVisit:
		if s := r.def.Step(e.Step); s != nil && e.Status != run.Skipped {
			push(&o.steps, stepTime{s.Type.Name, string(e.Status), now.Sub(e.Began)})
		}
	}
}

// count also logs each run's end. A failure's message stays out of the log, since it may quote the run's data.
func (m metrics) count(ctx context.Context, o observed) {
	for _, s := range o.steps {
		m.steps.WithLabelValues(s.kind, s.status).Observe(s.took.Seconds())
	}
	m.tokens.WithLabelValues("input").Add(float64(max(o.usage.Input, 0)))
	m.tokens.WithLabelValues("output").Add(float64(max(o.usage.Output, 0)))
	for _, r := range o.ended {
		if m.runs.WithLabelValues(string(r.state.Status)).Inc(); r.state.Status == run.Failed {
			slog.WarnContext(ctx, "a run failed", "run", r.id, "workflow", r.name, "step", r.state.Stop.Step)
		} else {
			slog.DebugContext(ctx, "a run ended", "run", r.id, "workflow", r.name, "status", r.state.Status)
		}
	}
}

// Describe implements prometheus.Collector. Saying nothing spares a query.
func (e *Engine) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector. The queues are left out while the database is away.
func (e *Engine) Collect(to chan<- prometheus.Metric) {
	e.metrics.runs.Collect(to)
	e.metrics.tokens.Collect(to)
	e.metrics.steps.Collect(to)
	ctx, cancel := context.WithTimeout(e.life, lease/2)
	defer cancel()
	rows, err := e.reads.QueueDepths(ctx)
	if err != nil {
		db.LogFailure("measure the queues", err)
		return
	}
	depths := map[string]db.QueueDepthsRow{}
	for name := range e.queues() {
		shared, _, _ := strings.Cut(name, "_")
		depths[shared] = db.QueueDepthsRow{}
	}
	for _, row := range rows {
		depths[row.Queue] = row
	}
	for name, depth := range depths {
		to <- prometheus.MustNewConstMetric(queueJobs, prometheus.GaugeValue, depth.Jobs, name)
		to <- prometheus.MustNewConstMetric(queueAge, prometheus.GaugeValue, depth.Seconds, name)
	}
}
