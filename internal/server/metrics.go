package server

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"crosscheck/internal/forge"
	"crosscheck/internal/store"
)

const scrapeTimeout = 5 * time.Second

// gauges reads the queue and the rate limits when it is scraped.
type gauges struct {
	store                 *store.Store
	forges                []forge.Forge
	tasks, age, rateLimit *prometheus.Desc
}

func newGauges(s *store.Store, forges []forge.Forge) *gauges {
	return &gauges{
		store: s, forges: forges,
		tasks:     prometheus.NewDesc("crosscheck_tasks", "Unfinished tasks, over all replicas.", []string{"state"}, nil),
		age:       prometheus.NewDesc("crosscheck_queue_age_seconds", "Age of the oldest waiting task.", nil, nil),
		rateLimit: prometheus.NewDesc("crosscheck_rate_limit_remaining", "Fewest requests that any credential has left.", []string{"forge"}, nil),
	}
}

func (g *gauges) Describe(out chan<- *prometheus.Desc) {
	out <- g.tasks
	out <- g.age
	out <- g.rateLimit
}

func (g *gauges) Collect(out chan<- prometheus.Metric) {
	for _, f := range g.forges {
		if left, known := f.RateLimitLeft(); known {
			out <- prometheus.MustNewConstMetric(g.rateLimit, prometheus.GaugeValue, float64(left), string(f.Site().Kind))
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	backlog, err := g.store.Backlog(ctx)
	if err != nil {
		out <- prometheus.NewInvalidMetric(g.tasks, err)
		return
	}
	byState := map[store.State]store.Backlog{store.Waiting: {}, store.Running: {}, store.Failed: {}, store.GaveUp: {}}
	for _, entry := range backlog {
		byState[entry.State] = entry
	}
	for state, entry := range byState {
		out <- prometheus.MustNewConstMetric(g.tasks, prometheus.GaugeValue, float64(entry.Count), string(state))
	}
	out <- prometheus.MustNewConstMetric(g.age, prometheus.GaugeValue, byState[store.Waiting].Oldest.Seconds())
}
