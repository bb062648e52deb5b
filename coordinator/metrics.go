package coordinator

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/study"
)

type metrics struct {
	registry                        *prometheus.Registry
	attempts                        *prometheus.CounterVec
	cpuSeconds, rejected, elections prometheus.Counter
	dispatching                     prometheus.Gauge
	commits                         prometheus.Histogram
}

func newMetrics(s *store.Store) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), storeCollector{s})
	add := promauto.With(registry)
	counter := func(name, help string) prometheus.Counter {
		return add.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	m := &metrics{
		registry: registry,
		attempts: add.NewCounterVec(prometheus.CounterOpts{
			Name: "sparsesweep_attempts_total", Help: "Attempts at trials that have ended, by how.",
		}, []string{"ending"}),
		cpuSeconds: counter("sparsesweep_trial_cpu_seconds_total", "CPU time that workers have reported."),
		rejected:   counter("sparsesweep_rejected_reports_total", "Reports that could not be stored, and were set aside."),
		elections:  counter("sparsesweep_terms_total", "Times that this coordinator has taken the database's write lock."),
		dispatching: add.NewGauge(prometheus.GaugeOpts{
			Name: "sparsesweep_dispatching", Help: "1 while this coordinator leads and reaches NATS.",
		}),
		commits: add.NewHistogram(prometheus.HistogramOpts{
			Name: "sparsesweep_commit_seconds", Help: "Time to store a batch of outcomes and lease the next trials.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 8),
		}),
	}
	for _, ending := range endings {
		m.attempts.WithLabelValues(string(ending))
	}
	return m
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

var (
	databaseUp  = prometheus.NewDesc("sparsesweep_database_up", "1 if the database answered this scrape.", nil, nil)
	trialsGauge = prometheus.NewDesc("sparsesweep_trials", "Trials by study and state.", []string{"study", "state"}, nil)
	workerGauge = prometheus.NewDesc("sparsesweep_workers", "Workers that the leading coordinator hears.", nil, nil)
	slotsGauge  = prometheus.NewDesc("sparsesweep_slots", "Slots of those workers.", nil, nil)
	busyGauge   = prometheus.NewDesc("sparsesweep_slots_busy", "Slots that are running a trial.", nil, nil)
)

// storeCollector reads its gauges from the database at each scrape.
type storeCollector struct{ store *store.Store }

func (storeCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{databaseUp, trialsGauge, workerGauge, slotsGauge, busyGauge} {
		out <- desc
	}
}

func (c storeCollector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	statuses, err := c.store.Statuses(ctx)
	var workers []store.Worker
	if err == nil {
		workers, err = c.store.Workers(ctx)
	}
	if err != nil {
		gauge(databaseUp, 0)
		return
	}
	gauge(databaseUp, 1)
	for _, s := range statuses {
		for state, n := range map[study.State]int{
			study.Pending: s.Pending, study.Queued: s.Queued, study.Running: s.Running, study.Succeeded: s.Succeeded,
			study.Failed: s.Failed, study.Pruned: s.Pruned, study.Cancelled: s.Cancelled,
		} {
			gauge(trialsGauge, n, s.Study, string(state))
		}
	}
	slots, busy := 0, 0
	for _, w := range workers {
		slots, busy = slots+w.Slots, busy+len(w.Running)
	}
	gauge(workerGauge, len(workers))
	gauge(slotsGauge, slots)
	gauge(busyGauge, busy)
}
