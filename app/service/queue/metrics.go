package queue

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/client_golang/prometheus"

	"millrace/db"
)

var (
	jobsDue = prometheus.NewDesc("millrace_queue_jobs",
		"Jobs that are due and not yet begun.", []string{"queue"}, nil)
	oldestDue = prometheus.NewDesc("millrace_queue_age_seconds",
		"How long the oldest of those has been due.", []string{"queue"}, nil)
)

type depth struct {
	Queue         string
	Jobs, Seconds float64
}

// Metrics returns the collector of the queues' depths, which it reads through the given pool.
// Queues whose names are the same up to an underscore count as one.
func (q *Queue) Metrics(pool db.DBTX) prometheus.Collector {
	return depthCollector{queue: q, pool: pool}
}

type depthCollector struct {
	queue *Queue
	pool  db.DBTX
}

// Describe says nothing, which spares a query when the collector is registered.
func (depthCollector) Describe(chan<- *prometheus.Desc) {}

// Collect gives nothing while the database is out of reach.
func (c depthCollector) Collect(to chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(c.queue.loops.Context(), lease/2)
	defer cancel()
	rows, _ := c.pool.Query(ctx, queueDepths) // The rows hold any error.
	measured, err := pgx.CollectRows(rows, pgx.RowToStructByPos[depth])
	if err != nil {
		db.LogFailure("measure the queues", err)
		return
	}
	depths := map[string]depth{}
	for _, w := range c.queue.workers {
		name, _, _ := strings.Cut(w.Queue, "_")
		depths[name] = depth{}
	}
	for _, d := range measured {
		depths[d.Queue] = d
	}
	for name, d := range depths {
		to <- prometheus.MustNewConstMetric(jobsDue, prometheus.GaugeValue, d.Jobs, name)
		to <- prometheus.MustNewConstMetric(oldestDue, prometheus.GaugeValue, d.Seconds, name)
	}
}
